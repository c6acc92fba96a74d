"""A sample submission that looks its answers up in a table, which it builds when it loads."""

import numpy as np

WINDOW = 8
OPTIMISM = np.zeros((WINDOW + 1, WINDOW + 1))
for wins in range(WINDOW + 1):
    for losses in range(WINDOW + 1):
        OPTIMISM[wins, losses] = (wins + 1.3) / (wins + losses + 2.3)


def worth(history, arm):
    recent = zip(history["actions"][-WINDOW:], history["rewards"][-WINDOW:], strict=True)
    paid = [reward for pulled, reward in recent if pulled == arm]
    return OPTIMISM[paid.count(1.0), paid.count(0.0)]


def full_information_agent(env_info):
    return worth(env_info["history"], 1) > env_info["p1"]


def partial_information_agent(env_info):
    return worth(env_info["history"], 1) > env_info["p1"]


def minimal_information_agent(env_info):
    return worth(env_info["history"], 1) > worth(env_info["history"], 0)
