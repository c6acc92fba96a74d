"""One worker process, seen from the referee."""

import os
import signal
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import psutil
from pydantic import ValidationError

from grader.engine.arena.launcher import launch
from grader.engine.arena.protocol import LENGTH_BYTES, MOST_REPORT_BYTES, REPORT, frame, read_exactly
from grader.engine.arena.reports import Report
from grader.engine.arena.tape import Tape
from grader.engine.arena.watchdog import Watchdog


class WorkerLostError(Exception):
    """The worker has died or cannot be trusted to answer. The argument is the kind of fault."""


class Output:
    """The start of what an agent printed. The rest is read and dropped, so printing never blocks it."""

    def __init__(self, limit: int) -> None:
        self.limit, self.kept, self.overflowed = limit, b"", False

    def drain(self, descriptor: int) -> None:
        """Reads that descriptor until it is closed."""
        while chunk := os.read(descriptor, 1 << 16):
            room = self.limit - len(self.kept)
            self.kept += chunk[:room]
            self.overflowed |= len(chunk) > room


class Connection:
    """Starts a worker, with its watchdog, and holds the pipes to it."""

    def __init__(self, memory_mb: int, output: Output) -> None:
        (inbox, self.to_worker), (self.from_worker, outbox), (self.printed, printer) = (
            os.pipe() for _ in range(3)
        )
        try:
            self.process = launch(inbox, outbox, printer)
        finally:
            for theirs in (inbox, outbox, printer):
                os.close(theirs)
        self.tape: Tape | None = None
        self.watchdog = Watchdog(self.process.pid, memory_mb)
        self.drain = threading.Thread(target=output.drain, args=(self.printed,), daemon=True)
        self.watchdog.start()
        self.drain.start()

    def send(self, setup: Mapping[str, Any]) -> None:
        """Gives the worker its program and settings, as the first message."""
        unsent = memoryview(frame(setup))
        with suppress(OSError):  # if it has died, the next read says so
            while unsent:
                unsent = unsent[os.write(self.to_worker, unsent) :]

    def signal_use_of_pipes(self) -> None:
        """Has Linux signal the worker whenever anything in it uses or closes one of the pipes.

        It then leaves the tape and asks the referee, so a stray write costs the game in which it was made.
        The signal is SIGURG because that, unlike SIGIO, does not kill an agent that has reset its handlers.
        """
        import fcntl

        for pipe in (self.to_worker, self.from_worker):
            fcntl.fcntl(pipe, fcntl.F_SETOWN, self.process.pid)
            fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)

    def next_report(self, marker: bytes | None = None) -> Report:
        """The worker's next report. `marker` is what was already read of it, in the hope of an action."""
        marker = read_exactly(self.from_worker, len(REPORT)) if marker is None else marker
        if not marker:
            raise self.ended()
        if (
            marker != REPORT
            or (length := int.from_bytes(read_exactly(self.from_worker, LENGTH_BYTES))) > MOST_REPORT_BYTES
        ):
            raise WorkerLostError("junk")
        try:
            return Report.model_validate_json(read_exactly(self.from_worker, length))
        except ValidationError:
            raise WorkerLostError("junk") from None

    def ended(self) -> WorkerLostError:
        """The error that says why the worker has gone."""
        crashed = False
        with suppress(subprocess.TimeoutExpired):
            crashed = not 0 <= self.process.wait(1) <= 255
        return WorkerLostError(self.watchdog.verdict or ("crash" if crashed else "exit"))

    def close(self, let_finish: bool = False) -> None:
        """Kills the worker and frees all that it held. `let_finish` first lets it flush its prints."""
        os.close(self.to_worker)
        if let_finish:  # so that it flushes what it printed
            self.drain.join(0.5)
        with suppress(psutil.Error):
            self.watchdog.process.kill()
        self.watchdog.finished.set()
        self.watchdog.join()
        self.process.wait()
        self.drain.join(1)
        os.close(self.from_worker)
        os.close(self.printed)
        if self.tape:
            self.tape.close()
