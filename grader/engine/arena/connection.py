"""One worker process, seen from the referee."""

import os
import signal
import socket
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import psutil
from pydantic import ValidationError

from grader.engine.arena.copies import Copier
from grader.engine.arena.launcher import launch
from grader.engine.arena.protocol import LENGTH_BYTES, MOST_REPORT_BYTES, REPORT, frame, read_exactly
from grader.engine.arena.reports import Report, WorkerLostError
from grader.engine.arena.tape import Tape
from grader.engine.arena.watchdog import Watchdog

FINISH_SECONDS = 0.5  # for an agent to flush what it printed
LAST_WORDS = 1 << 16  # bytes, of a worker that cannot start
END_OF_OUTPUT = b"\0\xff\0\xfe"


class Output:
    """The start of what an agent printed. The rest is read and dropped, so printing never blocks it."""

    def __init__(self, limit: int) -> None:
        self.limit, self.kept, self.overflowed = limit, b"", False

    def add(self, chunk: bytes) -> None:
        """Keeps as much of it as there is room for."""
        room = self.limit - len(self.kept)
        self.kept += chunk[:room]
        self.overflowed |= len(chunk) > room


class Connection:
    """Starts a worker, with its watchdog, and holds the pipes to it. With `copies`, it may be copied."""

    def __init__(self, memory_mb: int, copies: bool) -> None:
        (inbox, self.to_worker), (self.from_worker, outbox), (self.printed, self._printer) = (
            os.pipe() for _ in range(3)
        )
        self._handover = socket.socketpair() if copies else ()
        try:
            self.process = launch(inbox, outbox, self._printer, *(end.fileno() for end in self._handover[1:]))
        finally:
            os.close(inbox)
            os.close(outbox)
        self.read_ahead = b""  # what was taken from the pipe too soon, and comes first
        self.tape: Tape | None = None
        self.copier: Copier | None = None
        self.output, self._is_drained = Output(LAST_WORDS), threading.Event()
        self.watchdog = Watchdog(self.process.pid, memory_mb)
        self.drain = threading.Thread(target=self._drain, daemon=True)
        self.watchdog.start()
        self.drain.start()

    def take_copier(self) -> None:
        """Call this once the worker is ready."""
        self.copier = Copier.handed_over(self._handover[0]) if self._handover else None

    def follow_copy(self) -> bool:
        """Lets the worker make the copy that it was ordered to. Returns whether it did."""
        copy = self.copier.allow_one(self.process.pid, self.from_worker) if self.copier else None
        return copy is not None and self.watchdog.follow(copy)

    def end_copy(self) -> bool:
        """Ends the copy, if there is one. Returns whether the worker can then take another order."""
        if not (copy := self.watchdog.copy):
            return False
        self.watchdog.allow(FINISH_SECONDS)
        with suppress(psutil.Error):
            copy.terminate()
        with suppress(WorkerLostError):
            if self._read_report(self.read(len(REPORT))).event == "ended":
                self.watchdog.allow(None)
                self._is_drained.clear()
                os.write(self._printer, END_OF_OUTPUT)
                if self._is_drained.wait(FINISH_SECONDS) and not copy.is_running():
                    self.watchdog.copy = None
                    return not self.watchdog.verdict
        return False

    def send(self, setup: Mapping[str, Any]) -> None:
        """Gives the worker its program and settings, or an order."""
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
            fcntl.fcntl(pipe, fcntl.F_SETOWN, (self.watchdog.copy or self.process).pid)
            fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)

    def read(self, count: int) -> bytes:
        """The next `count` bytes that the worker has sent, or fewer if it has gone."""
        early, self.read_ahead = self.read_ahead[:count], self.read_ahead[count:]
        return early + read_exactly(self.from_worker, count - len(early))

    def next_report(self, marker: bytes | None = None) -> Report:
        """The worker's next report. `marker` is what was already read of it, in the hope of an action."""
        report = self._read_report(self.read(len(REPORT)) if marker is None else marker)
        if report.event == "ended":  # its copy has
            raise WorkerLostError(self.watchdog.verdict or ("crash" if report.kind == "crash" else "exit"))
        return report

    def ended(self) -> WorkerLostError:
        """The error that says why the worker has gone."""
        crashed = False
        with suppress(subprocess.TimeoutExpired):
            crashed = not 0 <= self.process.wait(1) <= 255
        return WorkerLostError(self.watchdog.verdict or ("crash" if crashed else "exit"))

    def close(self, let_finish: bool = False) -> None:
        """Kills the worker and frees all that it held. `let_finish` first lets it flush its prints."""
        os.close(self.to_worker)
        os.close(self._printer)
        if let_finish:
            self.drain.join(FINISH_SECONDS)
        self.watchdog.kill()
        self.watchdog.finished.set()
        self.watchdog.join()
        self.process.wait()
        self.drain.join(1)
        os.close(self.from_worker)
        os.close(self.printed)
        for held in (self.tape, self.copier, *self._handover):
            if held:
                held.close()

    def _read_report(self, marker: bytes) -> Report:
        if not marker:
            raise self.ended()
        if marker != REPORT or (length := int.from_bytes(self.read(LENGTH_BYTES))) > MOST_REPORT_BYTES:
            raise WorkerLostError("junk")
        try:
            return Report.model_validate_json(self.read(length))
        except ValidationError:
            raise WorkerLostError("junk") from None

    def _drain(self) -> None:
        while chunk := os.read(self.printed, 1 << 16):
            self.output.add(chunk.removesuffix(END_OF_OUTPUT))
            if chunk.endswith(END_OF_OUTPUT):
                self._is_drained.set()
