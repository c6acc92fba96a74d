"""A sample submission: a Bayesian filter for each arm, which allows for a redraw on any turn."""

import numpy as np

GRID = np.linspace(0.05, 0.95, 10)
LIKELIHOOD = (1 - GRID, GRID)
POWERS = np.array([GRID, GRID**2]).T
CHANGE = 0.06
beliefs = np.empty((2, len(GRID)))


def minimal_information_agent(env_info):
    history = env_info["history"]
    if env_info["current_turn"] == 0:
        beliefs.fill(1 / len(GRID))
    else:
        pulled = beliefs[history["actions"][-1]]
        likelihood = LIKELIHOOD[int(history["rewards"][-1])]
        pulled *= likelihood / (pulled @ likelihood)
        beliefs[:] = (1 - CHANGE) * beliefs + CHANGE / len(GRID)
    worth = [mean + 2.5 * (square - mean**2) for mean, square in (beliefs @ POWERS).tolist()]
    return int(worth[1] > worth[0])
