"""A sample submission: the simplest rules that do better than chance."""


def full_information_agent(env_info):
    return 0 if env_info["p1"] > 0.5 else 1


def partial_information_agent(env_info):
    return 0 if env_info["p1"] > 0.5 else 1


def minimal_information_agent(env_info):
    return env_info["history"]["rewards"].count(0.0) % 2  # switch arms after every loss
