"""A job: one agent's whole sequence of games, from its program to its score."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from grader.assignment import GameId, Level
from grader.core.records.ladder import Ladder
from grader.core.records.notes import ONLY_HERE, Kind, Note
from grader.core.records.program import Program
from grader.core.records.results import Play
from grader.core.records.submission import Reading
from grader.core.settings import Settings
from grader.engine.arena.host import Host, LoadSetup
from grader.engine.arena.notices import Notice
from grader.engine.arena.referee import Referee
from grader.engine.arena.run_referee import RunReferee
from grader.engine.arena.worker.loading import Manner
from grader.engine.playing.batches import Tally, level_batches, with_actions
from grader.engine.playing.diagnosis import forfeits, notes_on, noticed, question
from grader.engine.playing.messages import messages_for, require_readable
from grader.engine.playing.schedule import deal_games, is_precise
from grader.seeds import PRACTICE_SEED, derive, generator

FEW_GAMES, EVALUATED_GAMES = 2, 80  # recorded for each level: to leave a trace, and to train an agent
COMPARED_GAMES, COMPARED_RUNS = 24, 4  # between two ways to load a program
MOST_CUT_SHORT = 0.2  # of its games, before an agent counts as failing


@dataclass(frozen=True)
class RunSetup:
    """What is the same for every agent of a run."""

    settings: Settings
    seed: bytes  # the secret, or PRACTICE_SEED
    games: int | None  # a cell, on average; None to play until the margin is met
    sandbox: bool
    ladders: Mapping[str, Ladder]
    on_run: Callable[[int], None] | None = None  # hears how many an agent has had, in the process that plays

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

    @property
    def trains(self) -> bool:
        """Whether each game is a run, with a fresh agent."""
        return self.setup.settings.load_assignment().observer(self.level).trains


@dataclass
class Outcome:
    """What came of a job. This is what the cache keeps."""

    play: Play
    notes: list[Note]
    record: list[list[int]]  # the actions of every game, in the order of `level_batches`
    output: str  # what it printed, in practice games only
    is_failing: bool  # it crashes in many games, or plays no better than a coin
    is_private: bool  # it could leave no trace of the games on this machine
    has_skipped: bool  # an error ended a cell or a script before its last statement
    guesses: list[Note]  # what to ask, if a stand-in's guess turns out to matter
    remembers: bool = False  # it carries one game into the next. Known in practice games only
    others: dict[Reading, "Outcome"] = field(default_factory=dict)  # the readings that give another grade

    def has(self, kind: Kind) -> bool:
        """Whether it has a note of that kind."""
        return any(note.kind == kind for note in self.notes)


Played = list[tuple[Job, Outcome]]


def play(jobs: Sequence[Job], manner: Manner) -> list[Outcome]:
    """Loads the jobs' program once, and plays each of them from there. No two may be of one level."""
    is_practice = jobs[0].setup.is_practice and manner == Manner()
    may_remember = [job for job in jobs if is_practice and not (job.program.stands_alone or job.trains)]
    recorded = EVALUATED_GAMES if manner.other_guesses else FEW_GAMES * bool(may_remember)
    with _host(jobs[0], manner, len(jobs) + len(may_remember), recorded) as host:
        outcomes = [_play(host, job) for job in jobs]
        for job, outcome in zip(jobs, outcomes, strict=True):
            if job in may_remember and not outcome.play.forfeits:
                outcome.remembers = not _begins_alike(host, job, outcome, after_other_games=True)[0]
    return outcomes


def begin_otherwise(played: Played, manner: Manner) -> Played:
    """Those that, loaded in that manner, play their first games otherwise or with something in doubt."""
    if not played:
        return []
    with _host(played[0][0], manner, len(played), FEW_GAMES * manner.other_guesses) as host:
        return [(job, outcome) for job, outcome in played if not all(_begins_alike(host, job, outcome))]


def _begins_alike(
    host: Host, job: Job, outcome: Outcome, after_other_games: bool = False
) -> tuple[bool, bool]:
    """Whether it plays its first games as it did, and whether it does so with nothing in doubt."""
    batch = next(level_batches(job.setup.settings, job.level, job.setup.seed, job.setup.games))
    with _referee(host, job, after_other_games) as referee:
        games = COMPARED_RUNS if job.trains else COMPARED_GAMES
        record = referee.play(batch.deal, min(games, len(batch.games)))
    is_clear = not any(note.kind in (*ONLY_HERE, Kind.FORBIDDEN) for note in notes_on(referee))
    return record == outcome.record[: len(record)], is_clear


def _play(host: Host, job: Job) -> Outcome:
    """Plays until the score is precise enough."""
    setup, level = job.setup, job.level
    assignment, ladder = setup.settings.load_assignment(), setup.ladders[level.key]
    tally = Tally(assignment.cells(level), ladder)
    record: list[list[int]] = []

    with _referee(host, job) as referee:
        for batch in level_batches(setup.settings, level, setup.seed, setup.games):
            actions = referee.play(batch.deal, len(batch.games))
            # A student must not pay for the instructor's slip.
            if referee.forfeits and setup.settings.own and not job.trains:
                require_readable(assignment.observer(level), batch.deal, actions)
            record += actions
            tally.add(batch, actions)
            loss = tally.estimate()
            if not referee.turns or referee.halt or is_precise(setup.settings, level, ladder, loss):
                break

    played = tally.play(loss, referee.turns, forfeits(referee))
    guesses = [
        question(referee, Kind.STAND_IN, seen) for seen in noticed(referee) if seen.what == Notice.GUESS
    ]
    return Outcome(
        played,
        notes_on(referee),
        record,
        output=referee.output.kept.decode(errors="replace") if setup.is_practice else "",
        is_failing=_is_failing(job, played, record),
        is_private=host.is_private,
        has_skipped=len(host.reached) < len(job.program.statements),
        guesses=guesses,
    )


def _is_failing(job: Job, played: Play, record: list[list[int]]) -> bool:
    setup, ladder = job.setup, job.setup.ladders[job.level.key]
    chance, weakest = ladder.rungs[:2]
    beats_chance = ladder.compare(played.loss, played.half_width)[chance.baseline] == "beats"
    if not played.score or (not beats_chance and played.score < (chance.score + weakest.score) / 2):
        return True
    if played.finished >= (1 - MOST_CUT_SHORT) * len(record):
        return False
    if job.trains:
        return True
    batches = with_actions(level_batches(setup.settings, job.level, setup.seed, setup.games), record)
    cut_short = sum(  # a crash on the last turn costs next to nothing
        len(messages_for(batch.deal, game, [*actions, 0])) > len(actions) + 1
        for batch, games in batches
        for game, actions in enumerate(games)
    )
    return cut_short > MOST_CUT_SHORT * len(record) or played.score < setup.settings.scoring.pass_mark


def _host(job: Job, manner: Manner, agents: int, recorded: int) -> Host:
    """Its worker gets `recorded` public games of each level."""
    setup, assignment = job.setup, job.setup.settings.load_assignment()
    levels = assignment.levels()
    load_setup = LoadSetup(
        job.program,
        job.files,
        {level.key: assignment.observer(level) for level in levels},
        setup.settings.limits,
        derive(setup.seed, "program"),
        setup.sandbox,
        setup.is_practice,
        manner,
        [
            (each.key, game)
            for each in levels
            if recorded and not job.trains
            for game in _recorded_games(setup.settings, each, recorded)
        ],
    )
    return Host(load_setup, sys.maxsize if job.trains else agents)


def _referee(host: Host, job: Job, after_other_games: bool = False) -> Referee:
    seed = derive(job.setup.seed, "agent", job.level.key)
    if not job.trains:
        return Referee(host, job.program, job.level.key, seed, after_other_games)
    referee = RunReferee(host, job.program, job.level.key, seed)
    referee.on_game = job.setup.on_run
    return referee


@cache
def _recorded_games(settings: Settings, level: Level, count: int) -> list[list[bytes]]:
    """What a player that chooses at random is shown, in a few public games."""
    assignment, random = settings.load_assignment(), generator(PRACTICE_SEED, "recorded")
    cells, actions = assignment.cells(level), assignment.observer(level).actions
    games = [GameId(cells[number % len(cells)].name, number) for number in range(count)]
    deal = deal_games(assignment, level, games, PRACTICE_SEED)
    at_random = iter(lambda: int(random.integers(actions)), None)
    return [messages_for(deal, game, at_random) for game in range(count)]
