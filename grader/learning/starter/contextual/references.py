"""The rungs' agents. This file stays out of the students' kit."""

import numpy as np


def epsilon_greedy(env):
    """Fits each arm's weights by gradient descent."""
    weights, (context, _) = np.zeros((5, 4)), env.reset()
    while env.steps_left:
        arm = env.action_space.sample() if env.np_random.random() < 0.2 else (weights @ context).argmax()
        following, reward, *_ = env.step(arm)
        weights[arm] += 0.05 * (reward - weights[arm] @ context) * context
        context = following


def lin_ucb(env):
    """Bayesian linear regression for each arm, and the highest upper bound."""
    weights, covariances, (context, _) = np.zeros((5, 4)), np.array([np.eye(4)] * 5), env.reset()
    while env.steps_left:
        spreads = covariances @ context
        arm = (weights @ context + np.sqrt(spreads @ context)).argmax()
        following, reward, *_ = env.step(arm)
        gain = spreads[arm] / (1 + spreads[arm] @ context)
        weights[arm] += gain * (reward - weights[arm] @ context)
        covariances[arm] -= np.outer(gain, spreads[arm])
        context = following
