"""What the sandbox adds to one step of a Gymnasium environment, and to one run."""

import statistics
import sys
import time
from functools import partial

import gymnasium
import psutil

from grader.assignment import Section
from grader.core.settings import Limits
from grader.engine.arena.host import Host, LoadSetup
from grader.engine.arena.run_referee import RunReferee
from grader.engine.intake.code.agents import find_agents
from grader.engine.playing.pool import available_cores, local_pool
from grader.learning.homework import Homework

ENVIRONMENTS = ("FrozenLake-v1", "CartPole-v1", "Pendulum-v1")
MOST_MICROSECONDS = {"FrozenLake-v1": 12, "CartPole-v1": 12}
AGENT = """
resets = 0
def train(env):
    global resets
    action = env.action_space.sample()
    action = action if action.shape else 1
    env.reset()
    for _ in range(env.steps_left):
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
            resets += 1
    return lambda observation: action
"""


def plain(name: str, steps: int) -> tuple[float, int]:
    """Seconds of CPU that the agent takes on the environment itself, and its calls of `step` and `reset`."""
    names: dict = {}
    exec(AGENT, names)
    env, start = gymnasium.make(name), time.process_time()
    env.steps_left = steps
    names["train"](env)
    return time.process_time() - start, steps + names["resets"]


def sandboxed(name: str, budget: int, runs: int) -> float:
    """Seconds of CPU that a run takes, in the referee and the worker together."""

    class Measured(Homework):
        environments = {"only": lambda seed: gymnasium.make(name)}  # noqa: RUF012
        steps, episodes, reference = budget, 1, 1

    homework, files = Measured(Section()), {"agent.py": AGENT.encode()}
    (level,) = homework.levels()
    program = find_agents(files, homework)[level.key].program
    limits = Limits(game_seconds=600, packages=("numpy", "gymnasium"))
    load = LoadSetup(program, files, {level.key: homework.observer(level)}, limits, b"", True, False)
    deal = homework.deal(level, ["only"] * runs, [b"%d" % number for number in range(runs)])
    with Host(load, sys.maxsize) as host, RunReferee(host, program, level.key, b"") as referee:
        referee.play(deal, 1)  # loads the program
        worker = psutil.Process(host.worker.process.pid)
        start = time.process_time() + sum(worker.cpu_times()[:4])
        referee.play(deal, runs)
        if referee.forfeits:
            raise RuntimeError(f"runs were forfeited: {referee.forfeits}")
        return (time.process_time() + sum(worker.cpu_times()[:4]) - start) / runs


def costs(steps: int, name: str) -> tuple[float, float, float]:
    """Microseconds: of a step alone, and that the sandbox adds to a call, and to a step with its resets."""
    alone, calls = plain(name, steps)
    added = sandboxed(name, steps, 1) - alone
    return 1e6 * alone / steps, 1e6 * added / calls, 1e6 * added / steps


def main(steps: int = 200_000, repeats: int = 3) -> None:
    cores = available_cores()
    print(f"Microseconds of CPU, median of {repeats * cores}")
    with local_pool(cores) as pool:
        for name in ENVIRONMENTS:
            measured = pool.map(partial(costs, steps), [name] * cores * repeats)
            alone, added, with_resets = map(statistics.median, zip(*measured, strict=True))
            most = MOST_MICROSECONDS.get(name)
            target = f"  target {most}{'' if added <= most else ': MISSED'}" if most else ""
            print(f"  {name:16} a step alone {alone:4.1f}; the sandbox adds {added:4.1f} to a call{target}")
            print(f"  {'':16} and {with_resets:4.1f} to a step with its share of the resets")
        run = pool.submit(sandboxed, ENVIRONMENTS[0], 1, 100).result()
    print(f"  A run of one step, with its fresh agent and environments: {1000 * run:.1f} ms")
