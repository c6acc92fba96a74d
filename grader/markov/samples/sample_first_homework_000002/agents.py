"""A sample: the first homework's agent, handed in again. It forgets old rewards, and ignores the chains."""

wins, pulls = [0.0, 0.0], [0.0, 0.0]


def forgetful(env_info):
    history = env_info["history"]
    for arm in (0, 1):
        keep = 0.7 if env_info["current_turn"] else 0
        wins[arm] *= keep
        pulls[arm] *= keep
    if history["actions"]:
        wins[history["actions"][-1]] += history["rewards"][-1]
        pulls[history["actions"][-1]] += 1
    return int((wins[1] + 1) / (pulls[1] + 2) > (wins[0] + 1) / (pulls[0] + 2))


problem1_agent = problem2_agent = problem3_agent = problem4_agent = forgetful
