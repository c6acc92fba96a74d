r"""The numbers that an answer can cite with \result{KEY}."""

import re
from collections.abc import Mapping

from grader.engine.reporting.wording import figure
from grader.student.practice.session import Practice
from grader.student.practice.tables import decimals, metrics_of, own_figure

CITATION = re.compile(r"\\result\s*\{([^{}]*)\}")
UNKNOWN = "--"


def citable(practice: Practice) -> dict[str, str]:
    """Each number as it is printed, by key: `agents`, `margin`, or LEVEL/[BASELINE/][CELL/]METRIC."""
    result = practice.graded.result
    numbers = {"agents": figure(result.agents, UNKNOWN), "margin": figure(result.margin, UNKNOWN)}
    for level, agent in result.levels.items():
        ladder, play = practice.setup.ladders[level], agent.play
        numbers[f"{level}/score"] = figure(agent.score, UNKNOWN)
        numbers[f"{level}/margin"] = figure(agent.margin, UNKNOWN)
        numbers[f"{level}/loss"] = figure(play.loss if play else None, UNKNOWN, decimals(ladder, "loss"))
        for name, baseline in ladder.baselines.items():
            numbers[f"{level}/{name}/score"] = figure(ladder.score(baseline.loss))
            numbers[f"{level}/{name}/loss"] = figure(baseline.loss, digits=decimals(ladder, "loss"))
        for metric in metrics_of(ladder):
            digits = decimals(ladder, metric)
            for name, baseline in ladder.baselines.items():
                for cell, figures in baseline.cells.items():
                    numbers[f"{level}/{name}/{cell}/{metric}"] = figure(figures[metric], digits=digits)
            for cell in ladder.reference.cells:
                own = own_figure(play, cell, metric) if play else None
                numbers[f"{level}/{cell}/{metric}"] = figure(own, UNKNOWN, digits)
    return numbers


def with_numbers(text: str, numbers: Mapping[str, str]) -> str:
    """The text with its citations filled in, for graders who read it without the template's macro."""
    return CITATION.sub(lambda citation: numbers.get(citation[1], citation[0]), text)
