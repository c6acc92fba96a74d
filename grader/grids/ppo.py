"""PPO on the grid worlds, with Stable-Baselines3. Only `grader rl` imports this, since it needs torch."""

# mypy: disable-error-code="import-not-found"

import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.utils import set_random_seed

from grader.core.errors import UsageError
from grader.core.files import write_atomically
from grader.core.processes import Progress
from grader.grids.lessons import Lesson
from grader.grids.worlds import World

ENVIRONMENTS, ROLLOUT = 32, 64  # games side by side, and steps of each between updates
FIRST_TEST_SEED = 2_000_000  # above every seed that training can use
SETTINGS: dict[str, Any] = {
    "n_steps": ROLLOUT,
    "batch_size": 512,
    "n_epochs": 4,
    "learning_rate": 1.5e-3,
    "gamma": 0.95,
    "ent_coef": 0.01,
}

torch.set_num_threads(1)  # on a network this small, more threads only wait for one another


class Inputs(gymnasium.ObservationWrapper[Any, int, Any]):
    """A flat vector on [−1, 1] whose shape is the same at every size, so that a model can move on to a
    larger map. It holds only what the observation does."""

    def __init__(self, env: gymnasium.Env[Any, int], size: int) -> None:
        super().__init__(env)
        self.size = size
        self.observation_space = spaces.Box(-1, 1, self.observation(env.observation_space.sample()).shape)

    def observation(self, observation: Any) -> Any:
        """The environment's observation as that vector."""
        if "target" in observation:
            agent, offset = observation["agent"], observation["target"] - observation["agent"]
            parts = [agent / self.size, offset / self.size, np.sign(offset), observation.get("blocked", ())]
        else:
            neighbourhood = observation["neighbourhood"].ravel()
            parts = [observation["agent"], neighbourhood == 0, neighbourhood == 1]
        return np.concatenate(parts, dtype=np.float32)


def inputs(lesson: Lesson) -> Inputs:
    """A new environment for the lesson, as the network sees it."""
    return Inputs(lesson.env(), lesson.size)


def train(lesson: Lesson, steps: int, seed: int, out: Path, start: Path | None, progress: Progress) -> int:
    """Train a model, going on from `start` if given, and save it at `out` with a TensorBoard log beside it.

    Returns the steps taken, which are `steps` rounded up to whole rollouts.
    """
    envs = make_vec_env(partial(inputs, lesson), ENVIRONMENTS, seed)
    model = PPO(
        "MlpPolicy", envs, seed=seed, device="cpu", tensorboard_log=str(out.parent / "logs"), **SETTINGS
    )
    if start:
        model.policy.load_state_dict(load(lesson, start).policy.state_dict())
        model.set_random_seed(seed)  # loading reseeds with the old model's
    title = f"Training on {lesson}"

    def keep_going(*scopes: object) -> bool:
        progress(title, min(model.num_timesteps, steps), steps)
        return True

    model.learn(steps, keep_going, tb_log_name=out.stem)
    content = io.BytesIO()
    model.save(content)
    write_atomically(out, content.getvalue())
    return int(model.num_timesteps)


def load(lesson: Lesson, path: Path) -> PPO:
    """Load a saved model. Raises UsageError if the file is not one, or was trained on another world."""
    content = io.BytesIO(path.read_bytes())
    try:
        model = PPO.load(content, device="cpu")
    except (ValueError, AssertionError, KeyError) as error:
        raise UsageError(f"{path} is not a model that `grader rl train` saved.") from error
    env = inputs(lesson)
    if (model.observation_space, model.action_space) != (env.observation_space, env.action_space):
        raise UsageError(f"{path} was trained on another world than {lesson.world}.")
    return model


def evaluate(
    model: PPO, lesson: Lesson, episodes: int, greedy: bool, progress: Progress
) -> tuple[list[World], list[World]]:
    """The model's finished games on the test maps, and the planning reference's, if there is one."""
    games, planned = [], []
    for number in range(episodes):
        *_, game = episode(model, lesson, FIRST_TEST_SEED + number, greedy)
        games.append(game)
        planned += lesson.planned([game])
        progress("Testing", len(games), episodes)
    return games, planned


def episode(model: PPO, lesson: Lesson, seed: int, greedy: bool) -> Iterator[World]:
    """The world at the start and after each step. The map depends on the seed alone."""
    grid = lesson.env()
    env = Inputs(grid, lesson.size)
    observation, _ = env.reset(seed=seed)
    set_random_seed(seed)
    assert grid.world
    yield grid.world
    while not grid.world.over:
        observation, *_ = env.step(int(model.predict(observation, deterministic=greedy)[0]))
        yield grid.world
