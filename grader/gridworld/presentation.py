"""How the gridworld homework is shown to students."""

from grader.grids.presentation import GridPresentation
from grader.gridworld.baselines import EPSILON


class Presentation(GridPresentation):
    def numbers(self) -> dict[str, object]:
        return super().numbers() | {"epsilon": EPSILON}
