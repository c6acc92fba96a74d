"""What a worker reports, and how much of that is believed."""

import builtins
import re
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from grader.core.records.faults import FORBIDDEN, Fault
from grader.core.records.program import Program
from grader.engine.arena.notices import Notice
from grader.engine.arena.worker.stand_ins import STOOD_IN

EXCEPTIONS = {
    name
    for name, value in vars(builtins).items()
    if isinstance(value, type) and issubclass(value, BaseException)
}
IMPORTED = re.compile(r"\b(?:from|import) \.*(\w{1,60})")
KIND_OF_EXCEPTION = {"SystemExit": "exit", "MemoryError": "memory", "PermissionError": "forbidden_access"}


@dataclass(frozen=True)
class Noticed:
    """Something that may differ from the author's machine, and where it was seen."""

    what: Notice
    statement: int | None  # that was loading; none in a game
    place: str
    name: str  # of a package; or of a file, which the agent chooses, so never shown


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
        return Fault(kind, exception, place, self.lines.get(place, "").strip()[:200], message, loading)

    def noticed(self, report: Report) -> Noticed | None:
        """What a "noticed" report comes to, or None if it is junk. No name that is shown is the agent's."""
        if report.kind not in tuple(Notice) or not -1 <= report.statement < len(self.program.statements):
            return None
        what, name = Notice(report.kind), report.message
        place = report.place if report.place in self.lines else self.program.line
        if what == Notice.NO_PACKAGE:
            imported = IMPORTED.search(self.lines.get(place, ""))
            name = imported[1] if imported else "a module"
        elif what not in (Notice.NO_FILE, Notice.FILE_FOUND) and name not in STOOD_IN:
            name = ""
        return Noticed(what, None if report.statement < 0 else report.statement, place, name)

    def reported(self, report: Report, loading: bool = False) -> Fault:
        """The fault that a "fault" or "failed" report describes."""
        exception = report.exception if report.exception in EXCEPTIONS else "Exception"
        known = report.kind in ("bad_action", *FORBIDDEN)
        kind = report.kind if known else KIND_OF_EXCEPTION.get(exception, "exception")
        message = report.message.encode(errors="replace").decode() if self.practice else ""
        return self.at(report.place, kind, exception if kind == "exception" else "", message, loading)
