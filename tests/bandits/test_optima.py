"""The exact solutions, held to known values."""

from itertools import product

import pytest

from grader.bandits.optima import best_with_p1_known, best_with_two_unknown, lowest_loss
from grader.bandits.rules import Rules
from tests.support import shipped_ladders

BETTER_ARM = 0.01 + 0.98 * 2 / 3


def test_the_published_value_for_sixty_turns():
    """From Peter Jacko's BinaryBandit package."""
    assert best_with_two_unknown((1.0,) * 60, (0, 1)) == pytest.approx(38.562343246635564, abs=1e-10)


@pytest.mark.parametrize(
    ("level", "problem", "environment", "reward"),
    [
        ("partial", "p1_visible", "fixed", 0.655628),
        ("minimal", "minimal", "fixed", 0.645607),
        ("partial", "p1_visible", "periodic", 0.639971),
        ("minimal", "minimal", "periodic", 0.598848),
        ("partial", "p1_visible", "dynamic", 0.6225),
        ("minimal", "minimal", "dynamic", 0.5),
    ],
)
def test_the_best_reward_a_turn_as_solved_and_as_shipped(level, problem, environment, reward):
    limit = lowest_loss(Rules(), problem, environment, "constant")
    assert limit.exact
    assert BETTER_ARM - limit.loss / 100 == pytest.approx(reward, abs=5e-7)
    assert shipped_ladders()[level].limit.cells[f"{environment}/constant"].loss == pytest.approx(
        limit.loss, abs=1e-6
    )


def test_with_p2_revealed_the_limit_is_one_blind_choice_a_stretch():
    cells = product(Rules().environments, Rules().horizons)
    assert sum(lowest_loss(Rules(), "p2_revealed", *cell).loss for cell in cells) / 8 == pytest.approx(
        1.19, abs=0.005
    )


def test_the_solver_agrees_with_the_closed_form_for_one_turn():
    assert best_with_p1_known((1.0,), (0.01, 0.99)) == pytest.approx(0.6225, abs=1e-6)


def test_an_unknown_horizon_of_one_or_two_turns_worked_by_hand():
    # The first pull earns 1/2. Half the time there is a second: stay on a win (2/3), else switch (1/2).
    limit = lowest_loss(Rules(probability_range=(0, 1), random_turns=(1, 2)), "minimal", "fixed", "random")
    assert limit.loss == pytest.approx(100 * (1.5 * 2 / 3 - (1 / 2 + 7 / 12 / 2)) / 1.5)


def test_fully_random_has_a_bound_that_meets_its_two_extremes():
    def limit(environment, **rules):
        return lowest_loss(Rules(constant_turns=20, **rules), "minimal", environment, "constant")

    assert not limit("fully_random").exact
    assert limit("fully_random", change_chance=1e-9).loss == pytest.approx(limit("fixed").loss)
    assert limit("fully_random", change_chance=1 - 1e-9).loss == pytest.approx(limit("dynamic").loss)


@pytest.mark.parametrize("level", ["partial", "minimal"])
def test_no_baseline_beats_the_limit_in_any_cell(level):
    ladder = shipped_ladders()[level]
    for baseline, (cell, limit) in product(ladder.baselines.values(), ladder.limit.cells.items()):
        assert baseline.cells[cell]["loss"] > limit.loss - 0.02  # the baselines are measured
