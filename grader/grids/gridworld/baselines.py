"""The textbook baseline for the gridworld."""

import math

from grader.grids.maps import around
from grader.grids.playing import EnvInfo, Policy

EPSILON = 0.3


class EpsilonGreedy(Policy):
    """The free move that ends nearest to the target; with chance ε, any free move."""

    def act(self, env_info: EnvInfo) -> int:
        """One of the moves that are not blocked."""
        ends, target = around(env_info["position"]), env_info["target"]
        free = [action for action, blocked in enumerate(env_info["blocked"]) if not blocked]
        if self.rng.random() < EPSILON:
            return self.rng.choice(free)
        return min(free, key=lambda action: math.dist(ends[action], target))
