"""The turns that an agent played, each with what the rewards before it said about the two arms.

This is the handout's plain counting, done in hindsight: unlike an agent, it knows when the arms changed.
"""

import numpy as np

from grader.assignment import Floats
from grader.bandits.games import Bools, Games, Ints, Sight
from grader.bandits.metrics import Arms
from grader.bandits.rules import Rules

LATEST = 3  # pulls of an arm that make up its recent record


class Turns:
    """Every turn of some finished games, end to end. Each array has a value for each turn.

    Probabilities are in widths of the rules' range, counted from its middle. A "lead" is by how much the
    arm that was pulled looked better than the other, so it is negative for a pull against the evidence.
    """

    def __init__(self, games: Games, arms: Arms, seen: Sight, rules: Rules) -> None:
        self.rules, self.sees_p1, self.sees_p2 = rules, seen.p1 is not None, seen.last_p2 is not None
        self.game, self.turn = np.nonzero(games.live)
        self.left = games.turns[self.game] - self.turn  # this turn included
        self.uniform = games.uniform[self.game]  # whether its arms change only by a redraw of both
        self.arm_1: Bools = arms[games.live] == 1
        p = [self._scaled(games.p[..., arm][games.live]) for arm in (0, 1)]
        paid = np.where(self.arm_1, games.pays[..., 1][games.live], games.pays[..., 0][games.live])
        self.p1 = p[0]
        self.missed = self._for_pulled(p[0] - p[1]) * self._width  # what the other arm would have added

        is_first = self.turn == 0
        self.switched = ~is_first & (self.arm_1 != np.roll(self.arm_1, 1))
        self.after_loss = ~is_first & ~np.roll(paid, 1)
        self.run = _since(is_first | self.switched)  # turns that it had already stayed on this arm
        ages = [_since(is_first | (arm != np.roll(arm, 1))) for arm in p]
        self.age: Ints = np.minimum(*ages)  # turns since either arm changed

        pulled = (~self.arm_1, self.arm_1)
        fresh = [_counts(pulled[arm], paid, ages[arm]) for arm in (0, 1)]
        whole = [_counts(pulled[arm], paid, self.turn) for arm in (0, 1)]
        latest = [_latest(pulled[arm], paid, whole[arm][1]) for arm in (0, 1)]
        self.pulls_of_1 = fresh[1][1]  # since it changed
        self.other_pulls = np.where(self.arm_1, whole[0][1], whole[1][1])  # in the whole game

        means = [self._mean(*counts) for counts in fresh]
        doubts = [self._doubt(counts[1]) for counts in fresh]
        if self.sees_p1:
            doubts[0] = np.zeros_like(self.p1)
        if self.sees_p2:
            means[1], doubts[1] = np.where(ages[1] > 0, p[1], 0), np.where(ages[1] > 0, 0, doubts[1])
        self.lead = self._lead(*means)  # by the pulls since each arm last changed
        self.game_lead = self._lead(*(self._mean(*counts) for counts in whole))  # by all of the game's
        self.latest_lead = self._lead(*(self._mean(*counts) for counts in latest))  # by each arm's last few
        self.doubt: Floats = np.hypot(*doubts)  # the standard deviation of `lead`

        self.size, self.against = np.abs(self.lead), self.lead < 0
        self.undisputed = (self.lead * self.game_lead > 0) & (self.lead * self.latest_lead > 0)
        self.leader_is_1 = self.arm_1 != self.against
        self.was_on_leader: Bools = ~is_first & (self.against == self.switched)
        self.trailing_doubt = np.where(self.leader_is_1, doubts[0], doubts[1])

    def probability(self, scaled: float) -> float:
        """The probability that a value of these arrays stands for."""
        return self.rules.mean_probability + scaled * self._width

    @property
    def _width(self) -> float:
        low, high = self.rules.probability_range
        return high - low

    @property
    def _head_start(self) -> float:
        """How many pulls the rules' range is worth: about the two of (s + 1) / (n + 2), from 0 to 1."""
        middle = self.rules.mean_probability
        return 12 * middle * (1 - middle) / self._width**2 - 1

    def _scaled(self, probability: Floats) -> Floats:
        return (probability - self.rules.mean_probability) / self._width

    def _mean(self, wins: Ints, pulls: Ints) -> Floats:
        return (wins - pulls * self.rules.mean_probability) / ((pulls + self._head_start) * self._width)

    def _doubt(self, pulls: Ints) -> Floats:
        return np.sqrt(self._head_start / 12 / (pulls + self._head_start))

    def _lead(self, arm_0: Floats, arm_1: Floats) -> Floats:
        return self._for_pulled(arm_1 - (self.p1 if self.sees_p1 else arm_0))

    def _for_pulled(self, lead_of_1: Floats) -> Floats:
        return np.where(self.arm_1, lead_of_1, -lead_of_1)


def _since(happened: Bools) -> Ints:
    """How many turns ago it last happened; 0 where it does."""
    index = np.arange(len(happened))
    return index - np.maximum.accumulate(index * happened)


def _before(happened: Bools) -> Ints:
    """How many times it had happened before each turn, in all the games so far."""
    times: Ints = np.cumsum(happened) - happened
    return times


def _counts(pulled: Bools, paid: Bools, back: Ints) -> tuple[Ints, Ints]:
    """An arm's wins and pulls in the `back` turns before each turn."""
    start = np.arange(len(back)) - back
    wins, pulls = _before(pulled & paid), _before(pulled)
    return wins - wins[start], pulls - pulls[start]


def _latest(pulled: Bools, paid: Bools, in_game: Ints) -> tuple[Ints, Ints]:
    """An arm's wins and pulls among its last few pulls of the game."""
    wins_by_pull, so_far = np.append(0, np.cumsum(paid[pulled])), _before(pulled)
    pulls = np.minimum(in_game, LATEST)
    return wins_by_pull[so_far] - wins_by_pull[so_far - pulls], pulls
