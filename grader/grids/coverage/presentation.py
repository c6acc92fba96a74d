"""How the coverage assignment is shown to students."""

from grader.grids.presentation import GridPresentation


class Presentation(GridPresentation):
    """The shared presentation, unchanged. The kit takes the module that defines the class, so it is here."""
