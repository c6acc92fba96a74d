"""A sample with two slips: the idle arm never moves, and the last agent reads a key that may be absent."""

good = [0.5, 0.5]


def problem1_agent(env_info):
    if env_info["current_turn"] == 0:
        good[:] = 0.5, 0.5
        return 0
    arm, paid = env_info["history"]["actions"][-1], env_info["history"]["rewards"][-1]
    if_bad, if_good = (chance if paid else 1 - chance for chance in env_info["state_rewards"])
    was_good = good[arm] * if_good / (good[arm] * if_good + (1 - good[arm]) * if_bad)
    matrix = env_info["transition_matrices"][arm]
    good[arm] = was_good * matrix[1, 1] + (1 - was_good) * matrix[0, 1]
    return int(good[1] > good[0])


def problem2_agent(env_info):
    history = env_info["history"]
    if not history["actions"]:
        return 0
    return history["actions"][-1] if history["rewards"][-1] else 1 - history["actions"][-1]


def problem3_agent(env_info):
    return problem2_agent(env_info)


def problem4_agent(env_info):
    if env_info["current_turn"] > env_info["total_turns"]:
        return 0
    return problem2_agent(env_info)
