"""The textbook baseline for coverage."""

from random import Random

from grader.grids.maps import MOVES
from grader.grids.playing import EnvInfo, Policy
from grader.grids.worlds import NEW


class DepthFirst(Policy):
    """The first move that leads to a new square; with none, one step back along the way it came."""

    def __init__(self, rng: Random) -> None:
        super().__init__(rng)
        self.way_back: list[int] = []

    def act(self, env_info: EnvInfo) -> int:
        """Step onto a new square if one is next door, and otherwise go back."""
        for action, (dx, dy, _) in enumerate(MOVES[:4]):
            if env_info["neighbourhood"][1 + dy][1 + dx] == NEW:
                self.way_back.append((action + 2) % 4)  # the opposite move
                return action
        return self.way_back.pop()
