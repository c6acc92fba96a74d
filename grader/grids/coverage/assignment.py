"""The coverage assignment, as the engine sees it."""

from pathlib import Path
from typing import ClassVar

from grader.assignment import BaselineKind, Level
from grader.grids.assignment import GridAssignment, GridRules, Maps
from grader.grids.coverage.baselines import DepthFirst
from grader.grids.playing import Policy, RandomWalk
from grader.grids.worlds import CoverageWorld


class Rules(GridRules):
    """The coverage world, with its default maps."""

    world_type = CoverageWorld
    maps: Maps = ((5, 3), (7, 6), (10, 12))


class Coverage(GridAssignment):
    """One agent must visit every free square in as few steps as it can."""

    rules_type = Rules
    folder = Path(__file__).parent
    info_keys = frozenset({"current_turn", "position", "coverage", "neighbourhood", "history"})
    scoring_defaults: ClassVar = {"min_games": 100, "max_games": 1500, "baseline_games": 5000}
    public_modules = GridAssignment.public_modules | {"baselines"}
    policies: ClassVar = {"random": RandomWalk, "depth_first": DepthFirst}

    def levels(self) -> tuple[Level, ...]:
        """There is one."""
        return (Level("coverage", ("coverage_agent",), "coverage.py", "coverage"),)

    def baselines(self, level: Level) -> dict[str, BaselineKind]:
        """A random walk, depth-first search and the reference."""
        return {"random": "chance", "depth_first": "textbook", "reference": "reference"}

    @staticmethod
    def reference() -> type[Policy]:
        """It is imported late, since the kit lacks it."""
        from grader.grids.coverage.references import RolloutPlanner

        return RolloutPlanner
