"""A sample: goes to the neighbour that it has visited least, and among those to the nearest to the target."""

import math
from collections import Counter

visits = Counter()


def gridworld_agent(env_info):
    if env_info["current_turn"] == 0:
        visits.clear()
    x, y = env_info["position"]
    visits[x, y] += 1
    ends = [(x + 1, y), (x, y - 1), (x - 1, y), (x, y + 1)]
    free = [move for move in range(4) if not env_info["blocked"][move]]
    return min(free, key=lambda move: (visits[ends[move]], math.dist(ends[move], env_info["target"])))
