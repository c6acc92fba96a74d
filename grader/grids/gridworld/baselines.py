"""The textbook baselines for the gridworld. Two have a memory, and none plans."""

import math
from random import Random

from grader.grids.maps import Place, around, manhattan
from grader.grids.playing import EnvInfo, Policy

EPSILON = 0.3


class EpsilonGreedy(Policy):
    """The free move that ends nearest to the target; with chance ε, any free move."""

    def act(self, env_info: EnvInfo) -> int:
        """One of the moves that are not blocked."""
        ends, target = _free_moves(env_info), env_info["target"]
        if self.rng.random() < EPSILON:
            return self.rng.choice(list(ends))
        return min(ends, key=lambda action: math.dist(ends[action], target))


class LearningRealTime(Policy):
    """LRTA*: goes to the neighbour that seems fewest steps from the target, and corrects its own square."""

    def __init__(self, rng: Random) -> None:
        super().__init__(rng)
        self.learnt: dict[Place, int] = {}

    def act(self, env_info: EnvInfo) -> int:
        """A square that it has not stood on is taken to have nothing in its way."""
        target = env_info["target"]
        steps, _, action = min(
            (self.learnt.get(end) or manhattan(end, target), math.dist(end, target), action)
            for action, end in _free_moves(env_info).items()
        )
        self.learnt[env_info["position"]] = steps + 1
        return action


class Backtracking(Policy):
    """Depth-first search: the new square nearest to the target; with none, one step back the way it came."""

    def __init__(self, rng: Random) -> None:
        super().__init__(rng)
        self.visited: set[Place] = set()
        self.way_back: list[int] = []

    def act(self, env_info: EnvInfo) -> int:
        """Step onto a new square if one is next door, and otherwise go back."""
        self.visited.add(env_info["position"])
        new = {action: end for action, end in _free_moves(env_info).items() if end not in self.visited}
        if not new:
            return self.way_back.pop()
        action = min(new, key=lambda action: math.dist(new[action], env_info["target"]))
        self.way_back.append((action + 2) % 4)  # the opposite move
        return action


def _free_moves(env_info: EnvInfo) -> dict[int, Place]:
    """Where each action that is not blocked leads."""
    blocked = env_info["blocked"]
    return {action: end for action, end in enumerate(around(env_info["position"])) if not blocked[action]}
