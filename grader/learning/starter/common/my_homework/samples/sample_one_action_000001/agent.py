def train(env):
    steps = env.steps_left // 20
    tried = []
    env.reset()
    for _ in range(10):
        action, total = env.action_space.sample(), 0
        for _ in range(steps):
            _, reward, terminated, truncated, _ = env.step(action)
            total += reward
            if terminated or truncated:
                env.reset()
        tried.append((total, action))
    _, best = max(tried, key=lambda pair: pair[0])
    return lambda observation: best
