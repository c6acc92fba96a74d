"""A student's code, as intake finds it and the arena loads it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from grader.core.records.notes import Note

ADAPTER_CELL = 0  # an adapter runs as one more cell of the student's file
ADAPTER_SOURCE = "[adapter]"  # ends the name of that cell

SourceLine = tuple[str, int]  # a file or cell, as in a place, and the number of a line in it
Shape = tuple[tuple[str, tuple[str, ...]], ...]  # a class's methods, each with its parameters


@dataclass(frozen=True)
class Statement:
    """A top-level statement, or a stretch of source that does not parse."""

    file: str
    cell: int | None  # counted from 1 among a notebook's cells
    line: int
    text: str

    def is_helper_of(self, file: str) -> bool:
        """Whether it belongs to a module that `file` imports. A notebook that it runs is none."""
        return self.file != file and self.cell is None

    @property
    def source(self) -> str:
        """The name that tracebacks give its file or cell."""
        if self.cell is None:
            return self.file
        return f"{self.file} {ADAPTER_SOURCE}" if self.cell == ADAPTER_CELL else f"{self.file} [{self.cell}]"

    @property
    def place(self) -> str:
        """Where its first line of code is, as "file:line"."""
        return f"{self.source}:{self.line + self._comment_lines}"

    @property
    def first_line(self) -> str:
        """Its first line of code, after any comments above it."""
        return self.text.split("\n")[self._comment_lines].strip()

    @property
    def is_import(self) -> bool:
        """Whether it is a plain import."""
        return self.first_line.startswith(("import ", "from "))

    @property
    def _comment_lines(self) -> int:
        lines = enumerate(self.text.split("\n"))
        return next((number for number, line in lines if not line.lstrip().startswith("#")), 0)


@dataclass(frozen=True)
class Program:
    """All the code that is run to get one agent."""

    file: str
    function: str
    line: str  # where the agent is defined, as a place
    statements: tuple[Statement, ...]  # of the student's modules that `file` imports, and of `file`
    named: tuple[int, ...] = ()  # the numbers of those that the agent leads to by name
    stands_alone: bool = False  # it names only libraries, and constants and functions that are set once
    written: Mapping[str, str] = field(default_factory=dict)  # the files that its %%writefile cells make

    @property
    def is_for_ipython(self) -> bool:
        """Whether it is a notebook, or was exported from one with its magics."""
        signs = ("magic(", "().system(", "().getoutput(")
        return any(s.cell or any(sign in s.text for sign in signs) for s in self.statements)

    @property
    def agents_code(self) -> list[Statement]:
        """The statements that the agent leads to by name, which are those to show and to compare."""
        return [self.statements[number] for number in self.named]


@dataclass(frozen=True)
class Passage:
    """A statement as the pages show it."""

    source: str  # its file or cell, as in a place
    line: int  # where its text starts
    text: str
    is_adapter: bool = False


@dataclass(frozen=True)
class Excerpt:
    """An agent, or what may be one, with the student's code that it leads to by name."""

    function: str
    place: str
    statements: tuple[str, ...]  # what is compared: the student's own, less the imports
    passages: tuple[Passage, ...] = ()  # what is shown. Version 0.1.0 stored none


@dataclass(frozen=True)
class Candidate:
    """A definition that may be an agent. With a program it is played, to show what it would score."""

    file: str
    name: str
    program: Program | None = None
    is_class: bool = False
    shape: Shape = ()


@dataclass(frozen=True)
class FoundAgent:
    """The outcome of looking for one agent in a submission."""

    program: Program | None
    notes: tuple[Note, ...] = ()
    excerpts: tuple[Excerpt, ...] = ()  # of the agent, or of the candidates
    candidates: tuple[Candidate, ...] = ()  # what else may be the agent
    confirmed: bool = False  # the instructor named the one that is found anyway, so its doubts were seen
