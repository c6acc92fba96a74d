"""How the coverage homework is shown to students: as any grid is."""

from grader.grids.presentation import GridPresentation

Presentation = GridPresentation
