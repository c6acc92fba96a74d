"""What a worker reports, and how much of that is believed."""

import builtins
import re
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from grader.core.records.faults import FORBIDDEN, IN_A_RUN, Fault
from grader.core.records.program import Program
from grader.engine.arena.notices import Notice
from grader.engine.arena.worker.stand_ins import DRAWING, KEYBOARD, THE_KIT

EXCEPTIONS = {
    name
    for name, value in vars(builtins).items()
    if isinstance(value, type) and issubclass(value, BaseException)
}
IMPORT = re.compile(r"\s*(?:from \.*([\w.]+) import|import) (.*)")
MOST_NOTICED = 1000
KIND_OF_EXCEPTION = {"SystemExit": "exit", "MemoryError": "memory", "PermissionError": "forbidden_access"}


@dataclass(frozen=True)
class Noticed:
    """Something that may differ from the author's machine, and where it was seen."""

    what: Notice
    place: str
    name: str  # of a package; or of a file, which the agent chooses, so never shown


class WorkerLostError(Exception):
    """The worker has died or cannot be trusted to answer. The argument is the kind of fault."""


class Report(BaseModel):
    """What a worker says. Once the student's code has run, none of it is trusted."""

    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)

    event: str
    statement: int = -1
    kind: str = ""
    exception: str = ""
    place: str = ""
    message: str = ""


class FaultReader:
    """Turns reports into faults. Only in `practice` does a fault keep the agent's own message."""

    def __init__(self, program: Program, practice: bool) -> None:
        self.program, self.practice = program, practice
        self.lines = {
            f"{statement.source}:{statement.line + offset}": line
            for statement in program.statements
            for offset, line in enumerate(statement.text.split("\n"))
        }

    def at(
        self, place: str, kind: str, exception: str = "", message: str = "", loading: bool = False
    ) -> Fault:
        """A fault at that line of the program, or at the agent's first if there is no such line."""
        place = place if place in self.lines else self.program.line
        return Fault(kind, exception, place, self.code_at(place), message, loading)

    def code_at(self, place: str) -> str:
        """The line of the program that is at that place."""
        return self.lines.get(place, "").strip()[:200]

    def note(self, report: Report, noticed: dict[Noticed, None]) -> None:
        """Adds what a "noticed" report comes to. No name that is shown is the agent's to choose."""
        if report.kind not in tuple(Notice):
            raise WorkerLostError("junk")
        what, name, place = Notice(report.kind), report.message, self._place(report)
        if what == Notice.PACKAGE:
            name, place = self._import_of(name) or ("", place)
        elif what not in (Notice.NO_FILE, Notice.FILE_FOUND) and name not in {*DRAWING, THE_KIT, KEYBOARD}:
            name = ""
        if len(noticed) < MOST_NOTICED:
            noticed[Noticed(what, place, name)] = None

    def reported(self, report: Report, loading: bool = False) -> Fault:
        """The fault that a "fault" or "failed" report describes."""
        exception = report.exception if report.exception in EXCEPTIONS else "Exception"
        known = report.kind in ("bad_action", *FORBIDDEN, *IN_A_RUN) or (loading and report.kind == "time")
        kind = report.kind if known else KIND_OF_EXCEPTION.get(exception, "exception")
        message = report.message.encode(errors="replace").decode() if self.practice else ""
        return self.at(self._place(report), kind, exception if kind == "exception" else "", message, loading)

    def _place(self, report: Report) -> str:
        """The line that it names, or else that of its statement, or else the agent's first."""
        if report.place in self.lines:
            return report.place
        is_loading = 0 <= report.statement < len(self.program.statements)
        return self.program.statements[report.statement].place if is_loading else self.program.line

    def _import_of(self, module: str) -> tuple[str, str] | None:
        """How the program first spells the module, or else its package, in an import; and where."""
        imports: dict[str, str] = {}
        for place, line in self.lines.items():
            if found := IMPORT.match(line):
                for name in [found[1]] if found[1] else found[2].replace(",", " ").split():
                    imports.setdefault(name, place)
        names = [name for name in imports if f"{name}.".startswith(f"{module}.")]
        names += [name for name in imports if module.startswith(f"{name}.")]
        return (names[0][:60], imports[names[0]]) if names else None
