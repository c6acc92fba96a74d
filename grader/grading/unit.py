"""The unit of work: one agent's whole sequence of games, from its program to its score."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from grader.arena.loading import Manner
from grader.arena.referee import Entrant, Referee
from grader.assignment import GameId, Level
from grader.grading.diagnosis import doubts, forfeits, remarks
from grader.grading.schedule import deal_games, is_precise
from grader.grading.stage import Tally, level_stages
from grader.intake.submission import Program, Reading
from grader.notes import Note
from grader.scoring.estimate import estimate
from grader.scoring.ladder import Ladder
from grader.scoring.results import Play
from grader.seeds import PRACTICE_SEED, derive, generator
from grader.settings import Settings

RECORDED_GAMES = 8


@dataclass(frozen=True)
class Terms:
    """What is the same for every agent of a run."""

    settings: Settings
    seed: bytes  # the secret, or PRACTICE_SEED
    games: int | None  # a cell, on average; None to play until the margin is met
    sandbox: bool
    ladders: Mapping[str, Ladder]

    @property
    def is_practice(self) -> bool:
        return self.seed == PRACTICE_SEED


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
    after_demonstrations: bool = False
    others: dict[Reading, "Outcome"] = field(default_factory=dict)  # the readings that give another grade


def play(unit: Unit, manner: Manner) -> tuple[Outcome, Referee]:
    """Plays until the score is precise enough. The referee knows what was noticed on the way."""
    terms, level = unit.terms, unit.level
    homework, ladder = terms.settings.homework(), terms.ladders[level.key]
    cells = homework.cells(level)
    tally = Tally([cell.name for cell in cells], ladder)
    record: list[list[int]] = []

    with Referee(_entrant(unit, manner)) as referee:
        for stage in level_stages(terms.settings, level, terms.seed, terms.games):
            actions = referee.play(stage.deal, len(stage.games))
            record += actions
            tally.add(stage, actions)
            loss = estimate(tally.sample(), cells)
            if not referee.turns or referee.halt or is_precise(terms.settings, level, ladder, loss):
                break

    played = Play(
        score=ladder.score(loss.loss) if referee.turns else 0.0,
        margin=ladder.margin(loss.loss, loss.half_width) if referee.turns else 0.0,
        loss=loss.loss,
        half_width=loss.half_width,
        cell_losses=loss.cells,
        cells=tally.figures(),
        games=tally.counts(),
        turns=referee.turns,
        forfeits=forfeits(referee),
    )
    notes = doubts(referee) + remarks(referee)
    output = referee.output.kept.decode(errors="replace") if terms.is_practice else ""
    return Outcome(played, tuple(notes), record, output, manner.demonstrations == "whole"), referee


def probe(unit: Unit, manner: Manner, rounds: int = 1) -> list[str]:
    """Hashes of the agent's actions in a few public games and of its state, then where its loading failed."""
    with Referee(_entrant(unit, manner, rounds)) as referee:
        hashes = referee.probe() or ["none"]
    statements = unit.program.statements
    return hashes + [statements[n].place for n in referee.failed_statements if statements[n].needed]


def _entrant(unit: Unit, manner: Manner, rounds: int = 0) -> Entrant:
    terms, level = unit.terms, unit.level
    rounds = rounds or int(manner.demonstrations != "skipped")
    return Entrant(
        unit.program,
        unit.files,
        terms.settings.homework().observer(level),
        terms.settings.limits,
        derive(terms.seed, "agent", level.key),
        terms.sandbox,
        terms.is_practice,
        manner,
        _recorded_games(terms.settings, level) * rounds if rounds else (),
    )


@cache
def _recorded_games(settings: Settings, level: Level) -> list[list[bytes]]:
    """What a player that chooses at random is shown, in a few public games."""
    homework, random = settings.homework(), generator(PRACTICE_SEED, "recorded")
    cells, actions = homework.cells(level), homework.observer(level).actions
    games = [GameId(cells[number % len(cells)].name, number) for number in range(RECORDED_GAMES)]
    deal, recorded = deal_games(homework, level, games, PRACTICE_SEED), list[list[bytes]]()

    def ask(message: bytes) -> int:
        recorded[-1].append(message)
        return int(random.integers(actions))

    for game in range(len(games)):
        recorded.append([])
        deal.play(game, ask)
    return recorded
