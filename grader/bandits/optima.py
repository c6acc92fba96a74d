"""The least loss that any agent can have in a cell, even one that is told which cell it is in.

Redraws cut a game into stretches that teach nothing about one another, so the least regret of a game is the
sum over its stretches. Within a stretch it is found by dynamic programming on the counts of wins and losses.
"""

from collections import Counter
from collections.abc import Mapping
from functools import cache

import numpy as np

from grader.assignment import CellLimit, Floats
from grader.bandits.environments import redraw_chances
from grader.bandits.rules import Rules

# A longer stretch is solved up to here only, which gives a lower bound.
LONGEST_SOLVED = 300
LONGEST_SOLVED_OF_MANY = 60  # for two unknown arms, where every length needs a solution of its own
P1_POINTS = 800

Range = tuple[float, float]
Weights = tuple[float, ...]  # the chance that each turn of a stretch is played


def lowest_loss(rules: Rules, problem: str, environment: str, horizon: str) -> CellLimit:
    """The least expected loss in a cell.

    It is exact if redraws follow a timetable. Otherwise it is the loss of an agent that is told when they
    come.
    """
    fewest, most = rules.turn_range(horizon)
    # The chance that each turn is played.
    reached = np.clip((most - np.arange(most + 1)) / (most - fewest + 1), 0, 1)
    chances = redraw_chances(rules, environment, most)
    on_timetable = bool(np.isin(chances, (0, 1)).all())
    knows_turns = fewest == most or (problem != "minimal" and not rules.hide_random_horizon)

    if on_timetable and not knows_turns:
        longest = LONGEST_SOLVED
        redraws = np.flatnonzero(chances)[1:]
        stretches: Mapping[Weights, float] = Counter(map(tuple, np.split(reached[:most], redraws)))
    else:
        counts = _stretches_by_length(chances, reached)
        longest = LONGEST_SOLVED_OF_MANY if problem == "minimal" and not on_timetable else LONGEST_SOLVED
        stretches = {(1.0,) * length: count for length, count in enumerate(counts, start=1) if count > 0}

    regret = sum(
        count * _least_regret(problem, w[:longest], rules.probability_range) for w, count in stretches.items()
    )
    exact = (on_timetable and max(map(len, stretches)) <= longest) or problem == "p2_revealed"
    return CellLimit(float(100 * regret / reached.sum()), exact)


def _stretches_by_length(chances: Floats, reached: Floats) -> Floats:
    """How many stretches of each length, from 1, a game has on average."""
    counts, cut = np.zeros(len(chances)), np.append(chances, 1)
    for start in np.flatnonzero(chances):
        unbroken = np.cumprod(np.append(1, 1 - chances[start + 1 :]))
        ends_next = reached[start:-1] - reached[start + 1 :] * (1 - cut[start + 1 :])
        counts[: len(unbroken)] += chances[start] * unbroken * ends_next
    return counts


@cache
def _least_regret(problem: str, weights: Weights, prior: Range) -> float:
    low, high = prior
    if len(weights) == 1 or problem == "p2_revealed":  # one blind choice, in closed form
        return weights[0] * (high - low) / (6 if problem == "minimal" else 24)
    best = best_with_two_unknown if problem == "minimal" else best_with_p1_known
    return sum(weights) * (low + 2 * (high - low) / 3) - best(weights, prior)


def best_with_p1_known(weights: Weights, prior: Range) -> float:
    """The Bayes-optimal expected reward. Arm 0 teaches nothing, so an agent that turns to it stays."""
    p1 = np.linspace(*prior, 2 * P1_POINTS + 1)[1::2]
    value = np.zeros((len(weights) + 1, P1_POINTS))  # by wins of arm 1, which has had every pull so far
    remaining = 0.0
    for turn in reversed(range(len(weights))):
        remaining += weights[turn]
        mean = _posterior_means(turn, prior)[:, None]
        value = np.maximum(remaining * p1, value[:-1] + mean * (weights[turn] + value[1:] - value[:-1]))
    return float(value.mean())


def best_with_two_unknown(weights: Weights, prior: Range) -> float:
    """The Bayes-optimal expected reward. Values are indexed [pulls of arm 0][its wins, arm 1's wins]."""
    turns = len(weights)
    later = [np.zeros((pulls + 1, turns - pulls + 1)) for pulls in range(turns + 1)]
    for turn in reversed(range(turns)):
        now = []
        for pulls in range(turn + 1):
            after_0, after_1 = later[pulls + 1], later[pulls]
            mean_0, mean_1 = _posterior_means(pulls, prior)[:, None], _posterior_means(turn - pulls, prior)
            pull_0 = after_0[:-1] + mean_0 * (weights[turn] + after_0[1:] - after_0[:-1])
            pull_1 = after_1[:, :-1] + mean_1 * (weights[turn] + after_1[:, 1:] - after_1[:, :-1])
            now.append(np.maximum(pull_0, pull_1))
        later = now
    return float(later[0][0, 0])


@cache
def _posterior_means(pulls: int, prior: Range) -> Floats:
    """By number of wins. Gauss–Legendre quadrature is exact here, as the integrands are polynomials."""
    p, widths = _quadrature(prior)
    wins = np.arange(pulls + 1)[:, None]
    log_density = wins * np.log(p) + (pulls - wins) * np.log1p(-p)
    density = widths * np.exp(log_density - log_density.max(axis=1, keepdims=True))
    means: Floats = density @ p / density.sum(axis=1)
    return means


@cache
def _quadrature(prior: Range) -> tuple[Floats, Floats]:
    nodes, widths = np.polynomial.legendre.leggauss(LONGEST_SOLVED // 2 + 1)
    return prior[0] + (prior[1] - prior[0]) * (nodes + 1) / 2, widths
