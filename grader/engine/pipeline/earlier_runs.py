"""What is left of a course's earlier runs, and whether the secret that they used is still at hand."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from grader.core.errors import UsageError
from grader.core.records.results import Results
from grader.course.folder import SECRET_FILE, Course, fingerprint, secret_in_environment
from grader.engine.made_on.record import RECORD_FILE
from grader.engine.pipeline.own_files import read_marks_sheet
from grader.engine.reporting.store import RESULTS_FILE, DamagedResultsError, load_results

RESULTS = Path("results")
SAMPLE_RESULTS = RESULTS / "sample"
START_AGAIN = "To start again on new hidden games, which moves the scores, run: grader grade --new-secret"


@dataclass(frozen=True)
class EarlierRuns:
    """Runs on the sample class do not count."""

    has_record: bool
    was_graded: bool
    results: Results | None = None
    folder: Path = RESULTS  # of those results

    @classmethod
    def of(cls, course: Course, out: Path, in_out: Results | None) -> "EarlierRuns":
        """`in_out` is what `out` holds, if it was read. With no results there, results/ may have some."""
        was_graded = has_record = (course.private / RECORD_FILE).exists()
        for folder in (out, RESULTS):
            if folder.resolve() == SAMPLE_RESULTS.resolve() or not (folder / RESULTS_FILE).exists():
                continue
            with suppress(DamagedResultsError):
                results = in_out if folder == out and in_out else load_results(folder)
                if results.is_sample:
                    continue
                return cls(has_record, True, results, folder)
            was_graded = True
        return cls(has_record, was_graded)


def require_secret(course: Course, past: EarlierRuns) -> None:
    """Another secret would give other grades, so none takes the place of a lost one unasked."""
    if secret_in_environment():
        return
    at_hand = fingerprint(course.secret()) if course.has_secret() else None
    if past.results and past.results.secret_from_environment and past.results.secret_fingerprint != at_hand:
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
    """Whether a filled row of the marks sheet names a submission, as in a sheet that a run wrote."""
    return any(row.submission for row in read_marks_sheet(course).rows)
