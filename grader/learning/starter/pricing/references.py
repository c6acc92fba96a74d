"""The rungs' agents. This file stays out of the students' kit."""

import numpy as np


def epsilon_greedy(env):
    """Takes ten prices for the arms of a bandit."""
    totals, offers = np.ones(10), np.ones(10)
    env.reset()
    while env.steps_left:
        arm = env.np_random.integers(10) if env.np_random.random() < 0.2 else (totals / offers).argmax()
        totals[arm] += env.step([(arm + 0.5) / 10])[1]
        offers[arm] += 1


def bayesian(env):
    """Keeps a belief about the hidden value, and asks the price that pays most under it."""
    prices, values = np.linspace(0.01, 1, 100), np.linspace(0.2, 0.8, 60)
    chances = 1 / (1 + np.exp((prices[:, None] - values) / 0.05))  # of a sale, by price and value
    belief = np.ones(60)
    env.reset()
    while env.steps_left:
        best = (prices * (chances @ belief)).argmax()
        belief *= chances[best] if env.step([prices[best]])[1] else 1 - chances[best]
        belief /= belief.sum()
