"""A bandit with ten arms. Students get this file."""

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from grader.learning.homework import Homework


class Arms(gymnasium.Env):
    """Each arm's mean is drawn from N(0, 1), and it pays that plus noise from N(0, 1)."""

    observation_space, action_space = Discrete(1), Discrete(10)

    def __init__(self, seed):
        self.means = np.random.default_rng(seed).normal(size=10)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, arm):
        return 0, self.np_random.normal(self.means[arm]), False, False, {}


class TenArms(Homework):
    environments = {"arms": Arms}
    steps = 500
    episodes = 0  # so the rewards earned while learning are scored
    textbook = ["epsilon_greedy"]
    reference = "upper_bound"
