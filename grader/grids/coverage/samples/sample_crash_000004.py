"""A sample: always steps on a new square, and fails when there is none next to it."""


def coverage_agent(env_info):
    above, level, below = env_info["neighbourhood"]
    return [level[2], above[1], level[0], below[1]].index(0)


# Student ID: 000004
