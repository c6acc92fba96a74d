"""Whole units of work, under the default settings."""

import pytest

from tests.grading_support import grade_full
from tests.support import THRESHOLD, function

FULL = "full_information_agent"


def test_an_agent_identical_to_a_baseline_gets_its_long_run_loss_with_an_honest_margin():
    play = grade_full(function(FULL, THRESHOLD), games=None).play
    assert play.loss == pytest.approx(100 * 0.98 / 24, abs=play.half_width)
    assert 0.01 < play.half_width < 0.1


@pytest.mark.slow
def test_an_agent_plays_on_until_its_margin_is_met_or_the_cap_is_reached():
    source = "import random\n" + function(FULL, "return env_info['p1'] < random.random()")

    def play(margin):
        return grade_full(
            source, games=None, scoring={"min_games": 4, "max_games": 20, "margin": margin}
        ).play

    easy, harder, impossible = play(5), play(0.24), play(0.001)
    assert (
        sum(easy.games.values())
        == 4 * 8
        < sum(harder.games.values())
        < sum(impossible.games.values())
        == 20 * 8
    )
    assert harder.margin <= 0.24 * 1.5  # the full agent's share
