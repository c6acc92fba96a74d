"""A sample: the item that best fits the average of the observations."""

import numpy as np


def recommender_agent(env_info):
    seen = [*env_info["history"]["observations"], env_info["observation"]]
    return np.argmax(np.array(env_info["items"]) @ np.mean(seen, axis=0))
