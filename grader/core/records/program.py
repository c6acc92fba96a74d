"""A student's code, as intake plans it and the arena loads it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from grader.core.records.notes import Note

ADAPTER_CELL = 0  # an adapter runs as one more cell of the student's file
MAIN_GUARD = 'if __name__ == "__main__":'
DRAWING_PACKAGES = frozenset(
    {"IPython", "ipywidgets", "matplotlib", "mpl_toolkits", "plotly", "pylab", "seaborn", "tabulate"}
)

SourceLine = tuple[str, int]  # a file or cell, as in a place, and the number of a line in it


class Role(StrEnum):
    """What a statement is to one agent."""

    NEEDED = "needed"  # the agent depends on it
    INCIDENTAL = "incidental"  # it is quick and may change a setting of Python's; it runs, and may fail
    DEMONSTRATION = "demonstration"  # it could matter only in ways that an experiment shows
    UNUSED = "unused"


class Deed(StrEnum):
    """What a statement does. Each value is a table under [skipped] in messages/notes.toml."""

    NOTHING = ""  # worth a mention, if it is skipped
    COMPUTES = "computes"
    PLAYS = "plays"  # an agent
    OUTSIDE = "outside"  # it was a magic or a shell command


@dataclass(frozen=True)
class Statement:
    """A top-level statement, or a stretch of source that does not parse."""

    file: str
    cell: int | None  # counted from 1 among a notebook's cells
    line: int
    text: str
    under_main: bool = False  # it stands, indented, in a `__main__` block
    role: Role = Role.UNUSED
    deed: Deed = Deed.NOTHING
    stream: int = 0  # which random stream seeds the generators that it makes

    @property
    def needed(self) -> bool:
        """Whether the agent depends on it."""
        return self.role == Role.NEEDED

    @property
    def code(self) -> str:
        """Its text as something that Python can run."""
        return f"{MAIN_GUARD}\n{self.text}" if self.under_main else self.text

    def is_helper_of(self, file: str) -> bool:
        """Whether it belongs to a module that `file` imports. A notebook that it runs is none."""
        return self.file != file and self.cell is None

    @property
    def source(self) -> str:
        """The name that tracebacks give its file or cell."""
        if self.cell is None:
            return self.file
        return f"{self.file} [{'adapter' if self.cell == ADAPTER_CELL else self.cell}]"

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
    """How to load one agent."""

    file: str
    function: str
    line: str  # where the agent is defined, as a place
    statements: tuple[Statement, ...]  # of `file`, and of the student's modules that it imports
    agents: tuple[str, ...] = ()  # the names of all that may be an agent
    must_finish: bool = False  # a short run of its demonstrations would prove nothing
    written: Mapping[str, str] = field(default_factory=dict)  # the files that its %%writefile cells make

    def with_role(self, numbers: Collection[int], role: Role) -> "Program":
        """The same program, in which the statements of these numbers have that role."""
        statements = (replace(s, role=role) if n in numbers else s for n, s in enumerate(self.statements))
        return replace(self, statements=tuple(statements))


@dataclass(frozen=True)
class Passage:
    """A statement as the pages show it."""

    source: str  # its file or cell, as in a place
    line: int  # where its text starts
    text: str
    is_adapter: bool = False


@dataclass(frozen=True)
class Excerpt:
    """An agent, or what may be one, with all the student's code that it depends on."""

    function: str
    place: str
    statements: tuple[str, ...]  # what is compared: the student's own that it needs, less the imports
    passages: tuple[Passage, ...] = ()  # what is shown: all that may run. Version 0.1.0 stored none


@dataclass(frozen=True)
class Candidate:
    """A definition that may be an agent. With a program it is played, to show what it would score."""

    file: str
    name: str
    program: Program | None = None
    is_class: bool = False


@dataclass(frozen=True)
class FoundAgent:
    """The outcome of looking for one agent in a submission."""

    program: Program | None
    notes: tuple[Note, ...] = ()
    excerpts: tuple[Excerpt, ...] = ()  # of the agent, or of the candidates
    candidates: tuple[Candidate, ...] = ()  # what else may be the agent
    confirmed: bool = False  # the instructor named the one that is found anyway, so its doubts were seen
