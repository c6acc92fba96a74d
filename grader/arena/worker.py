"""The process that runs one agent. It never holds the secret or a game, and is told one turn at a time."""

import builtins
import gc
import json
import os
import site
import socket
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from grader.arena import restrictions, sandbox, seeding
from grader.arena.actions import BadActionError, as_action
from grader.arena.loader import load_agent
from grader.arena.protocol import LENGTH_BYTES, REPORT, action_tokens, frame, read_exactly
from grader.arena.stand_ins import install_stand_ins
from grader.intake.submission import Program, Statement

MOST_TEXT = 300


class Worker:
    def __init__(self) -> None:
        # The channel moves off the standard streams, so that print() and input() cannot reach it.
        self.inbox, self.outbox = os.dup(0), os.dup(1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.setup = json.loads(
            read_exactly(self.inbox, int.from_bytes(read_exactly(self.inbox, LENGTH_BYTES)))
        )
        statements = tuple(Statement(**fields) for fields in self.setup["program"].pop("statements"))
        self.program = Program(**self.setup["program"], statements=statements)
        self.sources = {statement.source for statement in statements}

    def prepare(self, standard_path: list[str]) -> Callable[[bytes], dict[str, Any]]:
        setup = self.setup
        module, factory = setup["observer"]["factory"].split(":")
        observe: Callable[[bytes], dict[str, Any]] = getattr(import_module(module), factory)(
            **setup["observer"]["options"]
        )
        seeding.take_over_entropy()
        site.setquit()
        os.chdir(Path(setup["folder"], self.program.file).parent)
        if setup["sandbox"]:
            grants = setup["grants"]
            sandbox.confine(
                [*grants["readable"], setup["folder"]], grants["listable"], setup["memory_mb"], __file__
            )
        restrictions.allow_only(setup["grants"]["packages"], standard_path)
        install_stand_ins(really_there=setup["grants"]["packages"])
        restrictions.forbid_side_effects(on_attempt=lambda: self.report("attempt"))
        return observe

    def load(self) -> Callable[[dict[str, Any]], object]:
        seeding.seed_everything(self.setup["load_seed"])
        self.loading = True
        agent = load_agent(self.program, Path(self.setup["folder"]), self.guard)
        self.loading = False
        seeding.seed_everything(self.setup["play_seed"])
        return agent

    @contextmanager
    def guard(self, number: int, statement: Statement) -> Iterator[None]:
        if not self.loading:  # a helper module, imported in the middle of a game
            with suppress(*() if statement.needed else (Exception,)):
                yield
            return
        self.report("running", statement=number)
        seeding.seed_new_generators(f"{self.setup['load_seed']}/{statement.stream}")
        try:
            yield
        except BaseException as error:
            self.report("failed", statement=number, **self.describe(error))

    def serve(
        self, agent: Callable[[dict[str, Any]], object], observe: Callable[[bytes], dict[str, Any]]
    ) -> None:
        size, actions = self.setup["observer"]["message_size"], self.setup["observer"]["actions"]
        tokens = dict[object, bytes](enumerate(action_tokens(actions)))
        read, write, inbox, outbox = os.read, os.write, self.inbox, self.outbox
        while message := read(inbox, size):
            if len(message) < size:  # a long one can come in parts
                message += read_exactly(inbox, size - len(message))
            try:
                action = agent(observe(message))
                token = tokens.get(action) if type(action) is int else None
                write(outbox, token or tokens[as_action(action, actions)])
            except BaseException as error:
                self.report("fault", **self.describe(error))

    def describe(self, error: BaseException) -> dict[str, Any]:
        places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno or 0))
        own = [f"{source}:{line}" for source, line in places if source in self.sources]
        try:
            message = error.msg if isinstance(error, SyntaxError) else str(error)
        except Exception:
            message = ""
        special: dict[type, str] = {
            BadActionError: "bad_action",
            restrictions.ForbiddenError: f"forbidden_{message}",
        }
        return {
            "kind": special.get(type(error), "exception"),
            "exception": next(
                c.__name__ for c in type(error).__mro__ if getattr(builtins, c.__name__, None) is c
            ),
            "place": own[-1][-MOST_TEXT:] if own else "",
            "message": str(message)[:MOST_TEXT],
        }

    def report(self, event: str, **fields: object) -> None:
        os.write(self.outbox, REPORT + frame({"event": event, **fields}))


def main(standard_path: list[str]) -> NoReturn:
    sandbox.die_with_parent()
    worker = Worker()
    observe = worker.prepare(standard_path)  # if this raises, no "ready" is sent and the grader is at fault
    worker.report("ready")
    try:
        agent = worker.load()
    except NameError as error:
        worker.report("fault", **worker.describe(error))
    else:
        worker.report("loaded")
        worker.serve(agent, observe)
    with suppress(Exception):
        sys.stdout.flush()
    os._exit(0)  # without running the student's exit handlers


def fork_on_request(standard_path: list[str]) -> None:
    """Stay blank, and run `main` in a copy for each request. A request brings the copy's standard streams."""
    sandbox.die_with_parent()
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
