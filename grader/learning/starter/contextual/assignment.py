"""A bandit with a context. Students get this file."""

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from grader.learning.homework import Homework


class Arms(gymnasium.Env):
    """An arm pays its hidden weights times the context that was just seen, plus noise from N(0, 1)."""

    observation_space, action_space = Box(-1, 1, (4,), np.float64), Discrete(5)

    def __init__(self, seed):
        self.weights = np.random.default_rng(seed).normal(size=(5, 4))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.context = self.np_random.uniform(-1, 1, 4)
        return self.context, {}

    def step(self, arm):
        reward = self.np_random.normal(self.weights[arm] @ self.context)
        return self.reset()[0], reward, False, False, {}


class Contextual(Homework):
    environments = {"arms": Arms}
    steps = 500
    episodes = 0  # so the rewards earned while learning are scored
    textbook = ["epsilon_greedy"]
    reference = "lin_ucb"
