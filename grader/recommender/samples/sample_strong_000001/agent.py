"""A sample: a Kalman filter on the state, which it moves as the user moves."""

import numpy as np

belief = {}


def update(direction, value, variance):
    gain = belief["cov"] @ direction / (direction @ belief["cov"] @ direction + variance)
    belief["mean"] = belief["mean"] + gain * (value - direction @ belief["mean"])
    belief["cov"] = belief["cov"] - np.outer(gain, direction @ belief["cov"])


def recommender_agent(env_info):
    history, identity = env_info["history"], np.eye(len(env_info["observation"]))
    if env_info["current_turn"] == 0:
        belief.update(items=np.array(env_info["items"]), mean=0 * identity[0], cov=identity / len(identity))
    else:
        item, reward = belief["items"][history["actions"][-1]], history["rewards"][-1]
        if env_info["reward_type"] == "binary":
            update(item, 4 * reward - 2, 4)  # near 0, the sigmoid has a slope of 1/4
        else:
            update(item, reward, 0.25)
        drift = identity + np.outer(item, item)
        mean, cov = drift @ belief["mean"], drift @ belief["cov"] @ drift
        square = mean @ mean + np.trace(cov)
        belief.update(mean=mean / square**0.5, cov=cov / square)

    # Clipping shrinks the signal to about 0.38 of its size, and the noise's variance to 0.74.
    gain = belief["cov"] @ np.linalg.inv(belief["cov"] + identity * 0.74 / 0.38**2)
    belief["mean"] = belief["mean"] + gain @ (np.array(env_info["observation"]) / 0.38 - belief["mean"])
    belief["cov"] = belief["cov"] - gain @ belief["cov"]
    return np.argmax(belief["items"] @ belief["mean"])
