"""The tape, seen from the referee: two FIFOs that let a worker play many turns without asking.

The tape holds two versions of each coming message, one for either action. The worker reads one, and has the
kernel move the other, unseen, into the log. What arrives there proves the action. worker/tape.py is the other
end, and docs/sandbox.md says why it is safe.
"""

import mmap
import os
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from grader.engine.arena.protocol import slot_type

STRETCH = 256  # turns on the tape at a time. Each takes a page of the log, and a pipe may have 256
PAIR_NUMBERS = bytes(range(STRETCH))


@dataclass(frozen=True)
class Proof:
    """What a worker has done with one stretch."""

    actions: bytes  # each was chosen before the worker saw anything that follows from it
    opened: int  # how many messages it may have seen a version of
    is_honest: bool  # it took just one version of each


class Tape:
    """One worker's tape and log. Raises OSError if this machine cannot provide them."""

    def __init__(self, message_size: int) -> None:
        import fcntl

        self.slot_size = slot_type(message_size).itemsize
        self._stretch_bytes = 2 * STRETCH * self.slot_size
        self._lock = threading.Lock()  # the watchdog's thread asks for `taken` too
        self._offered, self._logged = 0, b""
        with ExitStack() as stack:
            # Landlock can keep a worker from reopening a named FIFO through /proc, but not a plain pipe.
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="agent-tape-"))
            self.paths = [os.path.join(folder, name) for name in ("tape", "log")]
            ends = []
            for path, size in zip(self.paths, (self._stretch_bytes, STRETCH * mmap.PAGESIZE), strict=True):
                os.mkfifo(path, 0o600)
                ends.append(os.open(path, os.O_RDWR | os.O_NONBLOCK))
                stack.callback(os.close, ends[-1])
                fcntl.fcntl(ends[-1], fcntl.F_SETPIPE_SZ, size)
            self._tape, self._log = ends
            self.close = stack.pop_all().close

    def offer(self, pairs: bytes) -> None:
        """Puts STRETCH pairs of slots on the tape, which must be empty."""
        slots, size = bytearray(pairs), self.slot_size
        # The last two bytes of a slot are its "pair" and "proves" fields.
        slots[size - 2 :: 2 * size] = slots[2 * size - 2 :: 2 * size] = PAIR_NUMBERS
        slots[size - 1 :: 2 * size] = b"\1" * STRETCH  # handing back the first version is taking action 1
        with self._lock:
            self._offered, self._logged = os.write(self._tape, slots), b""

    def taken(self) -> int:
        """How many slots of this stretch the worker has read or moved."""
        import fcntl
        import termios

        with self._lock:
            left = int.from_bytes(fcntl.ioctl(self._tape, termios.FIONREAD, bytes(4)), sys.byteorder)
            return (self._offered - left) // self.slot_size

    def look(self) -> Proof:
        """What the log proves so far, while the worker plays on."""
        taken = self.taken()  # before the log, which then lacks nothing that was moved by now
        with suppress(BlockingIOError):
            self._logged += os.read(self._log, self._stretch_bytes)
        size = self.slot_size
        numbers, actions = self._logged[size - 2 :: size], self._logged[size - 1 :: size]
        # An honest log has one slot of each pair, in order. It proves nothing past a gap or a repeat.
        proved = len(numbers)
        while not PAIR_NUMBERS.startswith(numbers[:proved]):
            proved -= 1
        has_read_ahead = taken > 2 * proved + 1  # the one is a first version, read before the second is moved
        is_honest = proved == len(numbers) and not has_read_ahead
        return Proof(actions[:proved], opened=(taken + 1) // 2, is_honest=is_honest)

    def take_back(self) -> Proof:
        """Empties the tape in one read, so that the worker can take no more, and gives the whole proof."""
        with self._lock, suppress(BlockingIOError):
            self._offered -= len(os.read(self._tape, self._stretch_bytes))
        proof = self.look()
        if proof.opened > len(proof.actions):
            # Reading the first version is choosing action 0, whatever the worker did once it had seen it.
            return Proof(proof.actions + b"\0", proof.opened, proof.is_honest)
        return proof
