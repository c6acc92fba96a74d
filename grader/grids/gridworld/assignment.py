"""The gridworld assignment, as the engine sees it."""

from pathlib import Path
from typing import ClassVar

from pydantic import field_validator

from grader.assignment import BaselineKind, Level
from grader.grids.assignment import GridAssignment, GridRules, Maps
from grader.grids.gridworld.baselines import Backtracking, EpsilonGreedy, LearningRealTime
from grader.grids.maps import Layout
from grader.grids.playing import Policy, RandomWalk
from grader.grids.worlds import ObstacleWorld, RoomWorld


class Rules(GridRules):
    """The world with obstacles. A new course's assignment.toml asks for rooms in place of these maps."""

    world_type = ObstacleWorld
    maps: Maps = ((5, 5), (10, 20), (10, 35))
    rooms: Maps = ()

    @field_validator("rooms")
    @classmethod
    def _divisible(cls, rooms: Maps) -> Maps:
        if len(set(rooms)) < len(rooms):
            raise ValueError("list [size, rooms] for every cell, and each only once")
        for size, count in rooms:
            RoomWorld.divided(size, count)
        return rooms

    def layouts(self) -> dict[str, Layout]:
        """Those with scattered obstacles, and then those with rooms."""
        divided = {
            f"{size}x{size}-{count}rooms": RoomWorld.divided(size, count) for size, count in self.rooms
        }
        return super().layouts() | divided


class Gridworld(GridAssignment):
    """One agent must reach a target in as few steps as it can."""

    rules_type = Rules
    folder = Path(__file__).parent
    info_keys = frozenset({"current_turn", "position", "target", "blocked", "history"})
    scoring_defaults: ClassVar = {"min_games": 400, "max_games": 4000, "baseline_games": 30_000}
    public_modules = GridAssignment.public_modules | {"baselines"}
    policies: ClassVar = {
        "random": RandomWalk,
        "epsilon_greedy": EpsilonGreedy,
        "lrta": LearningRealTime,
        "depth_first": Backtracking,
    }
    rules: Rules

    def levels(self) -> tuple[Level, ...]:
        """There is one."""
        return (Level("gridworld", ("gridworld_agent",), "gridworld.py", "gridworld"),)

    def baselines(self, level: Level) -> dict[str, BaselineKind]:
        """Among rooms ε-greedy is little better than chance, so the textbook rules are two with a memory."""
        if not self.rules.rooms:
            return {"random": "chance", "epsilon_greedy": "textbook", "reference": "reference"}
        return {
            "random": "chance",
            "epsilon_greedy": "other",
            "lrta": "textbook",
            "depth_first": "textbook",
            "reference": "reference",
        }

    @staticmethod
    def reference() -> type[Policy]:
        """It is imported late, since the kit lacks it."""
        from grader.grids.gridworld.references import Replanner

        return Replanner
