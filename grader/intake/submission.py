"""What intake hands to the later stages."""

from collections.abc import Mapping
from dataclasses import dataclass

from grader.notes import Note


@dataclass(frozen=True)
class Submission:
    name: str  # of its entry in the submissions folder
    files: Mapping[str, bytes]  # by relative path, with forward slashes
    student_id: str | None = None
    student_name: str | None = None
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True)
class Statement:
    """A top-level statement, or a stretch of source that does not parse."""

    file: str
    cell: int | None  # counted from 1 among a notebook's cells
    line: int
    text: str
    skip: str | None = None  # why it is not run
    needed: bool = False  # the agent reads something that it sets
    stream: int = 0  # which random stream seeds the generators that it makes

    @property
    def source(self) -> str:
        """The name that tracebacks give its file or cell."""
        return self.file if self.cell is None else f"{self.file} [{self.cell}]"

    @property
    def place(self) -> str:
        """Of its first line of code, after any comments above it."""
        return f"{self.source}:{self.line + self._comment_lines}"

    @property
    def first_line(self) -> str:
        return self.text.split("\n")[self._comment_lines]

    @property
    def is_import(self) -> bool:
        return self.first_line.startswith(("import ", "from "))

    @property
    def _comment_lines(self) -> int:
        return next(
            (number for number, line in enumerate(self.text.split("\n")) if not line.startswith("#")), 0
        )


@dataclass(frozen=True)
class Import:
    module: str
    place: str
    cosmetic: bool  # it only draws or displays


@dataclass(frozen=True)
class Program:
    """How to load one agent."""

    file: str
    function: str
    line: str  # where the agent is defined, as a place
    statements: tuple[Statement, ...]  # of `file`, and of the student's modules that it imports
    imports: tuple[Import, ...]  # what the agent needs from outside the submission


@dataclass(frozen=True)
class Finding:
    """The outcome of looking for one agent in a submission."""

    program: Program | None
    notes: tuple[Note, ...] = ()
    certain: bool = True  # false if a person must say what the agent is, so it has no score yet
