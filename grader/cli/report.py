"""`grader report`."""

from pathlib import Path

from grader.cli.check import show_advice
from grader.core.records.submission import Source
from grader.course.folder import Course
from grader.engine.reporting.terminal import console
from grader.student.pdf.building import build_report
from grader.student.pdf.engine import Engine


def make_report(
    out: Path | None, games: int | None, use: Source | None, overleaf: bool, engine: Engine | None
) -> None:
    """Build the report, then print its warnings, the estimated grade and where it is."""
    course = Course.around(Path.cwd())
    report = build_report(course, out, games, use, overleaf, engine)
    show_advice(console(), report.advice, course.settings.language)
    print(*report.summary, sep="\n")
