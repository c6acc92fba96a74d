"""How lucky a game was, in numbers whose long-run mean is exactly 0 for every agent.

Each multiplies a surprise (a draw less its expectation) by things that this draw cannot have affected.
The expectations are those of uniform redraws, so any other game has no luck to measure.
"""

import numpy as np

from grader.assignment import Floats
from grader.bandits.games import Games, Sight
from grader.bandits.metrics import Arms, leaning, reward_by_turn
from grader.bandits.rules import Rules

QUICK, SLOW = 0.75, 0.97  # how much of the past two kinds of learner keep from one turn to the next


def luck(games: Games, arms: Arms, seen: Sight, rules: Rules) -> Floats:
    """[game, measure]: the luck of each game, given the arms that were pulled."""
    side = leaning(arms)
    by_turn = (
        _draw_luck(games, rules) + _reward_luck(games, arms, side) + _redraw_luck(games, side, seen, rules)
    )
    return np.column_stack([measure.sum(axis=1) * games.uniform for measure in by_turn])


def _draw_luck(games: Games, rules: Rules) -> list[Floats]:
    """Were the arms further apart than usual, so that mistakes cost more?"""
    return [np.abs(games.lead) - rules.mean_gap * games.live]


def _reward_luck(games: Games, arms: Arms, side: Floats) -> list[Floats]:
    """Did the rewards happen to point at the arm that was about to be the better one?"""
    chosen_p = np.where(arms == 1, games.p[..., 1], games.p[..., 0])
    nudge = (reward_by_turn(games, arms) - chosen_p) * side  # towards arm 1
    pulls_of = [np.cumsum(arms == arm, axis=1, dtype=np.int16) for arm in (0, 1)]
    pulls = np.where(arms == 1, pulls_of[1], pulls_of[0])
    at_stake = games.lead * np.exp(-2 * np.abs(games.lead))  # luck seldom hides a wide gap
    return [nudge * _ahead(at_stake, QUICK), nudge * _ahead(at_stake, SLOW) / (pulls + 1)]


def _redraw_luck(games: Games, side: Floats, seen: Sight, rules: Rules) -> list[Floats]:
    """Did each redraw happen to favour the arm that the agent was already on?"""
    turn = np.arange(side.shape[1])
    start = np.maximum.accumulate(games.redrawn * turn, axis=1)
    at_start = start + len(turn) * np.arange(len(side))[:, None]  # as an index into all turns of all games
    first_choice = side.take(at_start)
    habit = _ahead(side[:, ::-1], 0.9)[:, ::-1].take(at_start)
    unseen = games.lead if seen.p1 is None else games.p[..., 1] - rules.mean_probability * games.live
    favour = first_choice * unseen
    return [favour * (QUICK**turn)[turn - start], favour, habit * games.lead]


def _ahead(values: Floats, keep: float) -> Floats:
    """For each turn, the discounted sum of the values after it."""
    sums = np.zeros_like(values)
    for turn in range(values.shape[1] - 1, 0, -1):
        sums[:, turn - 1] = values[:, turn] + keep * sums[:, turn]
    return sums
