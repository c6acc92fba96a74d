"""The environment that an agent is handed. It runs beside the student's code, so it decides nothing.

Each call becomes a request to the real one, in run.py.
"""

import json
import reprlib
import struct
import sys
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from grader.assignment import Exchange, Trainer
from grader.core.actions import BadActionError, RunError
from grader.learning.spaces import MISFITS, codec_of

REQUESTS = STEP, RESET, HAND_OVER, ACT = range(4)  # the last two are the policy's first and later turns
# A reply is its status, the reward, terminated and truncated, and then the observation.
HEAD = struct.Struct("<Bd??")
OK, OVER, BAD_ACTION, NO_STEPS_LEFT, RESET_NEEDED = range(5)
REFUSALS = {NO_STEPS_LEFT: "no_steps_left", RESET_NEEDED: "reset_needed"}  # as kinds of fault


class HiddenEnv(gymnasium.Env[Any, Any]):
    """An ordinary environment, until `steps_left` is 0. The step that gets there is `truncated`."""

    def __init__(self, opening: bytes, exchange: Exchange) -> None:
        observations, actions, self.steps_left, seed = json.loads(opening)
        self._observations, self._actions = codec_of(observations), codec_of(actions)
        self._exchange = exchange
        self.observation_space, self.action_space = self._observations.space, self._actions.space
        # These are the agent's own generators. They are seeded so that a run repeats.
        self.np_random = np.random.default_rng(seed)
        for space in (self.observation_space, self.action_space):
            space.seed(int(self.np_random.integers(2**31)))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        """Starts an episode. The real environment hears of neither argument."""
        super().reset(seed=seed)
        return self._observations.unpack(self._ask(RESET), HEAD.size), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Takes one of the steps that are left."""
        try:
            packed = self._actions.pack(action)
        except MISFITS:
            raise self._refusal(BAD_ACTION, action) from None
        status, reward, terminated, truncated = HEAD.unpack_from(reply := self._exchange(STEP, packed))
        if status:
            raise self._refusal(status, action)
        self.steps_left -= 1
        return self._observations.unpack(reply, HEAD.size), reward, terminated, truncated, {}

    def render(self) -> None:
        """Nothing is drawn while an agent trains."""

    def _ask(self, request: int) -> bytes:
        return self._exchange(request, bytes(self._actions.size))

    def _act(self, action: Any) -> bytes:
        try:
            packed = self._actions.pack(action)
        except MISFITS:
            raise self._refusal(BAD_ACTION, action) from None
        if (reply := self._exchange(ACT, packed))[0] > OVER:
            raise self._refusal(reply[0], action)
        return reply

    def _refusal(self, status: int, action: Any) -> Exception:
        return RunError(REFUSALS[status]) if status in REFUSALS else BadActionError(reprlib.repr(action))


def trainer() -> Trainer:
    """What the engine calls to play a run, in a worker or in its own process."""
    return train_and_play


def train_and_play(train: Callable[[Any], Any], opening: bytes, exchange: Exchange) -> None:
    """Calls `train`, and then has the policy that it returns play for as long as the run asks."""
    env = HiddenEnv(opening, exchange)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(env.np_random.integers(2**31))
    policy = train(env)
    reply = env._ask(HAND_OVER)
    if reply[0] != OVER and not callable(policy):
        raise RunError("no_policy")
    while reply[0] != OVER:
        reply = env._act(policy(env._observations.unpack(reply, HEAD.size)))
