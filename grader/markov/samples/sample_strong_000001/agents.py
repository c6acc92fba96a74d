"""A sample: one filter over every chain that the game may have, which is a single chain if it is shown."""

from itertools import product

import numpy as np

PAIRS = list(product((0, 1), repeat=2))


def typical_chain(sources, stays):
    """The joint matrix when each arm takes its source's state with that chance."""
    matrix = np.ones((4, 4))
    for (row, now), (column, then), arm in product(enumerate(PAIRS), enumerate(PAIRS), (0, 1)):
        matrix[row, column] *= stays[arm] if then[arm] == now[sources[arm]] else 1 - stays[arm]
    return matrix


def candidates(*sources):
    return np.array(
        [typical_chain(pair, stays) for pair in sources for stays in product((0.89, 0.11), repeat=2)]
    )


INDEPENDENT = candidates((0, 1))
ANY = candidates((0, 1), (0, 1), (0, 1), (0, 1), (1, 0), (1, 0), (0, 0), (1, 1))


class Tracker:
    def __init__(self, if_unknown):
        self.if_unknown = if_unknown

    def start(self, env_info):
        if "joint_transition_matrix" in env_info:
            self.matrices = env_info["joint_transition_matrix"][None]
        elif "transition_matrices" in env_info:
            self.matrices = np.kron(*env_info["transition_matrices"])[None]
        else:
            self.matrices = self.if_unknown
        self.pays = np.array(env_info.get("state_rewards", (0.15, 0.85)))[np.transpose(PAIRS)]
        self.likelihoods = np.array([1 - self.pays, self.pays])
        self.belief = np.ones((len(self.matrices), 1, 4))

    def choose(self, env_info):
        if env_info["current_turn"] == 0:
            self.start(env_info)
        else:
            history = env_info["history"]
            seen = self.likelihoods[int(history["rewards"][-1]), history["actions"][-1]]
            self.belief = (self.belief * seen) @ self.matrices
        both_bad, only_1, only_0, both_good = self.belief.sum(axis=0)[0].tolist()
        self.belief /= both_bad + only_1 + only_0 + both_good
        return int(only_1 > only_0)


separate, anything = Tracker(INDEPENDENT), Tracker(ANY)


def problem1_agent(env_info):
    return separate.choose(env_info)


def problem2_agent(env_info):
    return separate.choose(env_info)


def problem3_agent(env_info):
    return anything.choose(env_info)


def problem4_agent(env_info):
    return anything.choose(env_info)
