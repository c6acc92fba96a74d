"""The process that runs a student's code. It never holds the secret or a game."""

import gc
import json
import os
import signal
import site
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from grader.core.actions import as_action
from grader.core.processes import die_with_parent
from grader.core.records.program import Program, Statement
from grader.engine.arena.protocol import LENGTH_BYTES, REPORT, action_tokens, frame, read_exactly
from grader.engine.arena.worker import restrictions, sandbox, seeding
from grader.engine.arena.worker.loader import Agent
from grader.engine.arena.worker.loading import Loading, Manner
from grader.engine.arena.worker.tape import TapeReader


class Worker:
    """The worker's side of the pipes. Making one reads its program and settings from the referee."""

    def __init__(self) -> None:
        # The channel moves off the standard streams, so that print() and input() cannot reach it.
        self.inbox, self.outbox, self.printer = os.dup(0), os.dup(1), os.dup(2)
        os.dup2(os.open(os.devnull, os.O_RDWR), 0)
        os.dup2(2, 1)
        self.setup = setup = self.receive()
        statements = tuple(Statement(**fields) for fields in setup["program"].pop("statements"))
        self.program, self.folder = Program(**setup["program"], statements=statements), Path(setup["folder"])
        self.loading = Loading(self.program, Manner(**setup["manner"]), self.folder, self.report)
        self.observers: dict[str, Callable[..., Any]] = {}  # by level
        self.tape: TapeReader | None = None

    def prepare(self, standard_path: list[str]) -> None:
        """Confines this process, and reports that it is ready. No student's code has run yet."""
        setup, readable_paths, is_private = self.setup, self.setup["readable_paths"], False
        sys.path += readable_paths["packages"].values()  # an observer may need one
        for level, observer in setup["observers"].items():
            module, factory = observer["factory"].split(":")
            if (package := module.partition(".")[0]) != "grader":  # an instructor's own, alone in its folder
                sys.path.insert(0, observer["home"])
            self.observers[level] = getattr(import_module(module), factory)(**observer["options"])
        seeding.take_over_entropy()
        site.setquit()
        site.sethelper()
        os.chdir((self.folder / self.program.file).parent)
        if setup["sandbox"]:
            if setup["tape"]:
                with suppress(OSError):  # it may not have that many descriptors
                    self.tape = TapeReader(**setup["tape"])
            readable = [*readable_paths["readable"], setup["folder"]]
            slot_size = self.tape.slot_size if self.tape else None
            is_private = sandbox.confine(
                readable, readable_paths["listable"], setup["memory_mb"], __file__, slot_size, setup["copies"]
            )
            if self.tape and not self.tape.is_defended():
                self.tape = None
        restrictions.allow_only(readable_paths["packages"], standard_path, package)
        self.loading.watch(readable_paths["readable"], observer["trains"])
        self.report("ready", message="tape " * bool(self.tape) + "private" * is_private)

    def load(self) -> dict[str, Any]:
        """Runs the program, with its random numbers seeded and its prints dropped. Gives its global names."""
        seeding.seed_everything(self.setup["seed"])
        signal.signal(signal.SIGINT, self.loading.interrupt)
        _print_to(0)
        names = self.loading.load(self.setup["readable_paths"]["packages"], self.replay)
        _print_to(self.printer)
        self.report("loaded")
        return names

    def next_order(self) -> Any:
        """The order that this process is to carry out. Until then, it has a copy of itself do each."""
        gc.freeze()  # or each copy's first collection would touch, and so duplicate, every page
        positions = dict(_file_positions())  # a copy shares them
        while (order := self.receive())["in_a_copy"]:
            if not (copy := os.fork()):
                die_with_parent()  # the referee waits for this call, and learns from it who the copy is
                signal.signal(signal.SIGTERM, lambda *_: _end())
                break
            self.report("ended", kind="crash" if os.WIFSIGNALED(os.waitpid(copy, 0)[1]) else "exit")
            for descriptor, position in positions.items():
                os.lseek(descriptor, position, os.SEEK_SET)
        return order

    def serve(self, agent: Agent, level: str) -> None:
        """Answers each of the referee's messages with an action or a fault, until the pipe closes."""
        size, actions = (self.setup["observers"][level][key] for key in ("message_size", "actions"))
        tokens, tape, observe = action_tokens(actions), self.tape, self.observers[level]
        read, write, inbox, outbox = os.read, os.write, self.inbox, self.outbox
        if tape:
            tape.watch_pipes()
        self.report("playing")
        while message := read(inbox, size):
            if len(message) < size:  # a long one can come in parts
                message += read_exactly(inbox, size - len(message))
            if tape:
                tape.must_ask = False
            try:
                while message:
                    action: Any = agent(observe(message))
                    if type(action) is not int or not 0 <= action < actions:
                        action = as_action(action, actions)
                    message = tape.answer(action) if tape else b""
                write(outbox, tokens[action])
            except BaseException as error:
                self.report("fault", **self.loading.describe(error))

    def train(self, agent: Agent, level: str) -> None:
        """Plays one run, in which this side asks. The referee ends the process in place of a last reply."""
        tokens = action_tokens(self.setup["observers"][level]["actions"])
        read, write, inbox, outbox = os.read, os.write, self.inbox, self.outbox
        self.report("playing")
        run = self.receive()
        size = run["reply_size"]

        def exchange(request: int, action: bytes) -> bytes:
            write(outbox, tokens[request] + action)
            if len(reply := read(inbox, size)) == size:
                return reply
            return reply + read_exactly(inbox, size - len(reply)) if reply else _end()

        try:
            self.observers[level](agent, run["opening"].encode(), exchange)
        except BaseException as error:
            self.report("fault", **self.loading.describe(error))
        read(inbox, 1)

    def receive(self) -> Any:
        """What the referee sends next, other than a turn."""
        return json.loads(read_exactly(self.inbox, int.from_bytes(read_exactly(self.inbox, LENGTH_BYTES))))

    def report(self, event: str, **fields: object) -> None:
        """Tells the referee of an event. `Report` lists the fields."""
        if self.tape:
            self.tape.must_ask = True  # even if the agent has silenced the signal that says the same
        os.write(self.outbox, REPORT + frame({"event": event, **fields}))

    def replay(self, agent: Agent) -> None:
        """Shows it the recorded games, whatever it does in them. No random generator moves on."""
        restart_generators = seeding.generator_restarter()
        for level, game in self.setup["recorded"]:
            with suppress(Exception):
                for message in game:
                    agent(self.observers[level](bytes.fromhex(message)))
        restart_generators()


def main(standard_path: list[str]) -> NoReturn:
    """The whole life of a worker. `standard_path` is where the standard library lies."""
    die_with_parent()
    worker = Worker()
    worker.prepare(standard_path)  # if this raises, no "ready" is sent and the grader is at fault
    names = worker.load()
    order = worker.next_order()
    if (function := order["function"]) not in names:
        worker.report("fault", **worker.loading.describe(NameError(f"name {function!r} is not defined")))
        _end()
    if order["after_other_games"]:
        worker.replay(names[function])
    seeding.seed_everything(order["seed"], order["shared_seed"])
    play = worker.train if worker.setup["observers"][order["level"]]["trains"] else worker.serve
    play(names[function], order["level"])
    _end()


def _file_positions() -> Iterator[tuple[int, int]]:
    for descriptor in range(sandbox.TAPE):
        with suppress(OSError):  # it is closed, or a pipe
            yield descriptor, os.lseek(descriptor, 0, os.SEEK_CUR)


def _print_to(descriptor: int) -> None:
    """Flushes what was printed, and sends the rest to that descriptor. Number 0 is the null device."""
    with suppress(Exception):  # the student's code may have closed any of them
        sys.stdout.flush()
        os.dup2(descriptor, 1)
        os.dup2(descriptor, 2)


def _end() -> NoReturn:
    _print_to(0)
    os._exit(0)  # without running the student's exit handlers
