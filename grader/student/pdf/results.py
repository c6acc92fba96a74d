r"""The numbers that an answer can cite with \result{KEY}."""

import re
from collections.abc import Mapping

from grader.student.practice.session import Practice
from grader.student.practice.tables import decimals, metrics_of, own_figure

CITATION = re.compile(r"\\result\s*\{([^{}]*)\}")
UNKNOWN = "--"


def citable(practice: Practice) -> dict[str, str]:
    """Each number as it is printed, by key: `agents`, `margin`, or LEVEL/[BASELINE/][CELL/]METRIC."""
    result = practice.graded.result
    numbers = {"agents": _figure(result.agents, 2), "margin": _figure(result.margin, 2)}
    for level, agent in result.levels.items():
        ladder, play = practice.setup.ladders[level], agent.play
        numbers[f"{level}/score"] = _figure(agent.score, 2)
        numbers[f"{level}/margin"] = _figure(agent.margin, 2)
        numbers[f"{level}/loss"] = _figure(play.loss if play else None, decimals(ladder, "loss"))
        for name, baseline in ladder.baselines.items():
            numbers[f"{level}/{name}/score"] = _figure(ladder.score(baseline.loss), 2)
            numbers[f"{level}/{name}/loss"] = _figure(baseline.loss, decimals(ladder, "loss"))
        for metric in metrics_of(ladder):
            digits = decimals(ladder, metric)
            for name, baseline in ladder.baselines.items():
                for cell, figures in baseline.cells.items():
                    numbers[f"{level}/{name}/{cell}/{metric}"] = _figure(figures[metric], digits)
            for cell in ladder.reference.cells:
                own = own_figure(play, cell, metric) if play else None
                numbers[f"{level}/{cell}/{metric}"] = _figure(own, digits)
    return numbers


def with_numbers(text: str, numbers: Mapping[str, str]) -> str:
    """The text with its citations filled in, for graders who read it without the template's macro."""
    return CITATION.sub(lambda citation: numbers.get(citation[1], citation[0]), text)


def _figure(value: float | None, digits: int) -> str:
    return UNKNOWN if value is None else f"{value:.{digits}f}"
