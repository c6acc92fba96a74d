"""Luck as a watcher sees it, who knows when the arms are redrawn and weighs each reward by Bayes' rule.

The watcher sees all that the agent sees, so no agent can foresee what surprises the watcher. Each surprise
therefore averages exactly 0, and so does its product with anything known before it. Only the means have to
be exact for that. The rest is a rough guess of what a surprise is worth to a good agent.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from grader.assignment import Floats
from grader.bandits.games import Bools, Games, Ints, Sight
from grader.bandits.metrics import Arms, leaning
from grader.bandits.rules import Rules

PACE = 0.4  # the pulls that a good agent learns from, for each turn that is left


@dataclass(frozen=True)
class _Belief:
    """What the watcher makes of one arm, on each turn."""

    mean: Floats
    pulls: Floats | Ints | float  # that the mean rests on; infinite if the probability itself was shown

    def doubt(self, turns: Ints) -> Floats:
        """The square of how far the mean is likely to move in so many turns, were the moves normal."""
        more, variance = PACE * turns, self.mean * (1 - self.mean) / (self.pulls + 3)
        doubt: Floats = 2 / np.pi * variance * more / (more + self.pulls + 2)
        return doubt


class _Stretches:
    """The turns of all games end to end, in stretches from one redraw to the next."""

    def __init__(self, games: Games) -> None:
        self.game, turn = np.nonzero(games.live)
        self.is_first = games.redrawn[games.live] | (turn == 0)
        self.starts = np.flatnonzero(self.is_first)
        self.lengths = np.diff(self.starts, append=len(turn))
        self.left = np.repeat(self.starts + self.lengths - 1, self.lengths) - np.arange(len(turn))

    def count(self, happened: Bools) -> Ints:
        """For each turn, how often it had happened on the earlier turns of its stretch."""
        before: Ints = np.cumsum(happened) - happened
        return before - np.repeat(before[self.starts], self.lengths)


def watchers_luck(games: Games, arms: Arms, seen: Sight, rules: Rules) -> Floats:
    """[game, measure]: the regret that luck added in all, and what lucky rewards and a clear p1 saved."""
    stretches, arm = _Stretches(games), arms[games.live]
    p1, p2 = games.p[..., 0][games.live], games.p[..., 1][games.live]
    paid = np.where(arms == 1, games.pays[..., 1], games.pays[..., 0])[games.live]

    # Each arm as it seems now, after this turn if the pull pays, and after it if not.
    first = _learnt(stretches, arm == 0, paid, rules) if seen.p1 is None else [_Belief(p1, np.inf)] * 3
    if seen.last_p2 is None:
        second = _learnt(stretches, arm == 1, paid, rules)
    else:
        second = [_Belief(np.where(stretches.is_first, rules.mean_probability, p2), np.inf)] * 3
    now, if_paid, if_not = zip(first, second, strict=True)

    lead, seeming_lead = p2 - p1, now[1].mean - now[0].mean
    hidden = (np.abs(lead) - rules.mean_gap - leaning(arm) * (lead - seeming_lead)) / 2
    at_stake = _prospects(*if_paid, stretches.left) - _prospects(*if_not, stretches.left)
    rewards = (paid - np.where(arm == 1, now[1].mean, now[0].mean)) * at_stake
    shown = np.zeros(len(arm))
    if seen.p1 is not None:
        shown[stretches.starts] = _luck_of_p1(p1[stretches.starts], stretches.lengths, rules)
    by_turn = hidden - rewards - shown, rewards, shown
    return np.column_stack([np.bincount(stretches.game, measure) * games.uniform for measure in by_turn])


def _learnt(stretches: _Stretches, pulled: Bools, paid: Bools, rules: Rules) -> list[_Belief]:
    means = _posterior_means(*rules.probability_range, rules.most_turns)
    wins, losses = stretches.count(pulled & paid), stretches.count(pulled & ~paid)
    counts = (wins, losses), (wins + pulled, losses), (wins, losses + pulled)
    return [_Belief(means[won, lost], won + lost) for won, lost in counts]


def _prospects(first: _Belief, second: _Belief, turns: Ints) -> Floats:
    """Roughly what a good agent will gain over a coin flip in so many turns."""
    doubt = first.doubt(turns) + second.doubt(turns)
    prospects: Floats = turns / 2 * np.sqrt((second.mean - first.mean) ** 2 + doubt)
    return prospects


def _luck_of_p1(p1: Floats, turns: Ints, rules: Rules) -> Floats:
    """The prospects of a stretch that starts with this p1, less their integral over every p1."""
    low, high = rules.probability_range
    fresh, reach = _Belief(np.full(len(p1), rules.mean_probability), 0), (high - low) / 2
    spread = np.sqrt(fresh.doubt(turns - 1) + 1e-12)
    usual = (np.hypot(reach, spread) + spread**2 / reach * np.arcsinh(reach / spread)) / 2
    luck: Floats = turns / 2 * (np.hypot(p1 - fresh.mean, spread) - usual)
    return luck


@cache
def _posterior_means(low: float, high: float, most: int) -> Floats:
    """[wins, losses]: an arm's expected probability. The quadrature is exact for up to `most` pulls."""
    nodes, weights = np.polynomial.legendre.leggauss(most // 2 + 2)
    p, counts = low + (high - low) * (nodes + 1) / 2, np.arange(most + 1)[:, None]
    # Scaled by their largest values, so that no likely count underflows.
    wins, losses = weights * (p / high) ** counts, ((1 - p) / (1 - low)) ** counts
    means: Floats = ((wins * p) @ losses.T) / np.maximum(wins @ losses.T, np.finfo(float).tiny)
    return means
