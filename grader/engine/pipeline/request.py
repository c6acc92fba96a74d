"""What a caller asks of one grading run."""

from dataclasses import dataclass
from pathlib import Path

from grader.core.text import as_id


@dataclass(frozen=True)
class Request:
    """The options of `grader grade`. A relative path starts at the course folder."""

    submissions: Path | None = None  # or else submissions/, and the sample class if that is empty
    out: Path | None = None  # or else results/
    games: int | None = None  # the mean number a cell, or else as many as the settings ask for
    jobs: int | None = None  # at a time, or else one a core
    only: str | None = None  # a submission to play afresh
    fetch: bool = False  # repository links again
    scheduler: str | None = None  # the address of a Dask cluster to play on
    no_sandbox: bool = False
    new_secret: bool = False  # in place of one that is lost
    container: bool = False  # even where this machine has a sandbox
    keep_marks: tuple[str, ...] = ()  # of these questions, though they have been reworded
    # Only entries have changed. The database keeps the earlier ones, so history/ need not.
    follows_marking: bool = False

    def fetches(self, name: str, student_id: str | None, id_digits: int) -> bool:
        """Whether to fetch this link again. Regrading one student must not bring in the others' pushes."""
        if not self.fetch or not self.only:
            return self.fetch
        return self.only == name or as_id(self.only, id_digits) == (student_id or "")
