"""The gridworld assignment, as the engine sees it."""

from pathlib import Path
from typing import ClassVar

from grader.assignment import BaselineKind, Level
from grader.grids.assignment import GridAssignment, GridRules, Maps
from grader.grids.gridworld.baselines import EpsilonGreedy
from grader.grids.playing import Policy, RandomWalk
from grader.grids.worlds import ObstacleWorld


class Rules(GridRules):
    """The world with obstacles, with its default maps."""

    world_type = ObstacleWorld
    maps: Maps = ((5, 5), (10, 20), (10, 35))


class Gridworld(GridAssignment):
    """One agent must reach a target in as few steps as it can."""

    rules_type = Rules
    folder = Path(__file__).parent
    info_keys = frozenset({"current_turn", "position", "target", "blocked", "history"})
    scoring_defaults: ClassVar = {"min_games": 400, "max_games": 4000, "baseline_games": 30_000}
    public_modules = GridAssignment.public_modules | {"baselines"}
    policies: ClassVar = {"random": RandomWalk, "epsilon_greedy": EpsilonGreedy}

    def levels(self) -> tuple[Level, ...]:
        """There is one."""
        return (Level("gridworld", ("gridworld_agent",), "gridworld.py", "gridworld"),)

    def baselines(self, level: Level) -> dict[str, BaselineKind]:
        """A random walk, ε-greedy and the reference."""
        return {"random": "chance", "epsilon_greedy": "textbook", "reference": "reference"}

    @staticmethod
    def reference() -> type[Policy]:
        """It is imported late, since the kit lacks it."""
        from grader.grids.gridworld.references import Replanner

        return Replanner
