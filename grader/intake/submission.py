"""What intake hands to the later stages."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from grader.notes import Note

ADAPTER_CELL = 0  # an adapter runs as one more cell of the student's file


@dataclass(frozen=True)
class Choice:
    """The instructor's word on what an agent is."""

    file: str | None = None
    function: str | None = None
    adapter: str | None = None  # its source


@dataclass(frozen=True)
class Submission:
    name: str  # of its entry in the submissions folder
    files: Mapping[str, bytes]  # by relative path, with forward slashes
    student_id: str | None = None
    student_name: str | None = None
    notes: tuple[Note, ...] = ()
    choices: Mapping[str, Choice] = field(default_factory=dict)  # by level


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
        if self.cell is None:
            return self.file
        return f"{self.file} [{'adapter' if self.cell == ADAPTER_CELL else self.cell}]"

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
    optional: bool  # it only draws, or the student's code can do without it


@dataclass(frozen=True)
class Program:
    """How to load one agent."""

    file: str
    function: str
    line: str  # where the agent is defined, as a place
    statements: tuple[Statement, ...]  # of `file`, and of the student's modules that it imports
    imports: tuple[Import, ...]  # what the agent needs from outside the submission


@dataclass(frozen=True)
class Excerpt:
    """An agent, or what may be one, with all the student's code that it depends on."""

    function: str
    place: str
    statements: tuple[str, ...]


@dataclass(frozen=True)
class Finding:
    """The outcome of looking for one agent in a submission."""

    program: Program | None
    notes: tuple[Note, ...] = ()
    excerpts: tuple[Excerpt, ...] = ()  # of the agent, or of the candidates
    chosen: bool = False  # by the instructor
    confirmed: bool = False  # the instructor chose the one that is found anyway, so its doubts were seen
