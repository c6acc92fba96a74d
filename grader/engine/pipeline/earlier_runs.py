"""What is left of a course's earlier runs, and whether the secret that they used is still at hand."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from grader.core.errors import UsageError
from grader.core.records.entries import Topic
from grader.core.records.results import Results
from grader.course.database import Database
from grader.course.folder import SECRET_FILE, Course, fingerprint, secret_in_environment
from grader.engine.pipeline.own_files import read_marks_sheet
from grader.engine.reporting.store import RESULTS_FILE, DamagedResultsError, load_results
from grader.engine.upgrade.old_class import old_memory

RESULTS = Path("results")
SAMPLE_RESULTS = RESULTS / "sample"
START_AGAIN = "To start again on new hidden games, which moves the scores, run: grader grade --new-secret"


def earlier_results(course: Course, out: Path, in_out: Results | None) -> dict[Path, Results]:
    """The class's results that remain, by folder: `in_out`, and then those of the course's results/."""
    usual = course.folder / RESULTS
    found = {} if out.resolve() == (course.folder / SAMPLE_RESULTS).resolve() else {out: in_out}
    if usual != out and (usual / RESULTS_FILE).exists():
        with suppress(DamagedResultsError):
            found[usual] = load_results(usual)
    return {folder: results for folder, results in found.items() if results and not results.is_sample}


def require_secret(course: Course, past: Mapping[Path, Results]) -> None:
    """Raises UsageError if the class was graded with a secret that is not at hand."""
    if secret_in_environment():
        return
    at_hand = fingerprint(course.secret()) if course.has_secret() else None
    last = next(iter(past.values()), None)
    if last and last.secret_from_environment and last.secret_fingerprint != at_hand:
        raise UsageError(
            "This class was graded with the secret in GRADER_SECRET, which is not set now. Set it again.\n"
            + START_AGAIN
        )
    if not at_hand and (past or _was_graded(course)):
        raise UsageError(
            f"This class has been graded, and its secret is missing. Restore {SECRET_FILE} from your copy, "
            f"or set GRADER_SECRET to its text.\n{START_AGAIN}"
        )


def _was_graded(course: Course) -> bool:
    """Whether the record shows a class, or there are marks in a sheet that a run wrote."""
    database = Database.of(course)
    is_recorded = database.latest(topics=[Topic.SHOWN]) or database.rows_of_format_1()
    return bool(is_recorded or old_memory(course)) or any(
        row.submission for row in read_marks_sheet(course).rows
    )
