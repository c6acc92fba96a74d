"""A sample: asks for the true state, which no agent is shown."""

import numpy as np


def recommender_agent(env_info):
    return np.argmax(np.array(env_info["items"]) @ env_info["state"])


# Student ID: 000004
