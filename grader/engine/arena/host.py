"""The host has a program loaded in a worker, and starts each of its agents from what that left."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from grader.assignment import Observer
from grader.core.errors import GraderError
from grader.core.records.faults import Fault
from grader.core.records.program import Program
from grader.core.settings import Limits
from grader.engine.arena.connection import Connection, Output
from grader.engine.arena.launcher import can_hand_over
from grader.engine.arena.notices import Notice
from grader.engine.arena.readable_paths import home_of, readable_paths
from grader.engine.arena.reports import FaultReader, Noticed, WorkerLostError
from grader.engine.arena.tape import Tape
from grader.engine.arena.worker.loading import Manner

START_SECONDS = 60  # for the grader's own part of starting a worker
LATE_SHARE, LEAST_LATE_SECONDS = 1 / 60, 0.5  # what each statement still gets once the limit is spent
MOST_LEFT_OUT = 3  # statements that killed the worker


@dataclass(frozen=True)
class LoadSetup:
    """A program and its files, and how it is to be loaded."""

    program: Program  # any of those that share these statements
    files: Mapping[str, bytes]
    observers: Mapping[str, Observer]  # by level
    limits: Limits
    seed: bytes  # of the program's own randomness
    sandbox: bool
    practice: bool  # the games are public, so what the agent says may be repeated
    manner: Manner = field(default_factory=Manner)
    recorded: Sequence[tuple[str, Sequence[bytes]]] = ()  # some public games: each one's level and messages


@dataclass(frozen=True)
class Order:
    """What a loaded worker is to do next."""

    function: str
    level: str
    seed: str
    shared_seed: str  # of the generators that loading made without one
    after_other_games: bool  # it is first shown the recorded ones


class ForfeitError(Exception):
    """A game cannot go on."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Host:
    """Use it in a `with` block, which leaves no process or file behind.

    `agents` is how many will be started. All but the last play in a copy of the worker, so that none sees
    what another did. Where a worker cannot be copied, each gets a load of its own, to the same effect.
    """

    def __init__(self, setup: LoadSetup, agents: int = 1) -> None:
        self.setup, self.agents_left = setup, agents
        self.reader = FaultReader(setup.program, setup.practice)
        self.worker: Connection | None = None
        self.failures: dict[int, Fault] = {}  # by statement, in the order in which they failed
        self.noticed: dict[Noticed, None] = {}  # while loading, in order
        self.reached: set[int] = set()  # the statements that were run
        self.load_seconds = 0.0  # that the last load took
        self.is_private = False  # the worker's view of the files, in which it can leave no trace
        self._can_copy = setup.sandbox and can_hand_over()
        self._left_out: list[int] = []
        self._halt: Fault | None = None  # why it cannot be loaded at all

    def __enter__(self) -> Self:
        self._copy = tempfile.TemporaryDirectory(prefix="agent-", ignore_cleanup_errors=True)
        self.folder, program = Path(self._copy.name).resolve(), self.setup.program
        (self.folder / program.file).parent.mkdir(parents=True, exist_ok=True)
        written = {name: text.encode() for name, text in program.written.items()}
        files = {s.file: b"" for s in program.statements} | dict(self.setup.files) | written
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content)
        return self

    def __exit__(self, *error: object) -> None:
        self.dismiss()
        self._copy.cleanup()

    def start(self, order: Order, output: Output, on_tape: bool) -> Connection:
        """A worker that has been given the order. Raises ForfeitError if the program cannot be loaded."""
        worker = self.worker or self._loaded(self.setup.observers[order.level], on_tape)
        in_a_copy = bool(worker.copier) and self.agents_left > 1
        worker.output = output
        worker.watchdog.allow(self.setup.limits.load_seconds)
        worker.send(vars(order) | {"in_a_copy": in_a_copy})
        if in_a_copy and not worker.follow_copy():
            self.dismiss()
            self._can_copy = False
            return self.start(order, output, on_tape)
        return worker

    def finish(self) -> None:
        """Ends the agent that was started last, once it has flushed what it printed."""
        self.agents_left -= 1
        if self.worker and not self.worker.end_copy():
            self.dismiss(let_finish=True)

    def dismiss(self, let_finish: bool = False) -> None:
        """Kills the worker. The next `start` loads the program again."""
        if worker := self.worker:
            self.worker = None
            worker.close(let_finish)

    def _loaded(self, observer: Observer, on_tape: bool) -> Connection:
        """If a statement kills the worker, the program is loaded again without it."""
        while not self._halt:
            worker = self._spawn(observer, on_tape)
            if not (lost := self._load(worker)):
                return worker
            self.dismiss()
            number, fault = lost
            what = Notice.TOO_HEAVY if fault.kind in ("time", "memory") else Notice.CIRCUMSTANCE
            self.noticed[Noticed(what, fault.place, "")] = None
            self.failures.setdefault(number, fault)
            if len(self._left_out) == MOST_LEFT_OUT:
                self._halt = fault
            self._left_out.append(number)
        raise ForfeitError(self._halt)

    def _spawn(self, observer: Observer, on_tape: bool) -> Connection:
        setup, copies = self.setup, self._can_copy and self.agents_left > 1
        worker = self.worker = Connection(setup.limits.memory_mb, copies)
        worker.watchdog.allow(START_SECONDS)
        if on_tape:
            with suppress(OSError):  # a user may have only so many large pipes
                worker.tape = Tape(observer.message_size)
        statements = list(map(vars, setup.program.statements))
        for number in self._left_out:
            statements[number] = statements[number] | {"text": "pass"}
        worker.send(
            {
                "program": vars(setup.program) | {"statements": statements, "written": {}},
                "manner": vars(setup.manner) | ({"goes_on": True} if self._left_out else {}),
                "recorded": [(level, [each.hex() for each in game]) for level, game in setup.recorded],
                "observers": {
                    level: vars(each) | {"home": home_of(each.factory.split(":")[0].partition(".")[0])}
                    for level, each in setup.observers.items()
                },
                "folder": str(self.folder),
                "readable_paths": vars(readable_paths(setup.limits.packages)),
                "sandbox": setup.sandbox,
                "copies": copies,
                "memory_mb": setup.limits.memory_mb,
                "seed": setup.seed.hex(),
                "tape": worker.tape and {"paths": worker.tape.paths, "message_size": observer.message_size},
            }
        )
        try:
            has = worker.next_report().message.split()  # no student's code has run, so this can be believed
        except WorkerLostError:
            self.dismiss()
            last_words = worker.output.kept.decode(errors="replace").strip().splitlines()
            raise GraderError(f"a worker could not start: {' '.join(last_words[-1:])}") from None
        if worker.tape and "tape" not in has:
            worker.tape.close()
            worker.tape = None
        worker.take_copier()
        self.is_private = "private" in has
        return worker

    def _load(self, worker: Connection) -> tuple[int, Fault] | None:
        """The statement that the worker was lost in, and how. None if it loaded the program."""
        statements, watchdog, running = self.setup.program.statements, worker.watchdog, 0
        limit, start = self.setup.limits.load_seconds, watchdog.charged
        late = max(LATE_SHARE * limit, LEAST_LATE_SECONDS)
        try:
            while (report := worker.next_report()).event != "loaded":
                self.load_seconds = watchdog.charged - start
                if self.load_seconds > 2 * limit + 10 * late:
                    raise WorkerLostError("time")
                if report.event == "noticed":
                    self.reader.note(report, self.noticed)
                elif not 0 <= report.statement < len(statements):
                    raise WorkerLostError("junk")
                elif report.event == "failed":
                    self.failures.setdefault(report.statement, self.reader.reported(report, loading=True))
                else:
                    self.reached.add(running := report.statement)
                    watchdog.allow(max(limit - self.load_seconds, late), grace=late)
        except WorkerLostError as lost:
            return running, self.reader.at(statements[running].place, lost.args[0], loading=True)
        self.load_seconds = watchdog.charged - start
        return None
