"""Holds a worker to its time and memory from outside, where its code cannot interfere."""

import sys
import threading
from collections.abc import Callable

import psutil

TICK = 0.05  # seconds
WALL_CLOCK_BACKSTOP = 20  # times the limit; a busy machine must not cost anyone a game
REPORTS_SLEEP = sys.platform == "linux"  # on macOS and Windows, psutil calls a sleeping process running
MOST_STILL_TICKS = 20  # a busy machine gives a process that is awake some time sooner than this


class Watchdog(threading.Thread):
    """A worker is charged its CPU time, and the time it is found asleep.

    Time is counted in ticks rather than read off the clock, so that suspending the machine charges nothing.
    """

    def __init__(self, pid: int, memory_mb: int) -> None:
        super().__init__(daemon=True)
        self.process, self.memory = psutil.Process(pid), memory_mb << 20
        self.finished = threading.Event()
        self.verdict: str | None = None  # why it killed the worker
        self.charged = 0.0
        self.peak_share = 0.0  # the most that any one task has used of its limit
        self._task: list[float] | None = None
        self._is_done: Callable[[], bool] | None = None
        self._idle, self._still_ticks = 0.0 if REPORTS_SLEEP else psutil.cpu_times().idle, 0

    def allow(self, seconds: float | None, is_done: Callable[[], bool] | None = None) -> None:
        """Start a new task, or with None a pause in which nothing is charged. Cheap enough for every game.

        A worker that can go on to its next task unasked is not killed for this one once `is_done()`.
        """
        self._is_done = is_done
        self._task = None if seconds is None else [seconds]

    def run(self) -> None:
        """Samples the worker until it ends, and kills it if it passes a limit."""
        task, cpu, spent, ticks = None, 0.0, 0.0, 0
        while not self.finished.wait(TICK):
            current = self._task
            try:
                with self.process.oneshot():
                    earlier, cpu = cpu, sum(self.process.cpu_times()[:2])
                    asleep = self._time_asleep(has_run=cpu > earlier)
                    memory = self.process.memory_info().rss
                if current is None:
                    continue
                cost = max(cpu - earlier, asleep)
                self.charged += cost
                # The tick in which a task began is not held against it.
                spent, ticks = (spent + cost, ticks + 1) if current is task else (0.0, 0)
                task = current
                self.peak_share = max(self.peak_share, spent / task[0])
                if memory > self.memory:
                    self.verdict = "memory"
                elif (spent > task[0] and self._is_at(task)) or ticks * TICK > WALL_CLOCK_BACKSTOP * task[0]:
                    self.verdict = "time"
                    self.charged += max(task[0] - spent, 0)
                if self.verdict:
                    self.process.kill()
                    return
            except psutil.Error:  # it has ended
                return

    def _is_at(self, task: list[float]) -> bool:
        is_done = self._is_done
        return not (is_done and is_done()) and task is self._task

    def _time_asleep(self, has_run: bool) -> float:
        """How much of the last tick the worker let pass, as opposed to waiting for a processor."""
        if REPORTS_SLEEP:
            return TICK * (self.process.status() == psutil.STATUS_SLEEPING)
        self._still_ticks = 0 if has_run else self._still_ticks + 1
        earlier, self._idle = self._idle, psutil.cpu_times().idle
        # While a processor was idle, the worker cannot have been waiting for one.
        return TICK if self._still_ticks > MOST_STILL_TICKS else min(self._idle - earlier, TICK)
