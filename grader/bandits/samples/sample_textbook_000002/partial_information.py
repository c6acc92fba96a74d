"""A sample submission: epsilon-greedy, straight from class."""

import random
from itertools import compress


def partial_information_agent(env_info):
    if random.random() < 0.1:
        return random.randint(0, 1)
    actions, rewards = env_info["history"]["actions"], env_info["history"]["rewards"]
    return int((sum(compress(rewards, actions)) + 1) / (sum(actions) + 2) > env_info["p1"])
