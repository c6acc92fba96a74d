"""How the coverage homework is shown to students."""

from grader.grids.presentation import GridPresentation


class Presentation(GridPresentation):
    """A class of its own, since the kit takes the module that defines it."""
