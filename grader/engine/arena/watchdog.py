"""Holds a worker to its time and memory from outside, where its code cannot interfere."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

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
        self.copy: psutil.Process | None = None  # of the worker, while that plays in its place
        self.finished = threading.Event()
        self.verdict: str | None = None  # why it killed the worker
        self.charged = 0.0
        self.answers = 0  # that the referee has given a training agent since the last tick
        self.is_answering = False  # the referee is at work on one now
        self.peak_share = 0.0  # the most that any one task has used of its limit
        self._task: list[float] | None = None  # its limit, and its grace
        self._is_done: Callable[[], bool] | None = None
        self._idle, self._still_ticks = 0.0 if REPORTS_SLEEP else psutil.cpu_times().idle, 0

    def allow(
        self, seconds: float | None, is_done: Callable[[], bool] | None = None, grace: float = 0
    ) -> None:
        """Start a new task, or with None a pause in which nothing is charged. Cheap enough for every game.

        A worker that can go on to its next task unasked is not killed for this one once `is_done()`.
        With `grace`, a worker that passes the limit is interrupted, and killed only that much later.
        """
        self._is_done = is_done
        self._task = None if seconds is None else [seconds, grace]

    def follow(self, copy: int) -> bool:
        """Charges the process of that ID too, and holds it to the limits. Returns whether it is there."""
        with suppress(psutil.Error):
            self.copy = psutil.Process(copy)
        return self.copy is not None

    def kill(self) -> None:
        """Kills the worker, and any copy of it."""
        with suppress(psutil.Error, OSError):
            if sys.platform == "linux" and os.getpgid(self.process.pid) == self.process.pid:
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.kill()

    def run(self) -> None:
        """Samples the worker until it ends, and kills it if it passes a limit."""
        task, cpu, spent, ticks = None, 0.0, 0.0, 0
        while not self.finished.wait(TICK):
            current = self._task
            try:
                earlier, (cpu, memory, is_sleeping) = cpu, self._sample()
                cpu = max(cpu, earlier)  # a copy may be missed in the tick in which it ends
                asleep = self._time_asleep(is_sleeping, has_run=cpu > earlier)
                # An agent that trains is not charged for the time that it waits for its environment.
                is_own = not self.is_answering
                asleep, self.answers = is_own * asleep / (1 + self.answers), 0
                if current is None:
                    continue
                cost = max(cpu - earlier, asleep)
                self.charged += cost
                # The tick in which a task began is not held against it.
                spent, ticks = (spent + cost, ticks + is_own) if current is task else (0.0, 0)
                task = current
                self.peak_share = max(self.peak_share, spent / task[0])
                most = sum(task)
                if memory > self.memory:
                    self.verdict = "memory"
                elif (spent > most and self._is_at(task)) or ticks * TICK > WALL_CLOCK_BACKSTOP * most:
                    self.verdict = "time"
                    self.charged += max(task[0] - spent, 0)
                elif task[0] < spent <= most and self._is_at(task) and sys.platform != "win32":
                    self.process.send_signal(signal.SIGINT)
                if self.verdict:
                    self.kill()
                    return
            except psutil.Error:  # it has ended
                return

    def _sample(self) -> tuple[float, int, bool]:
        """The CPU time so far and the memory of the worker and its copies, and whether all of them sleep."""
        cpu, memory, is_sleeping = 0.0, 0, True
        for process in filter(None, (self.process, self.copy)):
            # A copy that has ended counts among the worker's own times.
            with suppress(*() if process is self.process else (psutil.Error,)), process.oneshot():
                cpu += sum(process.cpu_times()[:4])
                memory = max(memory, process.memory_info().rss)
                is_sleeping &= process.status() in (psutil.STATUS_SLEEPING, psutil.STATUS_ZOMBIE)
        return cpu, memory, is_sleeping

    def _is_at(self, task: list[float]) -> bool:
        is_done = self._is_done
        return not (is_done and is_done()) and task is self._task

    def _time_asleep(self, is_sleeping: bool, has_run: bool) -> float:
        """How much of the last tick the worker let pass, as opposed to waiting for a processor."""
        if REPORTS_SLEEP:
            return TICK * is_sleeping
        self._still_ticks = 0 if has_run else self._still_ticks + 1
        earlier, self._idle = self._idle, psutil.cpu_times().idle
        # While a processor was idle, the worker cannot have been waiting for one.
        return TICK if self._still_ticks > MOST_STILL_TICKS else min(self._idle - earlier, TICK)
