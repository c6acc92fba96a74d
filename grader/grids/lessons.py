"""What PPO is trained and tested on: a world, a size and a number of obstacles. Nothing here needs torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean

from grader.assignment import assignment_type
from grader.core.errors import UsageError
from grader.grids.gym import CoverageEnv, CubeEnv, FlatEnv, GridEnv, ObstacleEnv, RoomEnv
from grader.grids.playing import play_policy
from grader.grids.worlds import World

WORLDS: dict[str, type[GridEnv]] = {
    "2d": FlatEnv,
    "3d": CubeEnv,
    "obstacles": ObstacleEnv,
    "rooms": RoomEnv,
    "coverage": CoverageEnv,
}
ASSIGNMENT_OF = {"obstacles": "gridworld", "rooms": "gridworld", "coverage": "coverage"}  # by world
CURRICULUM = ((5, 3), (10, 12), (20, 48))  # size, obstacles


@dataclass(frozen=True)
class Lesson:
    """A world of WORLDS at one size. Making one that is impossible raises UsageError."""

    world: str
    size: int
    obstacles: int | None

    def __post_init__(self) -> None:
        try:
            self.env()
        except ValueError as error:
            raise UsageError(f"{self.world}: {error}.") from None

    def __str__(self) -> str:
        layout = self.env().layout
        shape = " × ".join([str(self.size)] * layout.dimensions)
        if layout.rooms:
            return f"{self.world}, {shape} with {layout.rooms} rooms"
        return f"{self.world}, {shape}" + (f" with {layout.obstacles} obstacles" if layout.obstacles else "")

    @property
    def model_path(self) -> Path:
        """Where its model is saved by default."""
        return Path("models", f"{self.world}-{self.size}.zip")

    def env(self) -> GridEnv:
        """A new environment. It always has a limit on steps, so that a lost agent's game ends."""
        kind = WORLDS[self.world]
        max_steps = kind.world_type.usual_steps(self.size) or World.usual_steps(self.size)
        return kind(self.size, self.obstacles, max_steps)

    def planned(self, games: Sequence[World]) -> list[World]:
        """The planning reference on the same maps; nothing where there is none, as in a student's kit."""
        if self.world not in ASSIGNMENT_OF:
            return []
        try:
            reference = assignment_type(ASSIGNMENT_OF[self.world]).reference()  # type: ignore[attr-defined]
        except ModuleNotFoundError:
            return []
        return [play_policy(type(game)(game.map), reference(Random(0))) for game in games]


def curriculum(world: str) -> list[Lesson]:
    """A world's lessons, from the smallest to the largest."""
    has_obstacles = WORLDS[world].world_type.usual_obstacles
    return [Lesson(world, size, obstacles if has_obstacles else 0) for size, obstacles in CURRICULUM]


def summary(player: str, games: Sequence[World]) -> str:
    """One line with a player's success rate, mean steps and mean reward over finished games."""
    won = sum(game.succeeded for game in games)
    steps, reward = fmean(game.steps for game in games), fmean(game.total_reward for game in games)
    return (
        f"{player:20} succeeds in {won} of {len(games)} ({won / len(games):.1%}); "
        f"on average {steps:.1f} steps and a reward of {reward:.2f}"
    )
