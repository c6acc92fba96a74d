"""What is left of a course's earlier runs, and whether the secret that they used is still at hand."""

from dataclasses import dataclass
from pathlib import Path

from grader.core.errors import UsageError
from grader.core.records.entries import Topic
from grader.core.records.results import Results
from grader.course.database import Database
from grader.course.folder import SECRET_FILE, Course, fingerprint, secret_in_environment
from grader.engine.pipeline.own_files import read_marks_sheet
from grader.engine.reporting.store import RESULTS_FILE, DamagedResultsError, load_results
from grader.engine.upgrade.old_class import MEMORY_FILE

RESULTS = Path("results")
SAMPLE_RESULTS = RESULTS / "sample"
START_AGAIN = "To start again on new hidden games, which moves the scores, run: grader grade --new-secret"


@dataclass(frozen=True)
class EarlierRuns:
    """Whether the class has been graded, and the results that remain. The sample class does not count."""

    was_graded: bool
    results: dict[Path, Results]  # by folder, the one that was asked for first

    @classmethod
    def of(cls, course: Course, out: Path, in_out: Results | None) -> "EarlierRuns":
        """Looks in `out` and in the course's results/. `in_out` is what `out` holds, if it was read."""
        was_graded, found = (course.folder / MEMORY_FILE).exists(), {}
        for folder in dict.fromkeys([out, course.folder / RESULTS]):
            is_for_samples = folder.resolve() == (course.folder / SAMPLE_RESULTS).resolve()
            if is_for_samples or not (folder / RESULTS_FILE).exists():
                continue
            try:
                results = in_out if folder == out and in_out else load_results(folder)
            except DamagedResultsError:
                was_graded = True
            else:
                if not results.is_sample:
                    found[folder] = results
        return cls(was_graded or bool(found), found)


def require_secret(course: Course, past: EarlierRuns) -> None:
    """Raises UsageError if the class was graded with a secret that is not at hand."""
    if secret_in_environment():
        return
    at_hand = fingerprint(course.secret()) if course.has_secret() else None
    last = next(iter(past.results.values()), None)
    if last and last.secret_from_environment and last.secret_fingerprint != at_hand:
        raise UsageError(
            "This class was graded with the secret in GRADER_SECRET, which is not set now. Set it again.\n"
            + START_AGAIN
        )
    if not at_hand and (past.was_graded or _has_marked_submissions(course)):
        raise UsageError(
            f"This class has been graded, and its secret is missing. Restore {SECRET_FILE} from your copy, "
            f"or set GRADER_SECRET to its text.\n{START_AGAIN}"
        )


def _has_marked_submissions(course: Course) -> bool:
    """Whether the record shows a class, or there are marks in a sheet that a run wrote."""
    database = Database.of(course)
    is_recorded = database.latest(topics=[Topic.SHOWN]) or database.rows_of_format_1()
    return bool(is_recorded) or any(row.submission for row in read_marks_sheet(course).rows)
