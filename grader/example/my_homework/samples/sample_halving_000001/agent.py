def guessing_agent(env_info):
    return (env_info["low"] + env_info["high"]) // 2
