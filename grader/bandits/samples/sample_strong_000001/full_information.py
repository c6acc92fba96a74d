"""A sample submission: it starts afresh whenever p1 changes, and explores while that can still pay."""

from stretch import Stretch

memory = Stretch()


def full_information_agent(env_info):
    return memory.choose(env_info)
