"""What went wrong for an agent, and whether the cause may lie with the grader rather than the student."""

import platform
from collections.abc import Iterator

import numpy as np

from grader.core.records.faults import FORBIDDEN, Fault
from grader.core.records.notes import Kind, Note
from grader.core.records.program import DRAWING_PACKAGES, Role
from grader.core.records.results import Forfeit
from grader.engine.arena.notices import Notice
from grader.engine.arena.referee import Referee
from grader.engine.arena.reports import Noticed
from grader.engine.intake.code.sources import may_be_newer_python

MOST_FORFEIT_KINDS = 5
NEAR_LIMIT = 0.5
VERSIONS = {"python": platform.python_version(), "numpy": np.__version__}


def _needed_failures(referee: Referee) -> dict[int, Fault]:
    statements = referee.program.statements
    return {number: fault for number, fault in referee.failed_statements.items() if statements[number].needed}


def forfeits(referee: Referee) -> tuple[Forfeit, ...]:
    """If the agent needs a statement that failed, its own exceptions only follow from that first failure."""
    forfeits = referee.forfeits.copy()
    for cause in list(_needed_failures(referee).values())[:1]:
        for fault in [fault for fault in forfeits if fault.kind == "exception" and fault != cause]:
            forfeits[cause] += forfeits.pop(fault)
    # Messages often differ only in a value, so one stands for all of the same line.
    alike: dict[tuple[str, str, str], Forfeit] = {}
    for fault, games in forfeits.most_common():
        key = (fault.kind, fault.exception, fault.place)
        if key not in alike and len(alike) >= MOST_FORFEIT_KINDS and fault.kind != "stopped":
            key, fault = ("other", "", ""), Fault("other")
        first = alike.get(key, Forfeit(fault, 0))
        alike[key] = Forfeit(first.fault, first.games + games)
    return tuple(alike.values())


def noticed(referee: Referee, role: Role = Role.NEEDED) -> list[Noticed]:
    """What was noticed in statements of that role. The games count as needed."""
    statements = referee.program.statements
    found = {seen.name for seen in referee.noticed if seen.what == Notice.FILE_FOUND}
    return [
        seen
        for seen in referee.noticed
        if role == (Role.NEEDED if seen.statement is None else statements[seen.statement].role)
        and seen.what != Notice.FILE_FOUND
        and not (seen.what == Notice.NO_FILE and seen.name in found)
    ]


def doubts(referee: Referee) -> list[Note]:
    """The first reason to think that the agent played otherwise here than on its author's machine."""
    return [*_about_this_machine(referee), *_about_failures(referee)][:1]


def _about_this_machine(referee: Referee) -> Iterator[Note]:
    for seen in noticed(referee):
        values = {"place": seen.place, "package": seen.name}
        if seen.what == Notice.VALUE_NEEDED and seen.name in DRAWING_PACKAGES:
            yield Note(Kind.STAND_IN, values)
        elif seen.what in (Notice.NO_PACKAGE, Notice.VALUE_NEEDED):
            yield Note(Kind.PACKAGE, values)
        elif seen.what == Notice.OTHER_VERSION:
            yield Note(Kind.VERSION, {"place": seen.place, **VERSIONS})
        elif seen.what == Notice.NO_FILE:
            yield Note(Kind.NO_FILE, {"place": seen.place})
        elif seen.what == Notice.MAGIC:
            yield Note(Kind.CIRCUMSTANCE, {"place": seen.place})


def _about_failures(referee: Referee) -> Iterator[Note]:
    for statement in (referee.agent_setup.program.statements[number] for number in referee.left_out):
        if statement.needed:
            yield Note(Kind.NEEDS_SKIPPED, {"place": statement.place})
    for number, fault in _needed_failures(referee).items():
        statement = referee.program.statements[number]
        is_mistyped = fault.exception in ("SyntaxError", "IndentationError", "TabError")
        if is_mistyped and may_be_newer_python(statement.text):
            yield Note(Kind.VERSION, {"place": fault.place, **VERSIONS})
        elif fault.kind.startswith("forbidden") or fault.exception in ("OSError", "EOFError"):
            yield Note(Kind.CIRCUMSTANCE, {"place": fault.place})
        # A cell that does not parse never ran for its author either.
        elif referee.turns and not (is_mistyped and statement.cell):
            yield Note(Kind.HALF_LOADED, {"place": fault.place, "exception": fault.exception or fault.kind})


def remarks(referee: Referee) -> list[Note]:
    """Notes on how the agent kept to the rules and the limits."""
    notes = []
    kinds = {fault.kind for fault in referee.forfeits if not fault.loading}
    if "stopped" in kinds:
        notes.append(Note(Kind.STOPPED))
    # A refusal that was not caught is a failure or a forfeit, at the same place.
    uncaught = {fault.place for fault in (*referee.failed_statements.values(), *referee.forfeits)}
    caught = any(seen.what == Notice.REFUSED and seen.place not in uncaught for seen in noticed(referee))
    if caught or kinds & {*FORBIDDEN, "forbidden_access", "junk"} - {"forbidden_input"}:
        notes.append(Note(Kind.FORBIDDEN))
    if referee.halt and referee.halt.loading and referee.halt.kind in ("time", "memory"):
        notes.append(Note(Kind.TOO_HEAVY))
    elif referee.left_out and not referee.halt and not doubts(referee):
        places = [referee.program.statements[number].place for number in referee.left_out[:3]]
        notes.append(Note(Kind.LEFT_OUT, {"place": ", ".join(places)}))
    if referee.output.overflowed:
        notes.append(Note(Kind.OUTPUT, {"limit": str(referee.limits.output_kb)}))
    # In the long run only the allowance for each turn counts.
    turn_share = (
        1000 * referee.seconds / max(referee.turns, 1) / (referee.limits.turn_milliseconds or float("inf"))
    )
    share = max(referee.peak_share, referee.seconds / referee.allowance, turn_share * (referee.seconds > 1))
    if referee.agent_setup.practice and share > NEAR_LIMIT and not kinds & {"time", "stopped"}:
        notes.append(Note(Kind.SLOW, {"percent": f"{100 * share:.0f}"}))
    return notes
