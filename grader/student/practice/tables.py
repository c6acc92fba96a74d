"""An agent's figures beside the baselines', for the terminal, the notebook and the report alike."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from grader.assignment import Level
from grader.core.records.ladder import Ladder
from grader.engine.reporting.wording import transcript_texts
from grader.messages import say
from grader.presentation import Presentation
from grader.student.practice.comparison import UNKNOWN, Comparison, Figure


@dataclass(frozen=True)
class Table:
    """A table of texts, which shows itself as plain text or, in a notebook, as HTML."""

    title: str
    headings: list[str]
    rows: list[list[str]]

    def __repr__(self) -> str:
        lines = [self.headings, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        aligned = ("  ".join(map(str.rjust, line, widths)) for line in lines)
        return "\n".join([self.title, *aligned])

    def _repr_html_(self) -> str:
        def row(tag: str, texts: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts) + "</tr>"

        body = "".join(row("td", texts) for texts in self.rows)
        return f"<p><b>{html.escape(self.title)}</b></p><table>{row('th', self.headings)}{body}</table>"


def metrics_of(ladder: Ladder) -> list[str]:
    """The names of a ladder's metrics, with "loss" first, since the score follows from it."""
    figures = next(iter(ladder.reference.cells.values()))  # every cell has the same metrics
    return sorted(figures, key=lambda metric: metric != "loss")


def decimals(ladder: Ladder, metric: str) -> int:
    """How many decimals to show of a metric: fewer, the larger the baselines' values are."""
    largest = max(abs(cell[metric]) for b in ladder.baselines.values() for cell in b.cells.values())
    if largest < 2:
        return 3
    return 2 if largest < 40 else 1


def beside_baselines(
    presentation: Presentation, level: Level, ladder: Ladder, comparison: Comparison, metric: str
) -> Table:
    """One metric, with a row for each cell and a column for the agent and for each baseline.

    The table of "loss" ends in two more rows: the mean, and the score that it earns.
    """
    digits = decimals(ladder, metric)
    rows = [
        [
            presentation.label("cell", cell.name),
            comparison.own_text(cell.name, metric, digits),
            *(f"{figures[cell.name][metric]:.{digits}f}" for figures in comparison.baselines.values()),
        ]
        for cell in presentation.assignment.cells(level)
    ]
    names = [presentation.label("baseline", name) for name in ladder.baselines]
    if metric == "loss":
        rows += _mean_and_score(ladder, comparison.loss, presentation.language)
    headings = ["", say("check.you", presentation.language), *names]
    return Table(presentation.label("metric", metric), headings, rows)


def _mean_and_score(ladder: Ladder, own: Figure | None, language: str) -> list[list[str]]:
    losses = [baseline.loss for baseline in ladder.baselines.values()]
    digits = decimals(ladder, "loss")
    means = [own.text(digits) if own else UNKNOWN, *(f"{loss:.{digits}f}" for loss in losses)]
    scores = [
        f"{ladder.score(own.value):.2f}" if own else UNKNOWN,
        *(f"{ladder.score(loss):.2f}" for loss in losses),
    ]
    return [[say("check.mean", language), *means], [say("check.score", language), *scores]]


def turn_by_turn(
    presentation: Presentation, title: str, rows: Sequence[Mapping[str, int | float | str]]
) -> Table:
    """A game's transcript as a table."""
    headings = [presentation.label("column", name) for name in rows[0]] if rows else []
    return Table(title, headings, [transcript_texts(row) for row in rows])
