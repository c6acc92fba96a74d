"""Starts worker processes, with none of the grader's memory or environment variables in them.

Starting Python and importing NumPy takes longer than many agents' games. So on Linux each referee keeps one
blank worker, which never runs a student's code, and has it fork a copy for each program.
"""

import os
import socket
import subprocess
import sys
import threading
from functools import cache
from multiprocessing.util import Finalize
from typing import Protocol

from grader.core.errors import GraderError
from grader.engine.arena.readable_paths import home_of

START = """
import sys
standard_path = sys.path[:]
sys.path += sys.argv[2:]
entry, sys.argv[1:] = sys.argv[1], []
from grader.engine.arena import blank
from grader.engine.arena.worker import process
getattr(blank if entry == "fork_on_request" else process, entry)(standard_path)
"""
ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "HOME": "/home/student",
    "USER": "student",
} | dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
NEEDED_TO_START = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")
CAN_FORK = sys.platform == "linux"


class Process(Protocol):
    """A running worker, whether it was forked or started afresh."""

    pid: int

    def wait(self, timeout: float | None = None) -> int:
        """Its exit status. Raises TimeoutExpired if it is still running after `timeout` seconds."""


def can_hand_over() -> bool:
    """Whether `launch` can give a worker a descriptor beyond its standard streams."""
    return CAN_FORK


def launch(stdin: int, stdout: int, stderr: int, *handover: int) -> Process:
    """Starts a worker with these descriptors as its standard streams, and as its HANDOVER."""
    if not CAN_FORK:
        return _python("main", stdin, stdout, stderr)
    try:
        return _Fork(_blank_worker(os.getpid(), threading.get_ident()), [stdin, stdout, stderr, *handover])
    except (OSError, ValueError):
        _blank_worker.cache_clear()  # the next agent gets a new one
        raise GraderError("the process that starts workers has ended") from None


class _Fork:
    """The blank worker answers a request with its copy's process ID, and later with its exit status."""

    def __init__(self, blank: socket.socket, streams: list[int]) -> None:
        self.blank = blank
        self.status: int | None = None
        blank.settimeout(None)
        socket.send_fds(blank, [b"fork"], streams)
        self.pid = int(blank.recv(32))

    def wait(self, timeout: float | None = None) -> int:
        if self.status is None:
            self.blank.settimeout(timeout)
            try:
                self.status = int(self.blank.recv(32))
            except TimeoutError:
                raise subprocess.TimeoutExpired("worker", timeout or 0) from None
            except ValueError:
                raise GraderError("the process that starts workers has ended") from None
        return self.status


@cache
def _blank_worker(*owner: int) -> socket.socket:
    """One for each thread of each process, since it runs one copy at a time."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        process = _python("fork_on_request", theirs.fileno(), subprocess.DEVNULL, None)

    def stop() -> None:
        process.kill()
        process.wait()
        ours.close()

    Finalize(None, stop, exitpriority=0)  # unlike atexit, this runs in a pool's processes too
    return ours


def _python(entry: str, stdin: int, stdout: int, stderr: int | None) -> "subprocess.Popen[bytes]":
    # On Windows a virtual environment's python.exe only launches the real one, which limits would miss.
    python = getattr(sys, "_base_executable", sys.executable)
    import_path = dict.fromkeys(filter(None, map(home_of, ("grader", "numpy", "landlock", "pyseccomp"))))
    return subprocess.Popen(
        [python, "-S", "-P", "-W", "ignore", "-c", START, entry, *import_path],
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        env=ENVIRONMENT | {name: os.environ[name] for name in NEEDED_TO_START if name in os.environ},
        start_new_session=True,  # no terminal, and Ctrl-C is for the referee to handle
    )
