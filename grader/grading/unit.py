"""The unit of work: one agent's whole sequence of games, from its program to its score."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass

from grader.arena.faults import Fault
from grader.arena.grants import grants
from grader.arena.referee import Entrant, Referee
from grader.assignment import Level
from grader.grading.schedule import is_precise
from grader.grading.stage import Tally, level_stages
from grader.intake.submission import Program
from grader.notes import Note
from grader.scoring.estimate import estimate
from grader.scoring.ladder import Ladder
from grader.scoring.results import Forfeit, Play
from grader.seeds import PRACTICE_SEED, derive
from grader.settings import Settings

MOST_FORFEIT_KINDS = 5
NEAR_LIMIT = 0.5
# Failures that say more about the grader's machine than about the student's work.
CIRCUMSTANCES = ("ModuleNotFoundError", "ImportError", "FileNotFoundError", "OSError", "EOFError")


@dataclass(frozen=True)
class Terms:
    """What is the same for every agent of a run."""

    settings: Settings
    seed: bytes  # the secret, or PRACTICE_SEED
    games: int | None  # a cell, on average; None to play until the margin is met
    sandbox: bool
    ladders: Mapping[str, Ladder]


@dataclass(frozen=True)
class Unit:
    terms: Terms
    level: Level
    program: Program
    files: Mapping[str, bytes]


@dataclass(frozen=True)
class Outcome:
    play: Play
    notes: tuple[Note, ...]
    certain: bool  # false if the agent lacked something that it had on its author's machine
    record: list[list[int]]  # the actions of every game, in the order of `level_stages`
    output: str  # what it printed, in practice games only


def play_unit(unit: Unit) -> Outcome:
    terms, level = unit.terms, unit.level
    homework, ladder, practice = (
        terms.settings.homework(),
        terms.ladders[level.key],
        terms.seed == PRACTICE_SEED,
    )
    cells = homework.cells(level)
    tally = Tally([cell.name for cell in cells], ladder)
    record: list[list[int]] = []

    own_seed = derive(terms.seed, "agent", level.key)
    observer, limits = homework.observer(level), terms.settings.limits
    with Referee(
        Entrant(unit.program, unit.files, observer, limits, own_seed, terms.sandbox, practice)
    ) as referee:
        for stage in level_stages(terms.settings, level, terms.seed, terms.games):
            actions = referee.play(stage.deal, len(stage.games))
            record += actions
            tally.add(stage, actions)
            loss = estimate(tally.sample(), cells)
            finished_none = referee.forfeits.total() == referee.games
            if finished_none or referee.halt or is_precise(terms.settings, level, ladder, loss):
                break

    play = Play(
        score=0.0 if finished_none else ladder.score(loss.loss),
        margin=0.0 if finished_none else ladder.margin(loss.loss, loss.half_width),
        loss=loss.loss,
        half_width=loss.half_width,
        cell_losses=loss.cells,
        cells=tally.figures(),
        games=tally.counts(),
        turns=referee.turns,
        forfeits=_forfeits(referee),
    )
    doubts, certain = _doubts(unit, referee)
    notes = doubts + _remarks(referee, practice)
    output = referee.output.kept.decode(errors="replace") if practice else ""
    return Outcome(play, tuple(notes), certain, record, output)


def _needed_failures(referee: Referee) -> list[Fault]:
    statements = referee.program.statements
    return [fault for number, fault in referee.failed_statements.items() if statements[number].needed]


def _forfeits(referee: Referee) -> tuple[Forfeit, ...]:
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


def _doubts(unit: Unit, referee: Referee) -> tuple[list[Note], bool]:
    """Whether the agent lacked something here, and if so whether its score can stand meanwhile."""
    available = {*sys.stdlib_module_names, *grants(referee.limits.packages).packages, "tqdm"}
    statements, failures = referee.program.statements, _needed_failures(referee)
    failed = [statements[n] for n in referee.failed_statements if statements[n].needed]
    built_without = any(not statement.is_import for statement in failed)
    hurt = built_without or any(fault.kind == "exception" for fault in referee.forfeits)

    lacking = [i for i in unit.program.imports if i.module not in available and (hurt or not i.cosmetic)]
    if lacking:
        return [
            Note("package", {"package": i.module, "place": i.place}, look=True) for i in lacking
        ], not hurt
    for fault in [*failures[:1], *referee.forfeits] if hurt else []:
        newer_syntax = (
            fault.exception == "SyntaxError" and sys.version_info < (3, 12) and _has_f_string(fault.code)
        )
        if (
            newer_syntax
            or fault.exception in CIRCUMSTANCES
            or (fault.loading and fault.kind.startswith("forbidden"))
        ):
            return [Note("circumstance", {"place": fault.place}, look=True)], False
    if built_without and not referee.forfeits:
        return [Note("half_loaded", {"place": failures[0].place, "exception": failures[0].exception})], True
    return [], True


def _has_f_string(code: str) -> bool:
    """Python 3.12, which Colab runs, accepts f-strings that 3.11 does not."""
    return 'f"' in code or "f'" in code


def _remarks(referee: Referee, practice: bool) -> list[Note]:
    notes = []
    kinds = {fault.kind for fault in referee.forfeits if not fault.loading}
    if "stopped" in kinds:
        notes.append(Note("stopped", look=True))
    if any(kind.startswith("forbidden") and kind != "forbidden_input" for kind in kinds) or "junk" in kinds:
        notes.append(Note("forbidden", look=True))
    if referee.halt and referee.halt.loading and referee.halt.kind in ("time", "memory"):
        notes.append(Note("too_heavy", look=True))
    elif referee.left_out and not referee.halt:
        notes.append(Note("left_out", {"place": ", ".join(referee.left_out[:3])}))
    if referee.output.overflowed:
        notes.append(Note("output", {"limit": str(referee.limits.output_kb)}))
    # In the long run only the allowance for each turn counts.
    turn_share = (
        1000 * referee.seconds / max(referee.turns, 1) / (referee.limits.turn_milliseconds or float("inf"))
    )
    share = max(referee.peak_share, referee.seconds / referee.allowance, turn_share * (referee.seconds > 1))
    if practice and share > NEAR_LIMIT and not kinds & {"time", "stopped"}:
        notes.append(Note("slow", {"percent": f"{100 * share:.0f}"}))
    return notes
