"""Holds a worker to its time and memory from outside, where its code cannot interfere."""

import threading

import psutil

TICK = 0.05  # seconds
WALL_CLOCK_BACKSTOP = 20  # times the limit; a busy machine must not cost anyone a game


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

    def allow(self, seconds: float | None) -> None:
        """Start a new task, or with None a pause in which nothing is charged. Cheap enough for every game."""
        self._task = None if seconds is None else [seconds]

    def run(self) -> None:
        """Samples the worker until it ends, and kills it if it passes a limit."""
        task, cpu, spent, ticks = None, 0.0, 0.0, 0
        while not self.finished.wait(TICK):
            current = self._task
            try:
                with self.process.oneshot():
                    earlier, cpu = cpu, sum(self.process.cpu_times()[:2])
                    asleep = self.process.status() == psutil.STATUS_SLEEPING
                    memory = self.process.memory_info().rss
                if current is None:
                    continue
                cost = max(cpu - earlier, TICK * asleep)
                self.charged += cost
                # The tick in which a task began is not held against it.
                spent, ticks = (spent + cost, ticks + 1) if current is task else (0.0, 0)
                task = current
                self.peak_share = max(self.peak_share, spent / task[0])
                if memory > self.memory:
                    self.verdict = "memory"
                elif spent > task[0] or ticks * TICK > WALL_CLOCK_BACKSTOP * task[0]:
                    self.verdict = "time"
                    self.charged += max(task[0] - spent, 0)
                if self.verdict:
                    self.process.kill()
                    return
            except psutil.Error:  # it has ended
                return
