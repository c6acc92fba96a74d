"""The watchdog on systems that never report a process as sleeping, such as macOS and Windows."""

import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest

from grader.engine.arena import watchdog
from grader.engine.arena.watchdog import Watchdog

NAPS = "while True: time.sleep(0.001)"


def watch(monkeypatch, code, idle_time, seconds):
    """The watchdog of a process that runs `code`, once it has stopped that or `seconds` have passed."""
    monkeypatch.setattr(watchdog, "REPORTS_SLEEP", False)
    monkeypatch.setattr(watchdog, "WALL_CLOCK_BACKSTOP", 10**6)
    monkeypatch.setattr(psutil.Process, "status", lambda self: psutil.STATUS_RUNNING)
    monkeypatch.setattr(psutil, "cpu_times", lambda: SimpleNamespace(idle=idle_time()))
    with subprocess.Popen([sys.executable, "-S", "-c", f"import time\n{code}"]) as process:
        dog = Watchdog(process.pid, 512)
        dog.allow(0.3)
        dog.start()
        dog.join(seconds)
        process.kill()
    return dog


@pytest.mark.parametrize("code", ["time.sleep(1000)", NAPS])
def test_a_sleeper_is_stopped_while_a_processor_is_idle(monkeypatch, code):
    assert watch(monkeypatch, code, time.monotonic, seconds=3).verdict == "time"


@pytest.mark.slow
def test_a_sleeper_is_stopped_on_a_busy_machine_too(monkeypatch):
    assert watch(monkeypatch, "time.sleep(1000)", lambda: 0, seconds=20).verdict == "time"


@pytest.mark.slow
def test_a_short_wait_on_a_busy_machine_is_not_charged(monkeypatch):
    assert watch(monkeypatch, "time.sleep(1000)", lambda: 0, seconds=0.7).verdict is None
