"""Reads submissions in another process, so that no file can stall the class or fill the memory."""

import multiprocessing
import signal
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Self, TypeVar

import psutil

from grader.core.processes import die_with_parent
from grader.core.records.notes import Kind, Note

MOST_SECONDS = 10  # of CPU, for one step with one submission
MOST_MEGABYTES = 1024  # beyond what the process holds already
TICK = 0.02  # seconds between measurements

Result = TypeVar("Result")


class TooCostlyError(Exception):
    """A call took too much time or memory. The message is the limit that it passed."""

    def as_note(self, kind: Kind = Kind.TOO_COSTLY) -> Note:
        """A note of this kind that names the limit."""
        return Note(kind, {"limit": str(self)})


class Uncapped:
    """Calls functions in this process, with no limits: for a student's own work on their own machine."""

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Return `function(*arguments)`."""
        return function(*arguments)


class Capped(Uncapped):
    """Calls functions in a helper process, with limits on time and memory. Use it in a `with` block.

    The process starts with the first call, and again after it is killed.
    """

    def __init__(self) -> None:
        self._helper: tuple[multiprocessing.process.BaseProcess, Connection] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._stop()

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Gives what `function` gives, raises what it raises, or raises TooCostlyError."""
        process, connection = self._helper or self._start()
        watched = psutil.Process(process.pid)
        try:
            before = usage(watched)
            connection.send((function, arguments))
            while not connection.poll(TICK):
                check_usage(watched, before)
            result: Result
            result, error = connection.recv()
        except (EOFError, OSError, psutil.Error):  # a parser has overflowed its stack, say
            self._stop()
            raise TooCostlyError("the memory that Python allows") from None
        except BaseException:
            self._stop()
            raise
        if error:
            raise error
        return result

    def _start(self) -> tuple[multiprocessing.process.BaseProcess, Connection]:
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        ours, theirs = context.Pipe()
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        process = context.Process(target=_serve, args=(theirs, self._scratch.name), daemon=True)
        process.start()
        theirs.close()
        self._helper = process, ours
        return self._helper

    def _stop(self) -> None:
        if self._helper:
            process, connection = self._helper
            self._helper = None
            process.kill()
            process.join()
            connection.close()
            self._scratch.cleanup()


def usage(process: psutil.Process) -> tuple[float, int]:
    """The seconds of CPU that a process has taken, and the bytes that it holds."""
    return sum(process.cpu_times()[:2]), process.memory_info().rss


def check_usage(process: psutil.Process, before: tuple[float, int]) -> None:
    """Raise TooCostlyError if the process has passed a limit since its `usage` was `before`."""
    seconds, memory = usage(process)
    if seconds - before[0] > MOST_SECONDS:
        raise TooCostlyError(f"{MOST_SECONDS} s")
    if memory - before[1] > MOST_MEGABYTES << 20:
        raise TooCostlyError(f"{MOST_MEGABYTES} MB")


def _serve(connection: Connection, scratch: str) -> None:
    tempfile.tempdir = scratch  # this process is killed, so it cannot remove its temporary files
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process decides
    die_with_parent()
    with suppress(EOFError):
        while True:
            function, arguments = connection.recv()
            try:
                connection.send((function(*arguments), None))
            except Exception as error:
                connection.send((None, error))
