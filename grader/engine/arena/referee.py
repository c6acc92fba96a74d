"""The referee holds the games and plays them against one agent, which runs in a worker process."""

import os
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from grader.assignment import Ask, Deal, Observer
from grader.core.errors import GraderError
from grader.core.records.faults import Fault
from grader.core.records.program import Deed, Program, Role
from grader.core.settings import Limits
from grader.engine.arena.connection import Connection, Output, WorkerLostError
from grader.engine.arena.playback import Playback
from grader.engine.arena.protocol import TOKEN_BYTES, action_tokens
from grader.engine.arena.readable_paths import home_of, readable_paths
from grader.engine.arena.reports import FaultReader, Noticed, Report
from grader.engine.arena.tape import Tape
from grader.engine.arena.worker.loading import Manner
from grader.seeds import derive

START_SECONDS = 60  # for the grader's own part of starting a worker
MOST_NOTICED = 1000
DEMONSTRATIONS_SHARE = 0.5  # of the limit on loading
RESTART_SECONDS = 0.1  # the least that a restart is charged


@dataclass(frozen=True)
class AgentSetup:
    """An agent's program and files, and how it is to be played."""

    program: Program
    files: Mapping[str, bytes]
    observer: Observer
    limits: Limits
    seed: bytes  # of the agent's own randomness
    sandbox: bool
    practice: bool  # the games are public, so what the agent says may be repeated
    manner: Manner
    recorded: Sequence[Sequence[bytes]] = ()  # the messages of some public games, for `probe` and warming up


class _ForfeitError(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Referee:
    """Plays games against one agent. Use it in a `with` block, which leaves no process or file behind."""

    def __init__(self, agent_setup: AgentSetup) -> None:
        self.agent_setup, self.limits, self.program = agent_setup, agent_setup.limits, agent_setup.program
        self.reader = FaultReader(agent_setup.program, agent_setup.practice)
        self.output = Output(self.limits.output_kb << 10)
        self.actions = {
            token: action for action, token in enumerate(action_tokens(agent_setup.observer.actions))
        }
        self.worker: Connection | None = None
        self.forfeits: Counter[Fault] = Counter()
        self.failed_statements: dict[int, Fault] = {}  # in the order in which they failed
        self.left_out: list[int] = []  # statements
        self.noticed: dict[Noticed, None] = {}  # in order
        self.halt: Fault | None = None  # once set, it is the fate of every further game
        self.games = self.turns = 0
        self.peak_share = 0.0  # of the limit on one load or game
        self._probing = False
        self._playback: Playback | None = None  # of the deal in play, if the tape can hold it
        self._charged = 0.0  # to workers that have ended

    def __enter__(self) -> Self:
        self._copy = tempfile.TemporaryDirectory(prefix="agent-", ignore_cleanup_errors=True)
        self.folder = Path(self._copy.name).resolve()
        (self.folder / self.program.file).parent.mkdir(parents=True, exist_ok=True)
        written = {name: text.encode() for name, text in self.program.written.items()}
        files = {s.file: b"" for s in self.program.statements} | dict(self.agent_setup.files) | written
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content)
        return self

    def __exit__(self, error: object, *details: object) -> None:
        self._dismiss(let_finish=error is None)
        self._copy.cleanup()

    @property
    def seconds(self) -> float:
        """The time that the agent has been charged so far."""
        return self._charged + (self.worker.watchdog.charged if self.worker else 0)

    @property
    def allowance(self) -> float:
        """The time that it may have used by now, which grows with each turn."""
        return self.limits.total_seconds + self.turns * self.limits.turn_milliseconds / 1000

    def play(self, deal: Deal, games: int) -> list[list[int]]:
        """Plays the first `games` of a deal. Gives each one's actions, up to any turn that was forfeited."""
        record: list[list[int]] = [[] for _ in range(games)]
        messages = deal.messages() if self.agent_setup.sandbox else None
        self._playback = Playback(messages, games) if messages else None
        for game, actions in enumerate(record):
            try:
                self._play_game(deal, game, actions)
            except _ForfeitError as forfeit:
                self.forfeits[forfeit.fault] += 1
            self.games += 1
            self.turns += len(actions)
        if self.worker:
            self.worker.watchdog.allow(None)
        return record

    def probe(self) -> list[str] | None:
        """Hashes of what the agent does in each recorded game, and of its state after them all.

        None if it does not get that far. The referee can do nothing else afterwards.
        """
        self._probing = True
        with suppress(_ForfeitError, WorkerLostError):
            worker = self._start()
            worker.watchdog.allow(self.limits.game_seconds * len(self.agent_setup.recorded))
            while (report := worker.next_report()).event == "noticed":
                self._note(report)
            return report.message.split() if report.event == "probed" else None
        return None

    def _play_game(self, deal: Deal, game: int, actions: list[int]) -> None:
        if not self.halt and self.seconds > self.allowance:
            self.halt = Fault("stopped")
            self._dismiss()
        if self.halt:
            raise _ForfeitError(self.halt)
        if self._playback and self._playback.is_spoiled(game):
            raise _ForfeitError(Fault("junk"))
        worker = self.worker or self._start()
        try:
            if self._playback and (tape := worker.tape):
                worker.watchdog.allow(self.limits.game_seconds, partial(self._playback.is_past, game, tape))
                self._playback.play(game, actions, worker, tape, partial(self._hear, worker))
            else:
                worker.watchdog.allow(self.limits.game_seconds)
                deal.play(game, self._round_trip(worker, actions))
        except WorkerLostError as lost:
            self._dismiss()
            raise _ForfeitError(Fault(lost.args[0])) from None

    def _round_trip(self, worker: Connection, actions: list[int]) -> Ask:
        write, read, to_worker, from_worker = os.write, os.read, worker.to_worker, worker.from_worker
        action_of, note, size = self.actions.get, actions.append, self.agent_setup.observer.message_size

        def ask(message: bytes) -> int:
            if len(message) != size:  # the agent would be shown nonsense from here on
                raise GraderError(f"the assignment sent a message of {len(message)} bytes, and not {size}")
            try:
                write(to_worker, message)
                token = read(from_worker, TOKEN_BYTES)
            except OSError:
                raise worker.ended() from None
            if (action := action_of(token)) is None:
                action = self._hear(worker, token)
            note(action)
            return action

        return ask

    def _hear(self, worker: Connection, token: bytes) -> int:
        """The action that `token` stands for. If it starts a report instead, a notice may precede one."""
        while token not in self.actions:
            if (report := worker.next_report(token)).event != "noticed":
                fault = self.reader.reported(report)
                if fault.kind == "memory":  # it may still be holding it all
                    self._dismiss()
                raise _ForfeitError(fault)
            self._note(report)
            token = os.read(worker.from_worker, TOKEN_BYTES)
        return self.actions[token]

    def _note(self, report: Report) -> None:
        if not (noticed := self.reader.noticed(report)):
            raise WorkerLostError("junk")
        if len(self.noticed) < MOST_NOTICED:
            self.noticed[noticed] = None

    def _start(self) -> Connection:
        """If loading hangs or kills the worker, it is retried with less of what the agent does not need."""
        while True:
            worker = self._spawn()
            fault, number = self._load(worker)
            if fault is None:
                # The first load has a limit of its own; later ones come out of the total.
                self._charged += RESTART_SECONDS if self.games else -self.seconds
                if worker.tape:
                    worker.signal_use_of_pipes()
                return worker
            self._dismiss()
            if self.games:  # it has loaded before, and may again
                raise _ForfeitError(fault)
            if number is None or not self._leave_out(number, fault):
                self.halt = fault
                raise _ForfeitError(fault)

    def _leave_out(self, fatal: int, fault: Fault) -> bool:
        """Drops the statement that the worker died in, or its whole sort. Returns whether there was any."""
        statements = self.program.statements
        spare = [n for n, s in enumerate(statements) if s.role in (Role.INCIDENTAL, Role.DEMONSTRATION)]
        if fatal in spare:
            dropped = spare if self.left_out else [fatal]
        elif self.agent_setup.manner.demonstrations != "skipped":  # they may have used up the time
            dropped = spare
        elif statements[fatal].deed == Deed.PLAYS:  # the score is then in doubt, but there is one to show
            dropped = [n for n, s in enumerate(statements) if s.needed and s.deed == Deed.PLAYS]
        else:
            dropped = []
        self.left_out += dropped
        self.program = self.program.with_role(dropped, Role.UNUSED)
        if not dropped:
            self.failed_statements[fatal] = fault
        return bool(dropped)

    def _spawn(self) -> Connection:
        agent_setup = self.agent_setup
        setup = {
            "program": vars(self.program)
            | {"statements": list(map(vars, self.program.statements)), "written": {}},
            "manner": vars(agent_setup.manner),
            "recorded": [[message.hex() for message in game] for game in agent_setup.recorded],
            "probing": self._probing,
            "demonstration_seconds": DEMONSTRATIONS_SHARE * self.limits.load_seconds,
            "observer": vars(agent_setup.observer),
            "observer_home": home_of(agent_setup.observer.factory.split(":")[0].partition(".")[0]),
            "folder": str(self.folder),
            "readable_paths": vars(readable_paths(self.limits.packages)),
            "sandbox": agent_setup.sandbox,
            "memory_mb": self.limits.memory_mb,
            "load_seed": derive(agent_setup.seed, "load").hex(),
            "play_seed": derive(agent_setup.seed, "play", self.games).hex(),
        }
        earlier_output = len(self.output.kept)
        worker = self.worker = Connection(self.limits.memory_mb, self.output)
        worker.watchdog.allow(START_SECONDS)
        if self._playback:
            with suppress(OSError):  # a user may have only so many large pipes
                worker.tape = Tape(agent_setup.observer.message_size)
        worker.send(setup | {"tape": worker.tape and worker.tape.paths})
        try:
            ready = worker.next_report()
        except WorkerLostError:
            self._dismiss()
            last_words = self.output.kept[earlier_output:].decode(errors="replace").strip().splitlines()
            raise GraderError(f"a worker could not start: {' '.join(last_words[-1:])}") from None
        if worker.tape and ready.kind != "tape":  # no student's code has run, so this can be believed
            worker.tape.close()
            worker.tape = None
        return worker

    def _load(self, worker: Connection) -> tuple[Fault | None, int | None]:
        """What kept the agent from loading, if anything, and the statement that the worker died in."""
        worker.watchdog.allow(self.limits.load_seconds)
        statements, running = self.program.statements, None
        try:
            while (report := worker.next_report()).event in ("running", "failed", "noticed"):
                if report.event == "noticed":
                    self._note(report)
                    continue
                if not 0 <= report.statement < len(statements):
                    raise WorkerLostError("junk")
                running = report.statement
                if report.event == "failed":
                    self.failed_statements.setdefault(running, self.reader.reported(report, loading=True))
        except WorkerLostError as lost:
            place = "" if running is None else statements[running].place
            return self.reader.at(place, lost.args[0], loading=True), running
        return (None if report.event == "loaded" else self.reader.reported(report, loading=True)), None

    def _dismiss(self, let_finish: bool = False) -> None:
        if worker := self.worker:
            self.worker = None
            worker.close(let_finish)
            self._charged += worker.watchdog.charged
            self.peak_share = max(self.peak_share, worker.watchdog.peak_share)
