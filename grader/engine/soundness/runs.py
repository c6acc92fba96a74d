"""The checks of an assignment in which the agent trains. Its rules are the grader's, so few can fail."""

import multiprocessing
import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from grader.assignment import Level
from grader.core.settings import Settings
from grader.engine.arena.run_referee import RunReferee
from grader.engine.playing.batches import finite
from grader.engine.soundness.interface import first_forfeit
from grader.engine.soundness.trial import Trial

RUNS = 2  # of each cell
STEPS = 2000  # of each, at most


def can_be_played(trial: Trial) -> Iterator[str]:
    """The environments can be made and sent, and every rung plays in them with a finite return."""
    deal = trial.draw(trial.games[: len(trial.cells)])
    _replies(trial.settings, trial.level)
    for name in trial.baselines:
        finite(deal.measure_baseline(name))
    yield from ()


def in_a_worker(trial: Trial) -> Iterator[str]:
    """The allowed packages can be imported within the limits, or students would be blamed for that."""
    source = f"""
import {", ".join(trial.settings.limits.packages)}
def {trial.level.functions[0]}(env):
    return lambda _: env.action_space.sample()
"""
    for cause in first_forfeit(trial, source, RunReferee, 1):
        yield (
            f"An agent that only imports the allowed packages and plays at random fails ({cause}). "
            "Raise the [limits] in assignment.toml: torch needs memory_mb = 8192."
        )


def repeat(trial: Trial) -> Iterator[str]:
    """The same seed and actions give the same replies, here and in a new process. So do the rungs."""
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as empty, ProcessPoolExecutor(1, spawn, os.chdir, (empty,)) as pool:
        elsewhere = pool.submit(_replies, trial.settings, trial.level)
        first, second = (_replies(trial.settings, trial.level) for _ in range(2))
    if isinstance(error := elsewhere.exception(), FileNotFoundError):
        yield f"{error}. Keep data in the assignment's folder, and read it from Path(__file__).parent."
    elif changed := [cell for cell in first if not first[cell] == second[cell] == elsewhere.result()[cell]]:
        yield (
            f"The environment {changed[0]} does not repeat: the same seed and actions gave other results. "
            "As it is made, draw only from its function's seed. In reset and step, draw only from "
            "self.np_random, and have reset call super().reset(seed=seed)."
        )
    else:
        for name in trial.baselines:
            one, other = (trial.draw(trial.few).measure_baseline(name)["loss"].values for _ in range(2))
            if list(one) != list(other):
                yield f"The rung {name} does not repeat. Draw from env.np_random, random or np.random."


def _replies(settings: Settings, level: Level) -> dict[str, list[bytes]]:
    """By cell, all that an agent is told which trains and plays at random."""
    trial = Trial(settings, level)
    games = trial.games[: RUNS * len(trial.cells)]
    deal, told = trial.draw(games), {cell: list[bytes]() for cell in trial.cells}
    for index, game in enumerate(games):
        run, replies = deal.start(index), told[game.cell]

        def exchange(request: int, action: bytes, run: Any = run, replies: list[bytes] = replies) -> bytes:
            replies.append(run.answer(request, action))
            return replies[-1]

        replies.append(run.opening)
        trial.observer.start()(_train_at_random, run.opening, exchange)
    return told


def _train_at_random(env: Any) -> object:
    env.reset()
    for _ in range(min(env.steps_left, STEPS)):
        if any(env.step(env.action_space.sample())[2:4]):
            env.reset()
    return lambda observation: env.action_space.sample()
