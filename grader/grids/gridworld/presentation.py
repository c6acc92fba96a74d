"""How the gridworld assignment is shown to students."""

from grader.grids.gridworld.baselines import EPSILON
from grader.grids.presentation import GridPresentation


class Presentation(GridPresentation):
    """The shared presentation, with one more number for the handout."""

    def numbers(self) -> dict[str, object]:
        """The maps, and the textbook baseline's ε."""
        return super().numbers() | {"epsilon": EPSILON}
