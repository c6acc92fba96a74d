def guessing_agent(env_info):
    low, high = env_info["low"], env_info["high"]
    return low + (high - low) // 3
