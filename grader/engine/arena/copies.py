"""Lets a loaded worker copy itself once for each order, so that one run of a program serves all its agents.

The worker has run a student's code by then, so it is not trusted to stop at one copy. Its seccomp filter
holds back each `fork` until the referee allows it: see seccomp_unotify(2).
"""

import os
import select
import socket
import struct
from contextlib import suppress

from grader.core.processes import PR_SET_PDEATHSIG
from grader.engine.arena.protocol import FORK_FLAGS

RECEIVE, RESPOND = 0xC0502100, 0xC0182101  # the ioctls
REQUEST = struct.Struct("=QI20xQ40x")  # its number, the caller's process ID, and the call's first argument
RESPONSE = struct.Struct("=Q12xI")
CONTINUE = 1


class Copier:
    """The referee's end of a worker's filter."""

    def __init__(self, listener: int) -> None:
        self.listener = listener

    @classmethod
    def handed_over(cls, handover: socket.socket) -> "Copier | None":
        """The one that a worker sent before it was ready. None if this machine did not let it have one."""
        handover.setblocking(False)
        with suppress(BlockingIOError):
            for listener in socket.recv_fds(handover, 1, 1)[1]:
                return cls(listener)
        return None

    def allow_one(self, worker: int, from_worker: int) -> int | None:
        """Lets the worker of that process ID fork, and gives its copy's. None if it does anything else."""
        if self._allow(FORK_FLAGS, from_worker) != worker:
            return None
        copy = self._allow(PR_SET_PDEATHSIG, from_worker)  # so no copy that plays can outlive the worker
        return None if copy == worker else copy

    def close(self) -> None:
        """From now on, every `fork` fails."""
        os.close(self.listener)

    def _allow(self, first_argument: int, from_worker: int) -> int | None:
        import fcntl

        waiting = select.poll()
        for descriptor in (self.listener, from_worker):  # the second speaks up if the worker ends
            waiting.register(descriptor, select.POLLIN)
        if dict(waiting.poll()).get(self.listener) != select.POLLIN:
            return None
        with suppress(OSError):  # the caller was killed or interrupted
            number, caller, argument = REQUEST.unpack(
                fcntl.ioctl(self.listener, RECEIVE, bytes(REQUEST.size))
            )
            if argument == first_argument:
                fcntl.ioctl(self.listener, RESPOND, RESPONSE.pack(number, CONTINUE))
                return int(caller)
        return None
