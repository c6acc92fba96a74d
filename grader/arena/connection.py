"""One worker process, seen from the referee."""

import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from pydantic import ValidationError

from grader.arena.faults import Report
from grader.arena.grants import home_of
from grader.arena.protocol import LENGTH_BYTES, MOST_REPORT_BYTES, REPORT, frame, read_exactly
from grader.arena.watchdog import Watchdog

START = """
import sys
standard_path = sys.path[:]
sys.path += sys.argv[1:]
del sys.argv[1:]
from grader.arena.worker import main
main(standard_path)
"""
ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"} | dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
NEEDED_TO_START = """
import sys
standard_path = sys.path[:]
sys.path += sys.argv[1:]
del sys.argv[1:]
from grader.arena.worker import main
main(standard_path)
"""


class WorkerLostError(Exception):
    """The worker has died or cannot be trusted to answer. The argument is the kind of fault."""


class Output:
    """The start of what an agent printed. The rest is read and dropped, so printing never blocks it."""

    def __init__(self, limit: int) -> None:
        self.limit, self.kept, self.overflowed = limit, b"", False

    def drain(self, descriptor: int) -> None:
        while chunk := os.read(descriptor, 1 << 16):
            room = self.limit - len(self.kept)
            self.kept += chunk[:room]
            self.overflowed |= len(chunk) > room


class Connection:
    def __init__(self, setup: Mapping[str, Any], output: Output) -> None:
        self.process = subprocess.Popen(
            [_python(), "-S", "-P", "-W", "ignore", "-c", START, *_import_path()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            env=ENVIRONMENT | {name: os.environ[name] for name in NEEDED_TO_START if name in os.environ},
            start_new_session=True,  # no terminal, and Ctrl-C is for the referee to handle
        )
        streams = self.process.stdin, self.process.stdout, self.process.stderr
        self.streams = [stream for stream in streams if stream]
        self.to_worker, self.from_worker, printed = (stream.fileno() for stream in self.streams)
        self.watchdog = Watchdog(self.process.pid, setup["memory_mb"])
        self.drain = threading.Thread(target=output.drain, args=(printed,), daemon=True)
        self.watchdog.start()
        self.drain.start()
        self.unsent = memoryview(frame(setup))

    def send_setup(self) -> None:
        with suppress(OSError):  # if it has died, the next read says so
            while self.unsent:
                self.unsent = self.unsent[os.write(self.to_worker, self.unsent) :]

    def next_report(self, marker: bytes | None = None) -> Report:
        """`marker` is what has been read already, in the hope of an action."""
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
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(1)
        status = self.process.returncode
        crashed = status is not None and not 0 <= status <= 255
        return WorkerLostError(self.watchdog.verdict or ("crash" if crashed else "exit"))

    def close(self, let_finish: bool = False) -> None:
        self.streams[0].close()
        if let_finish:  # so that it flushes what it printed
            self.drain.join(0.5)
        self.process.kill()
        self.watchdog.finished.set()
        self.watchdog.join()
        self.process.wait()
        self.drain.join(1)
        for stream in self.streams:
            stream.close()


def _python() -> str:
    # On Windows a virtual environment's python.exe only launches the real one, which limits would miss.
    return str(getattr(sys, "_base_executable", sys.executable))


@cache
def _import_path() -> list[str]:
    return list(dict.fromkeys(filter(None, map(home_of, ("grader", "numpy", "landlock", "pyseccomp")))))
