"""A bandit whose arms drift. Students get this file."""

import gymnasium
from gymnasium.spaces import Discrete

from grader.learning.homework import Homework


class Arms(gymnasium.Env):
    """Five means start from N(0, 1), and each step pulls them towards 0 and shakes them. Pay has noise."""

    observation_space, action_space = Discrete(1), Discrete(5)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.means = self.np_random.normal(size=5)
        return 0, {}

    def step(self, arm):
        self.means = 0.99 * self.means + self.np_random.normal(0, 0.14, size=5)
        return 0, self.np_random.normal(self.means[arm]), False, False, {}


class Drifting(Homework):
    environments = {"arms": lambda seed: Arms()}
    steps = 500
    episodes = 0  # so the rewards earned while learning are scored
    textbook = ["epsilon_greedy"]
    reference = "kalman_filter"
