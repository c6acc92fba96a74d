"""A sample: steps on a new square if there is one next to it, and otherwise wanders."""

import random


def coverage_agent(env_info):
    above, level, below = env_info["neighbourhood"]
    squares = [level[2], above[1], level[0], below[1]]
    if 0 in squares:
        return squares.index(0)
    return random.choice([move for move in range(4) if squares[move] == 2])
