"""Why a game was forfeited, or a statement failed to load."""

import builtins
import re
from dataclasses import dataclass
from functools import cached_property

from pydantic import BaseModel, ConfigDict

from grader.core.records.faults import FORBIDDEN, Fault
from grader.core.records.program import Program
from grader.engine.arena.notices import Notice

EXCEPTIONS = {
    name
    for name, value in vars(builtins).items()
    if isinstance(value, type) and issubclass(value, BaseException)
}
KIND_OF_EXCEPTION = {"SystemExit": "exit", "MemoryError": "memory", "PermissionError": "forbidden_access"}


@dataclass(frozen=True)
class Noticed:
    what: Notice
    statement: int | None  # that was loading; none in a game
    place: str
    name: str  # of a package that the source spells; or of a file, which the agent chooses, so never shown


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
        place = place if place in self.lines else self.program.line
        return Fault(kind, exception, place, self.lines.get(place, "").strip()[:200], message, loading)

    def noticed(self, report: Report) -> Noticed | None:
        if report.kind not in tuple(Notice) or not -1 <= report.statement < len(self.program.statements):
            return None
        place = report.place if report.place in self.lines else self.program.line
        is_spelled = report.message.casefold() in self.words
        name = (
            report.message if is_spelled or report.kind in (Notice.NO_FILE, Notice.FILE_FOUND) else "a module"
        )
        return Noticed(Notice(report.kind), None if report.statement < 0 else report.statement, place, name)

    @cached_property
    def words(self) -> set[str]:
        return {word for line in self.lines.values() for word in re.findall(r"\w+", line.casefold())}

    def reported(self, report: Report, loading: bool = False) -> Fault:
        exception = report.exception if report.exception in EXCEPTIONS else "Exception"
        known = report.kind in ("bad_action", *FORBIDDEN)
        kind = report.kind if known else KIND_OF_EXCEPTION.get(exception, "exception")
        message = report.message.encode(errors="replace").decode() if self.practice else ""
        return self.at(report.place, kind, exception if kind == "exception" else "", message, loading)
