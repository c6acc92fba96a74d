"""A job: one agent's whole sequence of games, from its program to its score."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from grader.assignment import GameId, Level
from grader.core.records.ladder import Ladder
from grader.core.records.notes import Note
from grader.core.records.program import Program
from grader.core.records.results import Play
from grader.core.records.submission import Reading
from grader.core.settings import Settings
from grader.engine.arena.notices import Notice
from grader.engine.arena.referee import AgentSetup, Referee
from grader.engine.arena.worker.loading import Manner
from grader.engine.playing.batches import Tally, level_batches
from grader.engine.playing.diagnosis import doubts, forfeits, remarks
from grader.engine.playing.messages import require_readable
from grader.engine.playing.schedule import deal_games, is_precise
from grader.seeds import PRACTICE_SEED, derive, generator

RECORDED_GAMES = 8


@dataclass(frozen=True)
class RunSetup:
    """What is the same for every agent of a run."""

    settings: Settings
    seed: bytes  # the secret, or PRACTICE_SEED
    games: int | None  # a cell, on average; None to play until the margin is met
    sandbox: bool
    ladders: Mapping[str, Ladder]

    @property
    def is_practice(self) -> bool:
        """Whether the games are the public ones."""
        return self.seed == PRACTICE_SEED


@dataclass(frozen=True)
class Job:
    """One program to be played at one level, with the files that it may read."""

    setup: RunSetup
    level: Level
    program: Program
    files: Mapping[str, bytes]


@dataclass(frozen=True)
class Outcome:
    """What came of a job. This is what the cache keeps."""

    play: Play
    notes: tuple[Note, ...]
    record: list[list[int]]  # the actions of every game, in the order of `level_batches`
    output: str  # what it printed, in practice games only
    after_demonstrations: bool = False
    others: dict[Reading, "Outcome"] = field(default_factory=dict)  # the readings that give another grade


@dataclass(frozen=True)
class Probe:
    """What an agent did in a few public games, for comparing two ways to load it."""

    hashes: list[str] | None  # of its actions in each game, then of its state; None if nothing was learnt
    failed: set[int]  # needed statements
    left_out: set[int]  # needed statements that did not end in time

    def plays_like(self, other: "Probe") -> bool:
        """Whether both are known to take the same actions, and to end in the same state."""
        return self.hashes is not None and self.hashes == other.hashes


def play(job: Job, manner: Manner) -> tuple[Outcome, Referee]:
    """Plays until the score is precise enough. The referee knows what was noticed on the way."""
    setup, level = job.setup, job.level
    assignment, ladder = setup.settings.load_assignment(), setup.ladders[level.key]
    tally = Tally(assignment.cells(level), ladder)
    record: list[list[int]] = []

    with Referee(_agent_setup(job, manner)) as referee:
        for batch in level_batches(setup.settings, level, setup.seed, setup.games):
            actions = referee.play(batch.deal, len(batch.games))
            if referee.forfeits and setup.settings.own:  # a student must not pay for the instructor's slip
                require_readable(assignment.observer(level), batch.deal, actions)
            record += actions
            tally.add(batch, actions)
            loss = tally.estimate()
            if not referee.turns or referee.halt or is_precise(setup.settings, level, ladder, loss):
                break

    played = tally.play(loss, referee.turns, forfeits(referee))
    notes = doubts(referee) + remarks(referee)
    output = referee.output.kept.decode(errors="replace") if setup.is_practice else ""
    return Outcome(played, tuple(notes), record, output, manner.demonstrations == "whole"), referee


def probe(job: Job, manner: Manner, rounds: int = 1) -> Probe:
    """Loads the agent in that manner, and shows it the same few public games `rounds` times over."""
    with Referee(_agent_setup(job, manner, rounds)) as referee:
        hashes = referee.probe()
    needed = {number for number, statement in enumerate(job.program.statements) if statement.needed}
    is_unjudged = any(seen.what == Notice.CUT_BEFORE_PLAY for seen in referee.noticed)
    return Probe(
        None if is_unjudged else hashes,
        needed & referee.failed_statements.keys(),
        needed & {*referee.left_out},
    )


def _agent_setup(job: Job, manner: Manner, rounds: int = 0) -> AgentSetup:
    setup, level = job.setup, job.level
    rounds = rounds or int(manner.demonstrations != "skipped")
    return AgentSetup(
        job.program,
        job.files,
        setup.settings.load_assignment().observer(level),
        setup.settings.limits,
        derive(setup.seed, "agent", level.key),
        setup.sandbox,
        setup.is_practice,
        manner,
        _recorded_games(setup.settings, level) * rounds if rounds else (),
    )


@cache
def _recorded_games(settings: Settings, level: Level) -> list[list[bytes]]:
    """What a player that chooses at random is shown, in a few public games."""
    assignment, random = settings.load_assignment(), generator(PRACTICE_SEED, "recorded")
    cells, actions = assignment.cells(level), assignment.observer(level).actions
    games = [GameId(cells[number % len(cells)].name, number) for number in range(RECORDED_GAMES)]
    deal, recorded = deal_games(assignment, level, games, PRACTICE_SEED), list[list[bytes]]()

    def ask(message: bytes) -> int:
        recorded[-1].append(message)
        return int(random.integers(actions))

    for game in range(len(games)):
        recorded.append([])
        deal.play(game, ask)
    return recorded
