"""The estimator, on made-up games whose long-run loss is known. benchmarks/honesty.py uses real ones."""

import numpy as np
import pytest
from scipy import stats

from grader.assignment import Cell, Metric
from grader.engine.scoring.estimate import Sample, _t_quantile, estimate

CELLS = [Cell("a/short", "a"), Cell("a/long", "a"), Cell("b/short", "b"), Cell("b/long", "b")]
TRUE = np.array([2.0, 4.0, 6.0, 8.0])


def made_up(rng, games, effect=3.0, spells=0.0):
    cell = rng.permutation(np.repeat(np.arange(4), games))
    luck = rng.normal(size=(len(cell), 8))  # only the first matters
    spell = np.repeat(rng.normal(size=len(cell)), 8)[: len(cell)]
    losses = TRUE[cell] + effect * luck[:, 0] + rng.normal(size=len(cell)) + spells * spell
    weights = rng.uniform(0.1, 1.9, len(cell))  # a longer game counts for more, and so does its luck
    return Sample(cell, Metric(losses, weights), luck * weights[:, None], 0, 1)


def trials(count, games, **kind):
    rng = np.random.default_rng(1)
    estimates = [estimate(made_up(rng, games, **kind), CELLS) for _ in range(count)]
    return np.array([e.loss for e in estimates]) - TRUE.mean(), np.array([e.half_width for e in estimates])


@pytest.mark.parametrize("games", [5, 15, 50])
def test_it_is_unbiased_and_its_interval_covers_95_percent(games):
    errors, half_widths = trials(400, games)
    assert abs(errors.mean()) < 3 * errors.std() / 20
    assert 0.92 <= np.mean(np.abs(errors) <= half_widths) <= 0.98


def test_measured_luck_is_taken_out():
    assert trials(50, 50, effect=3)[1].mean() < 1.15 * trials(50, 50, effect=0)[1].mean()


def test_good_and_bad_spells_widen_the_interval():
    errors, half_widths = trials(200, 100, spells=2.0)
    assert np.mean(np.abs(errors) <= half_widths) >= 0.9


def test_rare_disasters_widen_the_interval():
    rng, cell, covered = np.random.default_rng(2), np.arange(400) % 4, []
    cells = [Cell(cell.name, "one") for cell in CELLS]
    for _ in range(400):
        losses = rng.normal(size=400) + (rng.random(400) < 0.01) * rng.exponential(30, 400)
        found = estimate(Sample(cell, Metric(losses, np.ones(400)), np.zeros((400, 1)), 0, 1), cells)
        covered.append(abs(found.loss - 0.3) <= found.half_width)
    assert np.mean(covered) >= 0.87


def test_with_few_games_the_loss_is_total_regret_over_total_turns():
    sample = Sample(
        np.array([0, 0]), Metric(np.array([10.0, 2.0]), np.array([0.5, 1.5])), np.ones((2, 1)), 0, 1
    )
    assert estimate(sample, CELLS[:1]).loss == pytest.approx(4)


def test_one_game_a_cell_claims_no_precision():
    assert trials(20, 1)[1].min() > 3


def test_a_cell_with_an_exact_loss_enters_at_that_value_and_adds_no_doubt():
    sample = made_up(np.random.default_rng(0), 30)
    result = estimate(sample, [Cell(cell.name, cell.family, exact_loss=7.0) for cell in CELLS])
    assert (result.loss, result.half_width) == (7, 0)


@pytest.mark.parametrize("freedom", [2, 4, 19, 500])
def test_the_series_for_students_t(freedom):
    assert _t_quantile(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=0.01)
