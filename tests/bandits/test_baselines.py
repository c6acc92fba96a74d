"""The baselines, the references and the metrics, held to known figures."""

from functools import cache

import numpy as np
import pytest

from grader.bandits.games import Games
from grader.core.settings import Settings
from grader.seeds import derive
from tests.support import shipped_ladders

# Measured by an independent implementation on 50,000 games a cell, with standard errors of at most 0.013.
LOSSES = {
    "coin_flip": (16.333, 16.333),
    "greedy": (4.38, 11.62),
    "epsilon_greedy": (4.98, 11.41),
    "ucb1": (10.04, 9.54),
    "thompson": (4.08, 10.97),
    "discounted_greedy": (3.62, 8.54),
    "threshold": (4.083, None),
    "win_stay_lose_shift": (None, 10.26),
}
KNOWN = [
    (level, name, loss)
    for name, pair in LOSSES.items()
    for level, loss in zip(("partial", "minimal"), pair, strict=True)
    if loss
]
REFERENCES = [("partial", 2.25), ("minimal", 7.86)]


@cache
def deals(level, count, **rules):
    assignment = Settings(games=rules).load_assignment()
    level = next(candidate for candidate in assignment.levels() if candidate.key == level)
    return {
        cell: assignment.deal(
            level, [cell.name] * count, [derive(b"test", cell.name, n) for n in range(count)]
        )
        for cell in assignment.cells(level)
    }


def measured(level, name, count=600, **rules):
    """A baseline's loss on fresh games, and its standard error."""
    losses, variance = [], 0
    for cell, deal in deals(level, count, **rules).items():
        if cell.exact_loss:
            losses.append(cell.exact_loss)
            continue
        loss = deal.measure_baseline(name)["loss"]
        losses.append(np.average(loss.values, weights=loss.weights))
        variance += np.var(loss.weights * (loss.values - losses[-1])) / count
    return np.mean(losses), variance**0.5 / len(losses)


@pytest.mark.parametrize(("level", "name", "known"), KNOWN)
def test_each_baseline_has_its_known_loss_as_shipped_and_as_played(level, name, known):
    assert shipped_ladders()[level].baselines[name].loss == pytest.approx(known, abs=0.035)
    loss, error = measured(level, name)
    assert loss == pytest.approx(known, abs=3 * error)


@pytest.mark.parametrize(("level", "at_most"), REFERENCES)
@pytest.mark.slow
def test_each_reference_is_as_good_as_required_and_plays_as_shipped(level, at_most):
    ladder = shipped_ladders()[level]
    assert ladder.limit.loss < ladder.baselines["reference"].loss <= at_most
    loss, error = measured(level, "reference")
    assert loss == pytest.approx(ladder.baselines["reference"].loss, abs=3 * error)


def test_with_p2_revealed_the_full_reference_uses_it():
    loss, error = measured("full", "reference", reveal_p2=True)
    assert loss == pytest.approx(1.19, abs=3 * error)


@pytest.mark.parametrize("level", ["partial", "minimal"])
def test_the_references_follow_other_rules(level):
    rules = {
        "period": 4,
        "probability_range": (0.3, 0.9),
        "constant_turns": 30,
        "random_turns": (5, 40),
        "hide_random_horizon": True,
    }
    losses = {name: measured(level, name, 300, **rules)[0] for name in shipped_ladders()[level].baselines}
    assert min(losses, key=losses.get) == "reference"
    assert losses["coin_flip"] == pytest.approx(100 * 0.6 / 6, abs=0.4)


def test_a_baseline_follows_its_setting():
    assert measured("partial", "epsilon_greedy", 100, epsilon=1.0)[0] == pytest.approx(16.33, abs=0.8)
    assert measured("minimal", "discounted_greedy", 100, discount=1.0)[0] == pytest.approx(11.62, abs=0.8)


def test_the_metrics_of_a_small_game_worked_by_hand():
    deal = next(iter(deals("partial", 1, constant_turns=4).values()))
    p = np.array([[[0.8, 0.2], [0.8, 0.2], [0.3, 0.4], [0.1, 0.9]]])
    pays = np.array([[[1, 0], [1, 1], [0, 0], [1, 1]]], bool)
    deal.games = Games(**vars(deal.games) | {"p": p, "pays": pays})
    figures = {name: metric.values[0] for name, metric in deal.measure([[0, 1, 1]]).items()}
    # The second pull loses 0.6, and the forfeited last turn half of 0.8.
    assert figures == pytest.approx({"reward": 2 / 4, "optimal": 50, "regret": 1.0, "loss": 25})


@pytest.mark.parametrize("level", ["partial", "minimal"])
@pytest.mark.parametrize("name", ["greedy", "ucb1"])
def test_every_measure_of_luck_averages_zero_even_for_an_agent_that_quits_when_losing(level, name):
    for deal in deals(level, 600).values():
        arms = deal.play_baseline(name)
        lost = ~np.take_along_axis(deal.games.pays, np.maximum(arms, 0)[..., None], axis=2)[..., 0]
        played = np.minimum((np.cumsum(lost, axis=1) < 20).sum(axis=1) + 1, deal.games.turns)
        luck = deal.luck([row[:turns] for row, turns in zip(arms, played, strict=True)])
        assert (np.abs(luck.mean(axis=0)) <= 4 * luck.std(axis=0) / len(luck) ** 0.5).all()
