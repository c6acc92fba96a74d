"""The rungs' agents. This file stays out of the students' kit."""

import numpy as np


def epsilon_greedy(env):
    totals, pulls = np.zeros(10), np.ones(10)
    env.reset()
    while env.steps_left:
        arm = env.action_space.sample() if env.np_random.random() < 0.2 else (totals / pulls).argmax()
        totals[arm] += env.step(arm)[1]
        pulls[arm] += 1


def upper_bound(env):
    """The posterior's mean, plus two of its standard deviations."""
    totals, pulls = np.zeros(10), np.ones(10)
    env.reset()
    while env.steps_left:
        arm = (totals / pulls + 2 / np.sqrt(pulls)).argmax()
        totals[arm] += env.step(arm)[1]
        pulls[arm] += 1
