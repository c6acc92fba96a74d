"""`grader check-assignment`."""

import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path

from grader.cli.new import make_course
from grader.course.folder import Course
from grader.engine.playing.calibration import load_calibration
from grader.engine.playing.pool import available_cores
from grader.engine.reporting.terminal import progress_bar
from grader.engine.soundness.checks import Finding, check_games, finding
from grader.presentation import presentation_of
from grader.student.kit import kit_files, reference_figures
from grader.student.kit_check import check_kit


def check_and_show(name: str | None) -> bool:
    """Print what holds of this course's assignment, or of a new course on `name`. Return whether all does."""
    with tempfile.TemporaryDirectory() as scratch:
        course = make_course(Path(scratch), None, name) if name else Course.here()
        findings = _findings(course)
    for found in findings:
        print(f"{'FAILED' if found.problems else 'ok':8}{found.promise}")
        for problem in found.problems:
            print(textwrap.indent(problem, " " * 10))
    if any(found.problems for found in findings):
        print("Mend that and run this again, since some checks wait for the others.")
        return False
    return True


def _findings(course: Course) -> list[Finding]:
    with progress_bar() as progress:

        def kit_problems() -> Iterator[str]:
            calibration = load_calibration(course.settings, course.cache(), available_cores(), progress)
            presentation = presentation_of(course.settings)
            return check_kit(
                course, kit_files(course, presentation, calibration) | reference_figures(presentation)
            )

        findings = list(check_games(course, progress))
        if not findings[0].problems:
            findings.append(finding("The kit works, and holds no solution", kit_problems))
    return findings
