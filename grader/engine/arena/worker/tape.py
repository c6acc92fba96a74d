"""The worker's end of the tape. Nothing here is trusted: the rules in sandbox.py are the defence."""

import io
import mmap
import os
import signal
from collections.abc import Callable
from functools import partial

from grader.engine.arena.protocol import slot_type
from grader.engine.arena.worker.sandbox import LOG, TAPE


class TapeReader:
    """Opens the tape and the log, which has to be done before the worker is confined."""

    def __init__(self, paths: list[str], message_size: int) -> None:
        for path, mode, number in zip(paths, (os.O_RDONLY, os.O_WRONLY), (TAPE, LOG), strict=True):
            opened = os.open(path, mode | os.O_NONBLOCK)
            os.dup2(opened, number)
            os.close(opened)
        self.paths = paths
        self.message_size, self.slot_size = message_size, slot_type(message_size).itemsize
        self.page = mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE)  # for its alignment
        self.read = io.FileIO(TAPE, closefd=False).readinto
        self.slot = memoryview(self.page)[: self.slot_size]
        self.splice = os.splice
        self.must_ask = False  # something was sent on this turn, so the referee is taking the tape back

    def watch_pipes(self) -> None:
        """Handles the signal of `Connection.signal_use_of_pipes`, whatever the student's code has set."""
        signal.signal(signal.SIGURG, self._on_use_of_pipes)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGURG])

    def answer(self, action: int) -> bytes:
        """Takes that action, and gives the next message. With none, the action has to go to the referee."""
        if self.must_ask:
            return b""
        try:
            if action:
                self.splice(TAPE, LOG, self.slot_size)
                self.read(self.slot)
            else:
                self.read(self.slot)
                self.splice(TAPE, LOG, self.slot_size)
        except BlockingIOError:  # the stretch is over. Only `splice` says so: `read` returns None
            return b""
        return self.page[: self.message_size] if self.page[self.message_size] else b""  # its "is_message"

    def is_defended(self) -> bool:
        """Whether the kernel refuses each way to cheat, and allows honest play. The tape is still empty."""
        size = self.slot_size
        if size > mmap.PAGESIZE:  # a read could then stop half way, however it is aligned
            return False
        cheats: list[Callable[[], object]] = [
            partial(self.read, memoryview(self.page)[1 : size + 1]),
            partial(self.read, self.slot[:1]),
            partial(os.readv, TAPE, [self.slot]),
            partial(os.splice, TAPE, LOG, 1),
            partial(os.splice, TAPE, 1, size),
            partial(os.write, LOG, b""),
            partial(os.writev, LOG, [b""]),
        ]
        for number, path in zip((TAPE, LOG), self.paths, strict=True):
            cheats += [
                partial(os.open, path, os.O_RDONLY | os.O_NONBLOCK),
                partial(os.dup, number),
                partial(os.dup2, number, 0),
                partial(os.dup2, 0, number),
                partial(os.close, number),
            ]
        are_refused = all(isinstance(_error_of(cheat), PermissionError) for cheat in cheats)
        return are_refused and _error_of(partial(self.answer, 0)) is None

    def _on_use_of_pipes(self, *details: object) -> None:
        self.must_ask = True


def _error_of(attempt: Callable[[], object]) -> OSError | None:
    try:
        attempt()
    except OSError as error:
        return error
    return None
