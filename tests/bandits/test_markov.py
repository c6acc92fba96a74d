import numpy as np
import pytest

from grader.bandits.assignment import Bandits
from grader.bandits.baselines import TEXTBOOK
from grader.bandits.rules import Rules
from grader.seeds import derive

HOMEWORK = Bandits(Rules(environments=("markov",), horizons=("constant",), switch_chance=0.1))
GAMES = 400


def deal(level):
    return HOMEWORK.deal(level, ["markov/constant"] * GAMES, [derive(b"test", n) for n in range(GAMES)])


def test_it_is_off_by_default():
    assert "markov" not in Rules().environments


def test_each_arm_switches_on_its_own_between_a_low_and_a_high_probability():
    p = deal(HOMEWORK.levels()[0]).games.p
    low, high = p.min(axis=1, keepdims=True), p.max(axis=1, keepdims=True)
    assert ((p == low) | (p == high)).all()
    assert (low.min(), low.max(), high.min(), high.max()) == pytest.approx((0.05, 0.25, 0.75, 0.95), abs=0.01)
    switched = np.diff(p, axis=1) != 0
    assert switched.mean() == pytest.approx(0.1, abs=0.005)
    assert switched.all(axis=2).mean() == pytest.approx(0.01, abs=0.002)
    assert (p == high)[:, 0].mean() == pytest.approx(0.5, abs=0.05)


def losses(level):
    games = deal(level)
    return {name: games.measure_baseline(name)["loss"].values.mean() for name in HOMEWORK.baselines(level)}


def test_on_rewards_alone_the_reference_beats_every_baseline():
    by_name = losses(HOMEWORK.levels()[2])
    assert min(by_name, key=by_name.get) == "reference"


def test_with_p1_in_view_the_reference_beats_the_textbook_and_little_is_left_beyond_the_threshold_rule():
    by_name = losses(HOMEWORK.levels()[1])
    assert by_name["reference"] < 0.8 * min(by_name[name] for name in TEXTBOOK)
    assert by_name["reference"] == pytest.approx(by_name["threshold"], rel=0.05)


def test_nothing_that_rests_on_uniform_redraws_is_used():
    level = HOMEWORK.levels()[2]
    assert not deal(level).luck([[0] * 100] * GAMES).any()
    assert HOMEWORK.limit(level, "markov/constant") is None
