r"""The numbers that an answer can cite with \result{KEY}."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from grader.core.records.ladder import Ladder
from grader.core.records.results import SubmissionResult
from grader.engine.intake.answers.latex import CITATION
from grader.engine.reporting.comparison import (
    UNKNOWN,
    Comparison,
    Figure,
    decimals,
    metrics_of,
    scores_of,
)
from grader.engine.reporting.wording import figure


def keys_cited(texts: Iterable[str]) -> set[str]:
    """The keys that the texts cite, whether or not there are such numbers."""
    return {key for text in texts for key in CITATION.findall(text)}


def citable(
    result: SubmissionResult,
    ladders: Mapping[str, Ladder],
    compared: Mapping[str, Comparison],
    cited: set[str],
) -> dict[str, str]:
    """Each number as it is printed, by key: `agents`, `margin`, or LEVEL/[BASELINE/][CELL/]METRIC.

    An agent's figures come with their margins, but for a score whose margin is `cited` by its own key.
    """

    def score(key: str, margin_key: str, own: Figure | None) -> dict[str, str]:
        if own is None:
            return {key: UNKNOWN, margin_key: UNKNOWN}
        return {
            key: figure(own.value) if margin_key in cited else own.text(2),
            margin_key: figure(own.margin),
        }

    scores, mean = scores_of(result)
    numbers = score("agents", "margin", mean)
    for level in result.levels:
        ladder, comparison = ladders[level], compared[level]
        numbers |= score(f"{level}/score", f"{level}/margin", scores[level])
        numbers[f"{level}/loss"] = UNKNOWN
        if comparison.loss and (play := result.levels[level].play):
            loss = replace(comparison.loss, margin=play.half_width)
            numbers[f"{level}/loss"] = loss.text(decimals(ladder, "loss"))
        for name, baseline in ladder.baselines.items():
            numbers[f"{level}/{name}/score"] = figure(ladder.score(baseline.loss))
            numbers[f"{level}/{name}/loss"] = figure(baseline.loss, digits=decimals(ladder, "loss"))
        for metric in metrics_of(ladder):
            digits = decimals(ladder, metric)
            for cell in ladder.reference.cells:
                numbers[f"{level}/{cell}/{metric}"] = comparison.own_text(cell, metric, digits)
                for name, figures in comparison.baselines.items():
                    numbers[f"{level}/{name}/{cell}/{metric}"] = figure(figures[cell][metric], digits=digits)
    return numbers
