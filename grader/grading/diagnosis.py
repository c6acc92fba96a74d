"""What went wrong for an agent, and whether the cause may lie with the grader rather than the student."""

import posixpath
import re
import sys
from collections.abc import Mapping

from grader.arena.faults import FORBIDDEN, Fault
from grader.arena.grants import grants
from grader.arena.referee import Referee
from grader.arena.stand_ins import STOOD_IN
from grader.intake.submission import Program, Statement
from grader.notes import Kind, Note
from grader.scoring.results import Forfeit

MOST_FORFEIT_KINDS = 5
NEAR_LIMIT = 0.5
CIRCUMSTANCES = ("ModuleNotFoundError", "ImportError", "FileNotFoundError", "OSError", "EOFError")
F_STRING = re.compile(r"""\bf["'][^{]{0,300}\{""")
DEFINES_BY_MAGIC = re.compile(
    r"# (\w+\s*=\s*[!%]|%+(run|load|store|pylab|cython|time)\b)"
    r"|run_cell_magic|run_line_magic..(run|pylab|time)"
)
QUOTED = re.compile(r"""["']([^"'\n]{1,300}\.\w+)["']""")


def _needed_failures(referee: Referee) -> list[Fault]:
    statements = referee.program.statements
    return [fault for number, fault in referee.failed_statements.items() if statements[number].needed]


def forfeits(referee: Referee) -> tuple[Forfeit, ...]:
    """If the agent needs a statement that failed, its own exceptions only follow from that first failure."""
    forfeits = referee.forfeits.copy()
    for cause in _needed_failures(referee)[:1]:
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


def doubts(referee: Referee) -> list[Note]:
    """Whether the agent lacked something here."""
    program, failures = referee.program, _needed_failures(referee)
    available = {*sys.stdlib_module_names, *grants(referee.limits.packages).packages, *STOOD_IN}
    failed = [program.statements[n] for n in referee.failed_statements if program.statements[n].needed]
    built_without = any(not statement.is_import for statement in failed)
    hurt = built_without or any(fault.kind == "exception" for fault in referee.forfeits)

    lacking = [i for i in program.imports if i.module not in available and (hurt or not i.optional)]
    if lacking:
        return [Note(Kind.PACKAGE, {"package": i.module, "place": i.place}) for i in lacking]
    faults = [*failures[:1], *referee.forfeits] if hurt else []
    places = [fault.place for fault in faults if _may_work_elsewhere(fault, program, failed)]
    if places := places or _misplaced_files(program, referee.entrant.files):
        return [Note(Kind.CIRCUMSTANCE, {"place": places[0]})]
    # A cell that does not parse never ran for its author either.
    if built_without and failures[0].exception != "SyntaxError" and referee.forfeits.total() < referee.games:
        return [Note(Kind.HALF_LOADED, {"place": failures[0].place, "exception": failures[0].exception})]
    return []


def _may_work_elsewhere(fault: Fault, program: Program, failed: list[Statement]) -> bool:
    if fault.exception == "SyntaxError":  # Python 3.12, which Colab runs, takes f-strings that 3.11 does not
        return sys.version_info < (3, 12) and any(F_STRING.search(statement.text) for statement in failed[:1])
    if fault.exception == "NameError":
        return any(DEFINES_BY_MAGIC.search(statement.text) for statement in program.statements)
    return fault.exception in CIRCUMSTANCES or (fault.loading and fault.kind.startswith("forbidden"))


def _misplaced_files(program: Program, files: Mapping[str, bytes]) -> list[str]:
    """Where the agent names a file that was handed in, but only by a path of its author's machine.

    That need not raise: `os.path.exists` or an `except` turns it into a worse agent without a word.
    """
    home, handed_in = posixpath.dirname(program.file), {posixpath.basename(path) for path in files}
    named = [(path, s.place) for s in program.statements if s.needed for path in QUOTED.findall(s.text)]
    lost = {path for path, _ in named if "/" in path.strip("/") and "{" not in path}
    lost -= {path for path in lost if posixpath.normpath(posixpath.join(home, path)) in files}
    missing = handed_in - {posixpath.basename(path) for path, _ in named if path not in lost}
    return [place for path, place in named if posixpath.basename(path) in missing]


def remarks(referee: Referee) -> list[Note]:
    notes = []
    kinds = {fault.kind for fault in referee.forfeits if not fault.loading}
    if "stopped" in kinds:
        notes.append(Note(Kind.STOPPED))
    if referee.caught_refusal or kinds & {*FORBIDDEN, "forbidden_access", "junk"} - {"forbidden_input"}:
        notes.append(Note(Kind.FORBIDDEN))
    if referee.halt and referee.halt.loading and referee.halt.kind in ("time", "memory"):
        notes.append(Note(Kind.TOO_HEAVY))
    elif referee.left_out and not referee.halt:
        notes.append(Note(Kind.LEFT_OUT, {"place": ", ".join(referee.left_out[:3])}))
    if referee.output.overflowed:
        notes.append(Note(Kind.OUTPUT, {"limit": str(referee.limits.output_kb)}))
    # In the long run only the allowance for each turn counts.
    turn_share = (
        1000 * referee.seconds / max(referee.turns, 1) / (referee.limits.turn_milliseconds or float("inf"))
    )
    share = max(referee.peak_share, referee.seconds / referee.allowance, turn_share * (referee.seconds > 1))
    if referee.entrant.practice and share > NEAR_LIMIT and not kinds & {"time", "stopped"}:
        notes.append(Note(Kind.SLOW, {"percent": f"{100 * share:.0f}"}))
    return notes
