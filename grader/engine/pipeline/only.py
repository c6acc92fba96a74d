"""The checks that make it safe to regrade one submission, as `grader grade --only` does."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from grader.core.errors import UsageError
from grader.core.records.results import Results
from grader.core.text import printable, some
from grader.engine.intake.downloads.download import Download
from grader.engine.pipeline.names import pick
from grader.engine.pipeline.request import Request
from grader.engine.reporting.changes import changed_rules


def pick_only(request: Request, downloads: Sequence[Download], id_digits: int) -> Download:
    """The download that `request.only` names. Raises UsageError if that is unclear, or was not fetched."""
    by_name = {download.name: download for download in downloads}
    aliases = {name: (*d.ids, d.student_name, *d.joined) for name, d in by_name.items()}
    only = by_name[pick(request.only or "", aliases, id_digits)]
    if request.fetch and not request.fetches(only.name, only.student_id, id_digits):
        raise UsageError("With --fetch, give --only the student's ID or the submission's whole name.")
    return only


def with_the_same_setup(results: Results, earlier: Results) -> Results:
    """`results` with the earlier run's number of games, unless that was a rough look.

    Raises UsageError if anything else differs that would change the other students' games.
    """
    if earlier.is_rough and results.games is None:
        earlier = replace(earlier, games=None)
    results = replace(results, games=results.games or earlier.games)
    if reasons := changed_rules(earlier, results):
        raise UsageError(f"{' '.join(reasons)} Undo that, or grade the whole class so that all are alike.")
    return results


def require_the_others(only: Download, downloads: Sequence[Download], earlier: Results, source: Path) -> None:
    """Raises UsageError if another student's files are gone, since they would lose their row."""
    present = {name for download in downloads for name in download.names}
    missing = []
    for row in earlier.students:
        names = (row.submission, *row.joined)
        is_own = only.name in names or (row.ids and set(row.ids) <= set(only.ids))
        if not is_own:
            missing += [name for name in names if name not in present]
    if missing:
        raise UsageError(
            printable(
                f"--only needs the whole class, and {source} lacks {some(missing)}. "
                "Put the class together in one folder, or grade without --only to drop what is gone."
            )
        )
