"""The rules of the grid worlds. An instance is one game in progress."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar

from grader.grids.maps import Layout, Map, Place, around

NEW, BLOCKED, VISITED = 0, 1, 2


class World(ABC):
    """One game on a map. A blocked move leaves the agent in place, and success on the last step counts."""

    dimensions: ClassVar[int] = 2
    has_target: ClassVar[bool] = True
    usual_obstacles: ClassVar[int] = 0

    def __init__(self, map: Map) -> None:
        self.map, self.agent, self.visited = map, map.start, {map.start}
        self.steps = 0
        self.rewards: list[float] = []
        self.succeeded = self.ran_out = False

    @classmethod
    def layout(cls, size: int = 5, obstacles: int | None = None, max_steps: int | None = None) -> Layout:
        """The layout of its maps, with the usual values for None. Raises ValueError if it is impossible."""
        return Layout(
            size,
            cls.usual_obstacles if obstacles is None else obstacles,
            cls.usual_steps(size) if max_steps is None else max_steps,
            cls.dimensions,
            cls.has_target,
        )

    @staticmethod
    def usual_steps(size: int) -> int | None:
        """The limit on steps at this size where none is given; None for no limit."""
        return max(100, size**2)

    @property
    def over(self) -> bool:
        """Whether the agent has succeeded or run out of steps."""
        return self.succeeded or self.ran_out

    @property
    def total_reward(self) -> float:
        """The sum of the rewards so far."""
        return sum(self.rewards)

    @property
    def coverage(self) -> float:
        """The share of the free places that have been visited, from 0 to 1."""
        return len(self.visited) / len(self.map.free)

    def step(self, action: int | None) -> float:
        """Make a move and return its reward. With no action, the agent stays in place as after a bump."""
        self.before = self.agent
        if action is not None and (wanted := around(self.agent)[action]) in self.map.free:
            self.agent = wanted
        self.discovered = self.agent not in self.visited
        self.visited.add(self.agent)
        self.steps += 1
        if self.has_target:
            self.succeeded = self.agent == self.map.target
        else:
            self.succeeded = self.coverage == 1
        self.ran_out = not self.succeeded and self.steps == self.map.layout.max_steps
        self.rewards.append(self.reward())
        return self.rewards[-1]

    @abstractmethod
    def reward(self) -> float:
        """The reward for the step just taken."""

    def observation(self) -> dict[str, Any]:
        """All that an agent is shown."""
        return {"agent": self.agent, "target": self.map.target}


class FlatWorld(World):
    """An empty square, with no limit on steps. Reaching the target pays 1."""

    @staticmethod
    def usual_steps(size: int) -> int | None:
        """No limit."""
        return None

    def reward(self) -> float:
        """1 at the target, and otherwise 0."""
        return 1.0 if self.succeeded else 0.0


class CubeWorld(World):
    """An empty cube. Reaching the target pays 1, and running out of steps −1."""

    dimensions = 3

    def reward(self) -> float:
        """1 at the target, −1 on running out, and otherwise 0."""
        if self.over:
            return 1.0 if self.succeeded else -1.0
        return 0.0


class ObstacleWorld(World):
    """The agent feels only the obstacles next to it, and is paid for getting closer to the target."""

    usual_obstacles = 5

    def reward(self) -> float:
        """10 at the target, −10 on running out, and otherwise the drop in distance less 0.1."""
        if self.over:
            return 10.0 if self.succeeded else -10.0
        assert self.map.target
        return math.dist(self.before, self.map.target) - math.dist(self.agent, self.map.target) - 0.1

    def observation(self) -> dict[str, Any]:
        """The agent, the target, and whether each action is blocked."""
        blocked = [place not in self.map.free for place in around(self.agent)]
        return super().observation() | {"blocked": blocked}


class RoomWorld(ObstacleWorld):
    """The same rules, on maps that walls divide into rooms."""

    usual_obstacles = 0

    @classmethod
    def divided(cls, size: int, rooms: int | None = None, max_steps: int | None = None) -> Layout:
        """The layout of its maps, with the usual values for None. Raises ValueError if it is impossible."""
        rooms = max(size // 2 - 1, 2) if rooms is None else rooms
        if size < 3 or rooms < 2:
            raise ValueError(f"a map of rooms needs a size of 3 and 2 rooms at least, not {size} and {rooms}")
        return replace(cls.layout(size, 0, max_steps), rooms=rooms)


class CoverageWorld(World):
    """The agent sees the 3 × 3 places around it, and must visit every free place."""

    has_target = False
    usual_obstacles = 3

    @staticmethod
    def usual_steps(size: int) -> int:
        """At least two steps a place, which is enough for depth-first search."""
        return max(200, 2 * size**2)

    def reward(self) -> float:
        """−0.1, plus 1 for a new place, −0.3 for a revisit or −0.5 for a bump, plus 10 or −5 at the end."""
        reward = -0.1
        if self.agent == self.before:
            reward -= 0.5
        else:
            reward += 1.0 if self.discovered else -0.3
        if self.over:
            reward += 10 if self.succeeded else -5
        return reward

    def observation(self) -> dict[str, Any]:
        """The agent, the share visited, and the 3 × 3 places around it, top row first."""
        x, y = self.agent
        neighbourhood = [
            [self._seen_at((column, row)) for column in (x - 1, x, x + 1)] for row in (y - 1, y, y + 1)
        ]
        return {"agent": self.agent, "coverage": self.coverage, "neighbourhood": neighbourhood}

    def _seen_at(self, place: Place) -> int:
        if place in self.visited:
            return VISITED
        return NEW if place in self.map.free else BLOCKED
