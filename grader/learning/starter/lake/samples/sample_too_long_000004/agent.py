def train(env):
    best = {}
    for _ in range(500):
        state, _ = env.reset()
        path, done = {}, False
        while not done:
            path[state] = env.action_space.sample()
            state, reward, terminated, truncated, _ = env.step(path[state])
            done = terminated or truncated
        if reward:
            best = path
    return lambda state: best.get(state, 0)
