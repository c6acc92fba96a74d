r"""The numbers that an answer can cite with \result{KEY}."""

from collections.abc import Mapping

from grader.engine.intake.answers.commands import CITATION
from grader.engine.reporting.wording import figure
from grader.student.practice.comparison import UNKNOWN
from grader.student.practice.session import Practice
from grader.student.practice.tables import decimals, metrics_of


def citable(practice: Practice) -> dict[str, str]:
    """Each number as it is printed, by key: `agents`, `margin`, or LEVEL/[BASELINE/][CELL/]METRIC.

    An agent's loss and its figures in a cell come with their margins. A score's has a key of its own.
    """
    result = practice.graded.result
    numbers = {"agents": figure(result.agents, UNKNOWN), "margin": figure(result.margin, UNKNOWN)}
    for level, agent in result.levels.items():
        ladder, comparison = practice.setup.ladders[level], practice.compared[level]
        numbers[f"{level}/score"] = figure(agent.score, UNKNOWN)
        numbers[f"{level}/margin"] = figure(agent.margin, UNKNOWN)
        numbers[f"{level}/loss"] = comparison.loss_text(decimals(ladder, "loss"))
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


def with_numbers(text: str, numbers: Mapping[str, str]) -> str:
    """The text with its citations filled in, for graders who read it without the template's macro."""
    return CITATION.sub(lambda citation: numbers.get(citation[1], citation[0]), text)
