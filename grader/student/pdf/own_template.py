"""A course's own report.tex.j2: whether it has one, and the variables that version 0.1.0 gave it."""

import hashlib
from datetime import date
from pathlib import Path

from grader.core.text import read_text
from grader.course.folder import REPORT_TEMPLATE, Course, starter
from grader.engine.reporting.comparison import metrics_of
from grader.messages import say
from grader.student.pdf.characters import Latex
from grader.student.pdf.content import Report
from grader.student.pdf.listing import coloured, listings
from grader.student.pdf.report_tables import clearly_beaten
from grader.student.pdf.typesetting import long_date
from grader.student.practice import tables

# `grader new` copies the template, and a copy is not the course's own. Keep a hash of each that has shipped.
SHIPPED = {"a8ad0a3ef9edabd9", "65ba8a8021e165a7"}


def has_own_template(course: Course) -> bool:
    """Whether the course has a template, and has changed it by more than its spaces and line ends."""
    path = course.folder / REPORT_TEMPLATE
    return path.is_file() and template_hash(path) not in SHIPPED


def template_of(course: Course) -> Path:
    """The path of the course's own template, or else of the one that ships today."""
    return course.folder / REPORT_TEMPLATE if has_own_template(course) else starter(REPORT_TEMPLATE)


def template_hash(path: Path) -> str:
    """A short hash of a template's words."""
    words = read_text(path).text.split()
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:16]


def released_variables(report: Report) -> dict[str, object]:
    """What a template that does not use `document` is filled in with."""
    course, presentation, graded = report.course, report.presentation, report.practice.graded
    texts = report.questions_in("latex")
    return {
        "title": presentation.title(),
        "course": course.settings.course,
        "today": long_date(date.today(), presentation.language),
        "student": report.student,
        "questions": [
            vars(question)
            | {
                "text": Latex(
                    texts[key].strip().replace("\n\n", "\\endgraf\n")
                ),  # it may be a command's argument
                "file": Latex(f"answers/{key}.tex"),
                "answer": report.answers.get(key),
            }
            for key, question in course.prompts.items()
            if key in course.questions or key in report.answers
        ],
        "result": graded.result,
        "agents": _agents(report),
        "metrics": _metrics(report),
        "plots": bool(report.plots),
        "reward": presentation.label("metric", "reward"),
        "running": presentation.label("column", presentation.running_total),
        "listings": [vars(file) | {"latex": coloured(file.text)} for file in listings(graded)],
    }


def _agents(report: Report) -> list[dict[str, object]]:
    """For each level, its row in the summary."""
    presentation = report.presentation
    rows: list[dict[str, object]] = []
    for level in presentation.assignment.levels():
        agent = report.practice.graded.agents[level.key]
        rows.append(
            {
                "name": presentation.label("level", level.key),
                "score": agent.score,
                "margin": agent.margin,
                "loss": agent.play.loss if agent.play else None,
                "games": sum(agent.play.games.values()) if agent.play else 0,
                "beats": clearly_beaten(presentation, report.practice, level),
                "faults": report.faults(level),
            }
        )
    return rows


def _metrics(report: Report) -> list[dict[str, object]]:
    """For each metric, a table of each level."""
    presentation, ladders = report.presentation, report.practice.setup.ladders
    levels = presentation.assignment.levels()
    metrics: list[dict[str, object]] = []
    for metric in metrics_of(ladders[levels[0].key]):
        parts = {}
        for level in levels:
            comparison = report.practice.compared[level.key]
            table = tables.beside_baselines(presentation, level, ladders[level.key], comparison, metric)
            table.headings[1] = say("report.own", presentation.language)
            parts[presentation.label("level", level.key)] = table
        metrics.append({"key": metric, "name": presentation.label("metric", metric), "levels": parts})
    return metrics
