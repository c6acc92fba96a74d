"""The process that runs one agent. It never holds the secret or a game, and is told one turn at a time."""

import gc
import json
import os
import site
import socket
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from grader.core.actions import as_action
from grader.core.processes import die_with_parent
from grader.core.records.program import Program, Statement
from grader.engine.arena.protocol import LENGTH_BYTES, REPORT, action_tokens, frame, read_exactly
from grader.engine.arena.worker import restrictions, sandbox, seeding
from grader.engine.arena.worker.demonstrations import generator_restarter, state_digest
from grader.engine.arena.worker.loader import Agent
from grader.engine.arena.worker.loading import Loading, Manner
from grader.engine.arena.worker.tape import TapeReader

WARM_UP_ROUNDS = {"brief": 1, "whole": 10}  # of the recorded games, for a demonstration that did not finish


class Worker:
    """The worker's side of the pipes. Making one reads its program and settings from the referee."""

    def __init__(self) -> None:
        # The channel moves off the standard streams, so that print() and input() cannot reach it.
        self.inbox, self.outbox = os.dup(0), os.dup(1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        setup = json.loads(read_exactly(self.inbox, int.from_bytes(read_exactly(self.inbox, LENGTH_BYTES))))
        statements = tuple(Statement(**fields) for fields in setup["program"].pop("statements"))
        self.setup, self.program = setup, Program(**setup["program"], statements=statements)
        self.manner, self.folder = Manner(**setup["manner"]), Path(setup["folder"])
        self.loading = Loading(self.program, self.manner, self.folder, self.report, setup["load_seed"])
        self.recorded = [[bytes.fromhex(message) for message in game] for game in setup["recorded"]]
        self.tape: TapeReader | None = None

    def prepare(self, standard_path: list[str]) -> None:
        """Confines this process. No student's code has run yet."""
        setup, readable_paths = self.setup, self.setup["readable_paths"]
        module, factory = setup["observer"]["factory"].split(":")
        package = module.partition(".")[0]
        if package != "grader":  # an instructor's own, alone in its folder
            sys.path.insert(0, setup["observer_home"])
        self.observe: Callable[[bytes], dict[str, Any]] = getattr(import_module(module), factory)(
            **setup["observer"]["options"]
        )
        seeding.take_over_entropy()
        site.setquit()
        os.chdir((self.folder / self.program.file).parent)
        if setup["sandbox"]:
            if setup["tape"]:
                with suppress(OSError):  # it may not have that many descriptors
                    self.tape = TapeReader(setup["tape"], setup["observer"]["message_size"])
            readable = [*readable_paths["readable"], setup["folder"]]
            slot_size = self.tape.slot_size if self.tape else None
            sandbox.confine(readable, readable_paths["listable"], setup["memory_mb"], __file__, slot_size)
            if self.tape and not self.tape.is_defended():
                self.tape = None
        restrictions.allow_only(readable_paths["packages"], standard_path, package)
        self.loading.install(readable_paths["packages"], readable_paths["readable"])

    def load(self) -> Agent:
        """Runs the program, with its random numbers seeded, and gives the agent."""
        seeding.seed_everything(self.setup["load_seed"])
        info_keys = list(self.observe(self.recorded[0][0])) if self.recorded else []
        agent = self.loading.load(self.setup["demonstration_seconds"], self._warm_up, info_keys)
        seeding.seed_everything(self.setup["play_seed"])
        if self.tape:
            self.tape.watch_pipes()
        return agent

    def serve(self, agent: Agent) -> None:
        """Answers each of the referee's messages with an action or a fault, until the pipe closes."""
        size, actions = self.setup["observer"]["message_size"], self.setup["observer"]["actions"]
        tokens, tape = action_tokens(actions), self.tape
        read, write, inbox, outbox, observe = os.read, os.write, self.inbox, self.outbox, self.observe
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

    def probe(self, agent: Agent) -> None:
        """Reports a hash of what it does in each recorded game, and then of its state."""
        restart_generators, hashes = generator_restarter(), []
        for game in self.recorded:
            restart_generators()
            seeding.seed_everything("probe")
            hashes.append(str(zlib.crc32(repr(self._replay(agent, game)).encode())))
        hashes.append(state_digest(agent, self.loading.sources, str(self.folder)))
        self.report("probed", message=" ".join(hashes))

    def report(self, event: str, **fields: object) -> None:
        """Tells the referee of an event. `Report` lists the fields."""
        if self.tape:
            self.tape.must_ask = True  # even if the agent has silenced the signal that says the same
        os.write(self.outbox, REPORT + frame({"event": event, **fields}))

    def _warm_up(self, agent: Agent) -> None:
        for game in self.recorded * WARM_UP_ROUNDS[self.manner.demonstrations]:
            self._replay(agent, game)

    def _replay(self, agent: Agent, game: list[bytes]) -> list[int]:
        """Its actions, up to any error. They do not change what it is shown next."""
        actions: list[int] = []
        with suppress(BaseException):
            for message in game:
                actions.append(as_action(agent(self.observe(message)), self.setup["observer"]["actions"]))
        return actions


def main(standard_path: list[str]) -> NoReturn:
    """The whole life of a worker. `standard_path` is where the standard library lies."""
    die_with_parent()
    worker = Worker()
    worker.prepare(standard_path)  # if this raises, no "ready" is sent and the grader is at fault
    worker.report("ready", kind="tape" if worker.tape else "")
    try:
        agent = worker.load()
    except NameError as error:
        worker.report("fault", **worker.loading.describe(error))
    else:
        worker.report("loaded")
        if worker.setup["probing"]:
            worker.probe(agent)
        else:
            worker.serve(agent)
    with suppress(Exception):
        sys.stdout.flush()
    os._exit(0)  # without running the student's exit handlers


def fork_on_request(standard_path: list[str]) -> None:
    """Stay blank, and run `main` in a copy for each request. A request brings the copy's standard streams."""
    die_with_parent()
    sandbox.why_unavailable()  # imports the sandbox's libraries
    gc.freeze()  # or each copy's first collection would touch, and so duplicate, every page
    referee = socket.socket(fileno=os.dup(0))
    while streams := socket.recv_fds(referee, 32, 3)[1]:
        if not (pid := os.fork()):
            for standard, stream in enumerate(streams):
                os.dup2(stream, standard)
            os.closerange(referee.detach(), max(streams) + 1)
            main(standard_path)
        for stream in streams:
            os.close(stream)
        referee.send(b"%d" % pid)
        referee.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
