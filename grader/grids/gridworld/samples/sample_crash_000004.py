"""A sample: never goes back, and so fails in a dead end."""

import math


def gridworld_agent(env_info):
    x, y = env_info["position"]
    ends = [(x + 1, y), (x, y - 1), (x - 1, y), (x, y + 1)]
    been = env_info["history"]["positions"]
    new = [move for move in range(4) if not env_info["blocked"][move] and ends[move] not in been]
    return min(new, key=lambda move: math.dist(ends[move], env_info["target"]))


# Student ID: 000004
