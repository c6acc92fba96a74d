"""The hidden chains.

Each arm has a source, which is itself or the other arm. On every turn it takes the state that its source was
just in, or else the opposite. A sticky arm mostly takes the same state, and an alternating one the opposite.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from grader.assignment import Floats
from grader.bandits.games import Ints
from grader.markov.observation import STATES, joint_matrix
from grader.markov.rules import Rules

OWN, CROSSED, LED = [(0, 1)], [(1, 0)], [(0, 0), (1, 1)]  # each arm's source
EITHER = list(product((True, False), (True, False)))  # whether each arm is sticky


def _shapes(sources: list[tuple[int, int]], sticky: list[tuple[bool, bool]]) -> Ints:
    return np.array(list(product(sources, sticky)))


# The equally likely shapes of each kind of chain, as [shape, sources or sticky, arm].
KINDS = {
    "sticky": _shapes(OWN, [(True, True)]),
    "alternating": _shapes(OWN, [(False, False)]),
    "mixed": _shapes(OWN, [(True, False), (False, True)]),
    "leader": _shapes(LED, EITHER),
    "crossed": _shapes(CROSSED, EITHER),
    "independent": _shapes(OWN, EITHER),
    "joint": _shapes(LED + 2 * CROSSED, EITHER),
}
DRAWS = 6  # uniform numbers that settle a chain of a given shape: two rewards, and four chances of staying


@dataclass(frozen=True)
class Chains:
    """One pair of arms for each game."""

    rules: Rules
    shapes: Ints  # as in KINDS
    draws: Floats  # [game, DRAWS], each uniform on [0, 1)

    def __getitem__(self, games: object) -> "Chains":
        return Chains(self.rules, self.shapes[games], self.draws[games])  # type: ignore[call-overload]

    @property
    def sources(self) -> Ints:
        """[game, arm]: the arm whose state it follows."""
        return self.shapes[:, 0]

    @property
    def is_independent(self) -> np.ndarray:
        """[game]: whether each arm is its own source."""
        return np.asarray((self.sources == (0, 1)).all(axis=1))

    @cached_property
    def state_rewards(self) -> Floats:
        """[game, state]: the chance that a pull pays."""
        low, high = np.transpose([self.rules.bad_range, self.rules.good_range])
        rewards: Floats = low + (high - low) * self.draws[:, :2]
        return rewards

    @cached_property
    def stays(self) -> Floats:
        """[game, arm, state]: the chance that an arm takes that state, if its source is in it."""
        low, high = self.rules.stay_range
        sticky = low + (high - low) * self.draws[:, 2:].reshape(-1, 2, 2)
        return np.where(self.shapes[:, 1, :, None], sticky, 1 - sticky)

    @cached_property
    def matrix(self) -> Floats:
        """[game, from, to], over the joint states."""
        return joint_matrix(self.sources, self.stays)

    @cached_property
    def p(self) -> Floats:
        """[game, joint state, arm]: the chance that a pull pays."""
        return self.state_rewards[:, STATES]

    @cached_property
    def lead(self) -> Floats:
        """[game, joint state]: by how much arm 1 is better than arm 0."""
        return self.p[..., 1] - self.p[..., 0]
