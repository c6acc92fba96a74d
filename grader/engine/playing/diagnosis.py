"""What went wrong for an agent, and whether the cause may lie with the grader rather than the student."""

import platform

import numpy as np

from grader.core.records.faults import FORBIDDEN, Fault
from grader.core.records.notes import ONLY_HERE, Kind, Note
from grader.core.records.results import Forfeit
from grader.engine.arena.notices import Notice
from grader.engine.arena.referee import Referee
from grader.engine.arena.reports import Noticed

MOST_FORFEIT_KINDS = 5
NEAR_LIMIT = 0.5
UNNAMED = {"package": "a library", "package.es": "una biblioteca"}
VERSIONS = {"python": platform.python_version(), "numpy": np.__version__}


def first_error(referee: Referee) -> Fault | None:
    """The first statement that failed to load, among those that the agent names if there is any."""
    failures = referee.host.failures
    named = [fault for number, fault in failures.items() if number in referee.program.named]
    return next(iter(named or failures.values()), None)


def forfeits(referee: Referee) -> tuple[Forfeit, ...]:
    """If an error while loading has left the agent without something, that error is the cause."""
    forfeits, cause = referee.forfeits.copy(), first_error(referee)
    if cause and (referee.halt or not referee.host.failures.keys().isdisjoint(referee.program.named)):
        for fault in [fault for fault in forfeits if fault.exception == "NameError" and fault != cause]:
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


def noticed(referee: Referee) -> list[Noticed]:
    """What may have made the agent play otherwise here than on its author's machine.

    The one rule that sets anything aside: no other statement can change an agent that stands alone.
    """
    host, program = referee.host, referee.program
    is_whole = referee.turns and (host.reached - host.failures.keys()).issuperset(program.named)
    everything = [*(() if program.stands_alone and is_whole else host.noticed), *referee.noticed]
    found = {seen.name for seen in everything if seen.what == Notice.FILE_FOUND}
    return [seen for seen in everything if not (seen.what == Notice.NO_FILE and seen.name in found)]


def question(referee: Referee, kind: Kind, seen: Noticed) -> Note:
    """The note that asks about something that was noticed."""
    values = {"place": seen.place, "code": referee.reader.code_at(seen.place)}
    is_named = seen.name and kind in (Kind.PACKAGE, Kind.STAND_IN)
    return Note(kind, values | VERSIONS | ({"package": seen.name} if is_named else UNNAMED))


def notes_on(referee: Referee) -> list[Note]:
    """The first thing that failed only here, or else the first error; and how it kept to rules and limits."""
    host, limits = referee.host, referee.limits
    only_here = [seen for seen in noticed(referee) if seen.what.value in ONLY_HERE]
    notes = [question(referee, Kind(seen.what), seen) for seen in only_here[:1]]
    if not notes and (error := first_error(referee)) and error.exception:
        notes.append(
            Note(Kind.ERROR, {"place": error.place, "code": error.code, "exception": error.exception})
        )
    kinds = {fault.kind for fault in referee.forfeits if not fault.loading}
    if "stopped" in kinds:
        notes.append(Note(Kind.STOPPED))
    was_refused = any(seen.what == Notice.FORBIDDEN for seen in (*host.noticed, *referee.noticed))
    if was_refused or kinds & {*FORBIDDEN, "forbidden_access", "junk"}:
        notes.append(Note(Kind.FORBIDDEN))
    if referee.output.overflowed:
        notes.append(Note(Kind.OUTPUT, {"limit": str(limits.output_kb)}))
    # In the long run only the allowance for each turn counts.
    turn_share = 1000 * referee.seconds / max(referee.turns, 1) / (limits.turn_milliseconds or float("inf"))
    share = max(
        host.load_seconds / limits.load_seconds,
        referee.peak_share,
        referee.seconds / referee.allowance,
        turn_share * (referee.seconds > 1),
    )
    if host.setup.practice and share > NEAR_LIMIT and not kinds & {"time", "stopped"}:
        notes.append(Note(Kind.SLOW, {"percent": f"{100 * share:.0f}"}))
    return notes
