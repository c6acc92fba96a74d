"""What the processes that the grader starts have in common."""

import ctypes
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

import psutil

PR_SET_PDEATHSIG = 1

Progress = Callable[[str, int, int], None]  # (what is being done, how much is done, of how much)


def keep_freed_memory() -> None:
    """Have this process and its forks reuse large arrays' memory, and not get it afresh from the system.

    Once glibc has seen a block freed, it keeps up to twice that much for reuse: see mallopt(3).
    """
    bytes(24 << 20)


def die_with_parent() -> None:
    """Have Linux kill this process when its parent ends. On other systems, do nothing."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)


def end_with_children(process: subprocess.Popen[bytes]) -> None:
    """Kill a process that still runs, and all that it has started."""
    if process.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    child.kill()
        process.kill()
        process.wait()
