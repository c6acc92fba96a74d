"""A bandit with a continuous action: a price. Students get this file."""

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from grader.learning.homework import Homework


class Shop(gymnasium.Env):
    """A customer buys if the price is below what they would pay, which varies around a hidden value."""

    observation_space, action_space = Discrete(1), Box(0, 1, (1,))

    def __init__(self, seed):
        self.value = np.random.default_rng(seed).uniform(0.2, 0.8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, price):
        buys = price[0] < self.np_random.logistic(self.value, 0.05)
        return 0, price[0] * buys, False, False, {}


class Pricing(Homework):
    environments = {"shop": Shop}
    steps = 500
    episodes = 0  # so the rewards earned while learning are scored
    textbook = ["epsilon_greedy"]
    reference = "bayesian"
