"""The plots of reports and notebooks. They use no pyplot, so they need no display and keep no state."""

import io
import textwrap
from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from grader.assignment import Floats

WIDTH = 6.5  # inches, as the report's text
OWN, OTHERS = "#0b5394", ("#999999", "#e69f00", "#009e73", "#b5367a")
DASHES = (":", "--", "-.", (0, (5, 1)))
SMALL = 7.5  # points


def as_png(figure: Figure) -> bytes:
    """The figure as a PNG file's content."""
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=140)
    return content.getvalue()


def as_pdf(figure: Figure) -> bytes:
    """The figure as a PDF file's content, with no date, so that it is the same each time."""
    content = io.BytesIO()
    figure.savefig(content, format="pdf", metadata={"CreationDate": None})
    return content.getvalue()


def panels(
    rows: int, columns: int, height: float, top: float, bottom: float, alike: bool = True
) -> tuple[Figure, list[Axes]]:
    """A figure of the report's width, and its panels in reading order.

    `height` is that of a row, and `top` and `bottom` are the margins, all in inches. Margins are fixed
    because working them out takes longer than drawing. Unless rows are `alike`, each has its own labels.
    """
    total = rows * (height if alike else 1.2 * height) + top + bottom
    gap = 0.32 if alike else 0.8
    figure = Figure((WIDTH, total))
    figure.subplots_adjust(0.1, bottom / total, 0.99, 1 - top / total, wspace=0.25, hspace=gap)
    grid = list(figure.subplots(rows, columns, squeeze=False, sharex=alike and columns == 1).flat)
    for axes in grid:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=SMALL, length=2)
        axes.locator_params(nbins=4)
    return figure, grid


def _are_alike(levels: Mapping[str, Mapping[str, object]]) -> bool:
    """Whether every level has the same cells, so that one row of labels serves them all."""
    return len({tuple(cells) for cells in levels.values()}) == 1


def distributions(levels: Mapping[str, Mapping[str, Floats]], quantity: str) -> Figure:
    """For each level and cell, a box plot inside a violin plot of one value a game."""
    figure, grid = panels(len(levels), 1, 1.0 if len(levels) > 1 else 2.0, 0.2, 0.55, _are_alike(levels))
    for axes, (level, cells) in zip(grid, levels.items(), strict=True):
        for place, values in enumerate(cells.values()):
            if np.ptp(values) > 1e-9:  # equal values have no density
                violin = axes.violinplot([values], [place], widths=0.8, showextrema=False, points=50)
                violin["bodies"][0].set(facecolor=OWN, alpha=0.25)  # type: ignore[index]
        thin = {"linewidth": 0.7}
        axes.boxplot(
            list(cells.values()),
            positions=range(len(cells)),
            widths=0.16,
            showcaps=False,
            boxprops=thin,
            whiskerprops=thin,
            medianprops={"color": OWN, "linewidth": 1.6},
            flierprops={"markersize": 1.5},
            manage_ticks=False,
        )
        width = 88 // len(cells)  # in characters
        names = ["\n".join(textwrap.fill(part, width) for part in cell.split(", ")) for cell in cells]
        axes.set_xticks(range(len(cells)), names)
        if len(levels) > 1:
            axes.set_title(level, fontsize=SMALL + 1, loc="left", y=1, pad=3)
    figure.supylabel(quantity, fontsize=SMALL + 1, x=0.005)
    return figure


def curves(levels: Mapping[str, Mapping[str, Mapping[str, Floats]]], turn: str, quantity: str) -> Figure:
    """A panel for each level and family of cells. In each, the first line is the student's."""
    columns = max(len(families) for families in levels.values())
    alike = _are_alike(levels)
    figure, grid = panels(len(levels), columns, 1.0 if len(levels) > 1 else 2.0, 0.48, 0.36, alike)
    for row, (level, families) in enumerate(levels.items()):
        for axes, (family, lines) in zip(grid[row * columns :], families.items(), strict=False):
            (own_name, own_line), *others = lines.items()
            axes.plot(own_line, label=own_name, color=OWN, linestyle="-", linewidth=1.6)
            for (name, line), colour, dashes in zip(others, cycle(OTHERS), cycle(DASHES)):
                axes.plot(line, label=name, color=colour, linestyle=dashes, linewidth=1)
            if not row or not alike:
                axes.set_title(family, fontsize=SMALL + 0.5, y=1, pad=3)
        for axes in grid[row * columns + len(families) : (row + 1) * columns]:
            axes.set_visible(False)
        grid[row * columns].set_ylabel(
            textwrap.fill(level, 16) if len(levels) > 1 else quantity, fontsize=SMALL
        )
    figure.legend(
        *grid[0].get_legend_handles_labels(), loc="upper right", ncols=5, frameon=False, fontsize=SMALL
    )
    if len(levels) > 1:
        figure.text(0.01, 1 - 0.17 / figure.get_figheight(), quantity, fontsize=SMALL + 1.5)
    figure.supxlabel(turn, fontsize=SMALL + 1, y=0.005)
    return figure


def columns_over_time(columns: Mapping[str, Sequence[float]], turn: str) -> Figure:
    """A panel for each named column of one game's transcript. `turn` labels the x axis."""
    figure, grid = panels(len(columns), 1, 1.1, 0.1, 0.5)
    for axes, (name, values) in zip(grid, columns.items(), strict=True):
        axes.plot(values, ".-", color=OWN, linewidth=1, markersize=3)
        axes.set_ylabel(name, fontsize=SMALL)
        axes.locator_params(axis="x", integer=True)
    grid[-1].set_xlabel(turn, fontsize=SMALL)
    return figure
