"""A sample submission: Thompson sampling, straight from class."""

import random


def full_information_agent(env_info):
    history = env_info["history"]
    paid = [reward for arm, reward in zip(history["actions"], history["rewards"], strict=True) if arm == 1]
    return int(random.betavariate(1 + sum(paid), 1 + len(paid) - sum(paid)) > env_info["p1"])
