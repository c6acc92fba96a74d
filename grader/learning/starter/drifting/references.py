"""The rungs' agents. This file stays out of the students' kit."""

import numpy as np


def epsilon_greedy(env):
    """A constant step size forgets old rewards."""
    values = np.zeros(5)
    env.reset()
    while env.steps_left:
        arm = env.action_space.sample() if env.np_random.random() < 0.2 else values.argmax()
        values[arm] += 0.1 * (env.step(arm)[1] - values[arm])


def kalman_filter(env):
    """An arm that is left alone grows uncertain, and so worth another pull."""
    means, variances = np.zeros(5), np.ones(5)
    env.reset()
    while env.steps_left:
        means, variances = 0.99 * means, 0.99**2 * variances + 0.14**2
        arm = (means + 1.5 * np.sqrt(variances)).argmax()
        variances[arm] /= variances[arm] + 1
        means[arm] += variances[arm] * (env.step(arm)[1] - means[arm])
