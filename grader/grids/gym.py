"""The grid worlds as Gymnasium environments."""

from operator import index
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from grader.core.episodes import checked_action
from grader.grids.drawing import FRAMES_A_SECOND, Window, picture
from grader.grids.maps import draw_map
from grader.grids.worlds import CoverageWorld, CubeWorld, FlatWorld, ObstacleWorld, RoomWorld, World

Observation = dict[str, Any]


class GridEnv(gymnasium.Env[Observation, int]):
    """Actions: 0 right (x + 1), 1 up (y − 1), 2 left, 3 down; in three dimensions also 4 (z + 1) and 5.

    Every reset draws a map that can be finished. Success terminates, and running out of steps truncates.
    `info` is empty. Arguments left as None take the world's usual values.
    """

    world_type: ClassVar[type[World]]
    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": FRAMES_A_SECOND}  # noqa: RUF012

    def __init__(
        self,
        size: int = 5,
        obstacles: int | None = None,
        max_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f'render_mode must be "human", "rgb_array" or None, not {render_mode!r}')
        if obstacles and not self.world_type.usual_obstacles:
            raise ValueError("this world takes no obstacles; grader/Obstacles-v0 does")
        # `index` takes NumPy's integers and refuses a float.
        obstacles = None if obstacles is None else index(obstacles)
        max_steps = None if max_steps is None else index(max_steps)
        self.layout, self.render_mode = self.world_type.layout(index(size), obstacles, max_steps), render_mode
        self.action_space = spaces.Discrete(2 * self.layout.dimensions)  # type: ignore[assignment]
        self.observation_space = spaces.Dict(self._spaces())
        self.world: World | None = None
        self._window: Window | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Draw a new map, and return the first observation."""
        super().reset(seed=seed)
        self.world = self.world_type(draw_map(self.layout, self.np_random.random))
        return self._shown(self.world), {}

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Make one move. Raises ResetNeeded if no game is in progress."""
        world = self.world
        action = checked_action(action, 2 * self.layout.dimensions, playing=bool(world and not world.over))
        assert world
        reward = world.step(action)
        return self._shown(world), reward, world.succeeded, world.ran_out, {}

    def render(self) -> Any:
        """Return the picture as an array in "rgb_array" mode, or show it in a window in "human" mode."""
        if not self.world:
            raise ResetNeeded("There is nothing to draw: call reset() first.")
        if self.render_mode == "human":
            image = picture(self.world)
            self._window = self._window or Window(image)
            self._window.show(image)
            if not self._window.visible:
                gymnasium.logger.warn('There is no display for a window; use render_mode="rgb_array".')
        return np.array(picture(self.world)) if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        """Close the window, if one was opened."""
        if self._window:
            self._window.close()
            self._window = None

    def _shown(self, world: World) -> Observation:
        if self.render_mode == "human":
            self.render()
        return self._arrays(world.observation())

    def _spaces(self) -> dict[str, spaces.Space[Any]]:
        shape, last = (self.layout.dimensions,), self.layout.size - 1
        return {name: spaces.Box(0, last, shape, np.int64) for name in ("agent", "target")}

    def _arrays(self, seen: dict[str, Any]) -> Observation:
        return {name: np.array(value, np.int64) for name, value in seen.items()}


class FlatEnv(GridEnv):
    """Observation: `agent` and `target`, each (x, y). Reward: 1 at the target. No limit on steps."""

    world_type = FlatWorld


class CubeEnv(GridEnv):
    """Observation: `agent` and `target`, each (x, y, z). Reward: 1 at the target, −1 on running out."""

    world_type = CubeWorld


class ObstacleEnv(GridEnv):
    """Observation: `agent`, `target`, and `blocked`, which is 1 for each action that would hit something.

    Reward: 10 at the target, −10 on running out, and otherwise the drop in Euclidean distance less 0.1.
    """

    world_type = ObstacleWorld

    def _spaces(self) -> dict[str, spaces.Space[Any]]:
        return super()._spaces() | {"blocked": spaces.Box(0, 1, (4,), np.int64)}


class RoomEnv(ObstacleEnv):
    """The same observation and reward, on maps that walls divide into `rooms`, joined by doors."""

    world_type = RoomWorld

    def __init__(
        self,
        size: int = 9,
        obstacles: int | None = None,
        max_steps: int | None = None,
        render_mode: str | None = None,
        rooms: int | None = None,
    ) -> None:
        super().__init__(size, obstacles, max_steps, render_mode)
        rooms = None if rooms is None else index(rooms)
        self.layout = RoomWorld.divided(self.layout.size, rooms, self.layout.max_steps)


class CoverageEnv(GridEnv):
    """Observation: `agent` is (x / size, y / size, the share of free cells visited), and `neighbourhood` the
    3 × 3 cells around it, top row first: 0 new, 1 obstacle or wall, 2 visited.

    Reward, added up: −0.1 a step; 1 for a new cell, −0.3 for a revisit or −0.5 for a bump; 10 when all are
    visited; −5 on running out.
    """

    world_type = CoverageWorld

    def _spaces(self) -> dict[str, spaces.Space[Any]]:
        return {"agent": spaces.Box(0, 1, (3,)), "neighbourhood": spaces.Box(0, 2, (3, 3), np.int64)}

    def _arrays(self, seen: dict[str, Any]) -> Observation:
        (x, y), size = seen["agent"], self.layout.size
        return {
            "agent": np.array([x / size, y / size, seen["coverage"]], np.float32),
            "neighbourhood": np.array(seen["neighbourhood"], np.int64),
        }
