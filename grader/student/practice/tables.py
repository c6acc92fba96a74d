"""An agent's figures beside the baselines', for the terminal, the notebook and the report alike."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from grader.assignment import Level
from grader.core.records.ladder import Ladder
from grader.engine.reporting.comparison import UNKNOWN, Comparison, Figure, decimals
from grader.engine.reporting.wording import transcript_texts
from grader.messages import say
from grader.presentation import Presentation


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
        rows += _mean_and_score(ladder, comparison, presentation.language)
    headings = ["", say("check.you", presentation.language), *names]
    return Table(presentation.label("metric", metric), headings, rows)


def _mean_and_score(ladder: Ladder, comparison: Comparison, language: str) -> list[list[str]]:
    losses = [baseline.loss for baseline in ladder.baselines.values()]
    own, digits = comparison.loss, decimals(ladder, "loss")
    means = [own.text(digits) if own else UNKNOWN, *(f"{loss:.{digits}f}" for loss in losses)]
    scores = [
        Figure(ladder.score(own.value), ladder.margin(own.value, own.margin)).text(2) if own else UNKNOWN,
        *(f"{ladder.score(loss):.2f}" for loss in losses),
    ]
    return [[say("check.mean", language), *means], [say("check.score", language), *scores]]


def turn_by_turn(
    presentation: Presentation, title: str, rows: Sequence[Mapping[str, int | float | str]]
) -> Table:
    """A game's transcript as a table."""
    headings = [presentation.label("column", name) for name in rows[0]] if rows else []
    return Table(title, headings, [transcript_texts(row) for row in rows])
