"""A sample: the handout's filter where the chains are shown. Where they are not, it guesses sticky arms."""

import numpy as np

GUESS = [np.array([[0.9, 0.1], [0.1, 0.9]])] * 2
game = {}


def forward_filter(env_info):
    if env_info["current_turn"] == 0:
        bad, good = env_info.get("state_rewards", [0.15, 0.85])
        game["pays"] = np.array([[bad, bad, good, good], [bad, good, bad, good]])
        game["belief"] = np.full(4, 0.25)
        if "joint_transition_matrix" in env_info:
            game["matrix"] = env_info["joint_transition_matrix"]
        else:
            game["matrix"] = np.kron(*env_info.get("transition_matrices", GUESS))
    else:
        pays = game["pays"][env_info["history"]["actions"][-1]]
        weighed = game["belief"] * (pays if env_info["history"]["rewards"][-1] else 1 - pays)
        game["belief"] = weighed / weighed.sum() @ game["matrix"]
    return int(game["belief"][1] > game["belief"][2])


def problem1_agent(env_info):
    return forward_filter(env_info)


def problem2_agent(env_info):
    return forward_filter(env_info)


def problem3_agent(env_info):
    return forward_filter(env_info)


def problem4_agent(env_info):
    return forward_filter(env_info)
