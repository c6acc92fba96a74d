"""A sample: heads for the target, and takes a random free step now and then."""

import math
import random

MOVES = [(1, 0), (0, -1), (-1, 0), (0, 1)]


def gridworld_agent(env_info):
    x, y = env_info["position"]
    free = [move for move in range(4) if not env_info["blocked"][move]]
    if random.random() < 0.25:
        return random.choice(free)
    return min(free, key=lambda m: math.dist((x + MOVES[m][0], y + MOVES[m][1]), env_info["target"]))
