"""A sample: walks straight at the target, whatever is in the way."""


def gridworld_agent(env_info):
    (x, y), (target_x, target_y) = env_info["position"], env_info["target"]
    if x != target_x:
        return 0 if x < target_x else 2
    return 3 if y < target_y else 1
