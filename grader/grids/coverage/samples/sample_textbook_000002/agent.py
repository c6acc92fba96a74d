"""A sample: depth-first search that tries down, left, up and right, in that order."""

way_back = []


def coverage_agent(env_info):
    if env_info["current_turn"] == 0:
        way_back.clear()
    above, level, below = env_info["neighbourhood"]
    for move, square in [(3, below[1]), (2, level[0]), (1, above[1]), (0, level[2])]:
        if square == 0:
            way_back.append((move + 2) % 4)
            return move
    return way_back.pop()
