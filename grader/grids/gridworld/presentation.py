"""How the gridworld homework is shown to students."""

from grader.grids.gridworld.baselines import EPSILON
from grader.grids.presentation import GridPresentation


class Presentation(GridPresentation):
    def numbers(self) -> dict[str, object]:
        return super().numbers() | {"epsilon": EPSILON}
