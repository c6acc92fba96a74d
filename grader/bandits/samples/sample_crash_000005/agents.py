"""A sample submission with three common mistakes."""


def full_information_agent(env_info):
    return 0 if env_info["p1"] > env_info["history"]["p2"][-1] else 1  # p2 is never shown


def partial_information_agent(env_info):
    progress = env_info["current_turn"] / (env_info["total_turns"] - 1)  # a game can last one turn
    return 0 if env_info["p1"] > 0.55 - 0.05 * progress else 1


def minimal_information_agent(env_info):
    history = env_info["history"]
    if env_info["current_turn"] == 0:
        return 0
    if env_info["current_turn"] < 150:  # and after that, None
        return history["actions"][-1] if history["rewards"][-1] else 1 - history["actions"][-1]
    return None
