"""A sample: stays with an item for as long as it pays."""

import numpy as np


def recommender_agent(env_info):
    history = env_info["history"]
    if history["rewards"] and history["rewards"][-1] > 0:
        return history["actions"][-1]
    return np.argmax(np.array(env_info["items"]) @ env_info["observation"])
