"""The unit of work: one agent's whole sequence of games, from its program to its score."""

from collections.abc import Mapping
from dataclasses import dataclass

from grader.arena.referee import Entrant, Referee
from grader.assignment import Level
from grader.grading.diagnosis import doubts, forfeits, remarks
from grader.grading.schedule import is_precise
from grader.grading.stage import Tally, level_stages
from grader.intake.submission import Program
from grader.notes import Note
from grader.scoring.estimate import estimate
from grader.scoring.ladder import Ladder
from grader.scoring.results import Play
from grader.seeds import PRACTICE_SEED, derive
from grader.settings import Settings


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
        forfeits=forfeits(referee),
    )
    notes = doubts(referee) + remarks(referee)
    output = referee.output.kept.decode(errors="replace") if practice else ""
    return Outcome(play, tuple(notes), record, output)
