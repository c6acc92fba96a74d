"""Running a command and measuring it."""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

GRADER = (sys.executable, "-m", "grader")
PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Cost:
    clock: float = 0
    cpu: float = 0  # of the command and all that it started
    megabytes: float = 0  # the peak of its largest process

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.clock + other.clock, self.cpu + other.cpu, max(self.megabytes, other.megabytes))

    def __str__(self) -> str:
        return f"{self.clock:7.2f} s  {self.cpu:7.2f} s of CPU  {self.megabytes:4.0f} MB"


def run(*command: object, cwd: Path, env: dict[str, str] | None = None) -> Cost:
    """Raises if the command fails: a failure is quick, and must not pass for speed."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), cwd=cwd, env=_environment(env or {}), stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        cost = Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
        cost += _left_running()
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            raise RuntimeError(f"{command} failed:\n{output.read().decode(errors='replace')[-3000:]}")
    return cost


def run_until(text: str, *command: str, cwd: Path) -> Cost:
    """What a server costs until it prints `text`. It is then killed. Raises if it ends first."""
    start = time.perf_counter()
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=cwd, env=_environment({}), text=True, **streams) as process:
        if not any(text in line for line in process.stdout):
            raise RuntimeError(f"{command} ended before it printed {text!r}")
        clock, server = time.perf_counter() - start, psutil.Process(process.pid)
        cost = Cost(clock, sum(server.cpu_times()[:4]), server.memory_info().rss / 2**20)
        process.kill()
    _left_running()  # so that the next command is not charged for it
    return cost


def _environment(more: dict[str, str]) -> dict[str, str]:
    environment = os.environ | {"GRADER_SECRET": "benchmark"} | more
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    return environment


def _left_running() -> Cost:
    """Waits for the processes that a command has left behind."""
    cost = Cost()
    with suppress(ChildProcessError):
        while True:
            usage = os.wait4(-1, 0)[2]
            cost += Cost(0, usage.ru_utime + usage.ru_stime)
    return cost


@contextmanager
def new_course(*options: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        run(*GRADER, "new", "course", *options, cwd=Path(folder))
        yield Path(folder, "course")


def show(name: str, cost: Cost, most_seconds: float | None = None) -> None:
    target = (
        f"  target {most_seconds:g} s{'' if cost.clock <= most_seconds else ': MISSED'}"
        if most_seconds
        else ""
    )
    print(f"  {name:48} {cost}{target}", flush=True)
