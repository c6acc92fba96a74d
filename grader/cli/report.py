"""`grader report`."""

from pathlib import Path

from grader.cli.check import show_advice
from grader.core.errors import UsageError
from grader.core.records.submission import Source
from grader.course.folder import Course
from grader.engine.reporting.terminal import console
from grader.messages import say
from grader.student.pdf.building import build_report
from grader.student.pdf.engine import Engine


def make_report(
    out: Path | None, games: int | None, use: Source | None, overleaf: bool, engine: Engine | None
) -> None:
    """Build the report, then print its warnings, the estimated grade and where it is."""
    course = Course.around(Path.cwd())
    try:
        advice, summary = build_report(course, out, games, use, overleaf, engine)
    except UsageError as error:
        raise UsageError(f"{error}\n{say('report.not_built', course.settings.language)}") from None
    show_advice(console(), advice, course.settings.language)
    print(*summary, sep="\n")
