"""The CPU time of one turn, for referee and worker together, with an agent that does nothing."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from functools import partial

import psutil

from grader.assignment import Level
from grader.core.settings import Settings
from grader.engine.arena.host import Host, LoadSetup
from grader.engine.arena.referee import Referee
from grader.engine.intake.code.agents import find_agents
from grader.engine.playing.batches import level_batches
from grader.engine.playing.pool import available_cores, local_pool

GAMES = 100  # a cell
ROUNDS = 3  # of those games, since the worker's CPU time comes in steps of 10 ms
REPEATS = 3


def cost_of_a_turn(level: Level, tape: bool) -> tuple[float, float]:
    """Microseconds of CPU, and by the clock."""
    settings = Settings()
    assignment = settings.load_assignment()
    files = {"agent.py": f"def {level.functions[0]}(env_info):\n    return 0\n".encode()}
    program = find_agents(files, assignment)[level.key].program
    batch = next(level_batches(settings, level, b"benchmark", GAMES))
    deal = copy(batch.deal)
    if not tape:
        deal.messages = lambda: None
    load = LoadSetup(
        program, files, {level.key: assignment.observer(level)}, settings.limits, b"", True, False
    )
    with Host(load) as host, Referee(host, program, level.key, b"") as referee:
        referee.play(deal, 1)  # starts the worker
        if bool(referee.worker.tape) != tape:
            raise RuntimeError("the tape does not work on this machine")
        worker = psutil.Process(referee.worker.process.pid)

        def clocks() -> tuple[float, float, int]:
            return time.process_time() + sum(worker.cpu_times()[:2]), time.perf_counter(), referee.turns

        before = clocks()
        for _ in range(ROUNDS):
            referee.play(deal, len(batch.games))
        cpu, clock, turns = (after - earlier for after, earlier in zip(clocks(), before, strict=True))
    return 1e6 * cpu / turns, 1e6 * clock / turns


def cost_of_bare_pipes(trips: int) -> tuple[float, float]:
    """For comparison: two Python processes that only pass bytes back and forth."""
    (inbox, to_child), (from_child, outbox) = os.pipe(), os.pipe()
    before = os.times()
    if not os.fork():
        for _ in range(trips):
            os.write(outbox, os.read(inbox, 2))
        os._exit(0)
    for _ in range(trips):
        os.write(to_child, b"..")
        os.read(from_child, 2)
    os.wait()
    spent = [after - earlier for after, earlier in zip(os.times(), before, strict=True)]
    return 1e6 * sum(spent[:4]) / trips, 1e6 * spent[4] / trips


@contextmanager
def busy_processes(count: int) -> Iterator[None]:
    processes = [
        subprocess.Popen([sys.executable, "-c", "for _ in range(10**10): pass"]) for _ in range(count)
    ]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def main() -> None:
    cores, levels = available_cores(), Settings().load_assignment().levels()
    print(f"Microseconds a turn, a referee on each core, median of {REPEATS * cores} (target: 5 of CPU)")
    cases = []
    for path, tape in {"tape": True, "round trip": False}.items():
        turn = partial(cost_of_a_turn, tape=tape)
        cases += [(f"{path}: {level.key}", turn, level, 0) for level in levels]
        cases += [(f"{path}: full, beside a busy process on each core", turn, levels[0], cores)]
    cases += [("bare pipes", cost_of_bare_pipes, 100_000, 0)]
    for name, measure, argument, busy in cases:
        with busy_processes(busy), local_pool(cores) as pool:
            runs = list(pool.map(measure, [argument] * cores * REPEATS))
        cpu, clock = map(statistics.median, zip(*runs, strict=True))
        print(f"  {name:54} CPU {cpu:5.1f}   clock {clock:5.1f}")
