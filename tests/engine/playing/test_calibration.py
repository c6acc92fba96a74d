import pytest

from grader.core.cache import Cache
from grader.core.errors import UsageError
from grader.core.settings import Settings
from grader.engine.playing.calibration import ladders_of, load_calibration

SHORT = {"constant_turns": 30, "horizons": ["constant"]}


def load(folder, settings, jobs=1):
    steps = []
    return load_calibration(settings, Cache(folder), jobs, lambda *step: steps.append(step)), steps


def test_the_default_rules_need_no_measuring(tmp_path):
    calibration, steps = load(tmp_path, Settings(scoring={"best_textbook": 9}))
    assert (calibration.games, steps) == (50_000, [])


@pytest.mark.slow
def test_other_rules_are_measured_once_with_progress(tmp_path):
    settings = Settings(games=SHORT | {"probability_range": [0.2, 0.8]}, scoring={"baseline_games": 1000})
    calibration, steps = load(tmp_path, settings)
    coin_flip = calibration.problems["p1_visible"]["coin_flip"]
    assert coin_flip.loss == pytest.approx(100 * 0.6 / 6, abs=3 * coin_flip.error)
    assert 0.02 < coin_flip.error < 0.1
    assert calibration.limits["p1_visible"].cells["dynamic/constant"].loss == pytest.approx(100 * 0.6 / 24)
    assert steps[-1][1:] == (8, 8)
    assert load(tmp_path, settings) == (calibration, [])


def test_rules_under_which_skill_does_not_pay_are_refused(tmp_path):
    settings = Settings(games=SHORT | {"environments": ["dynamic"]}, scoring={"baseline_games": 100})
    with pytest.raises(UsageError, match="not in order"):
        ladders_of(load(tmp_path, settings)[0], settings)
