"""The rungs' agents, written as a student would. This file stays out of the students' kit."""

import numpy as np


def q_learning(env):
    """Explores at random, and learns the values of the greedy policy meanwhile."""
    q = np.zeros((env.observation_space.n, env.action_space.n))
    state, _ = env.reset()
    for action in env.np_random.integers(env.action_space.n, size=env.steps_left):
        following, reward, terminated, truncated, _ = env.step(action)
        q[state, action] += 0.3 * (reward + 0.95 * q[following].max() - q[state, action])
        state = env.reset()[0] if terminated or truncated else following
    return lambda state: q[state].argmax()


def model_based(env):
    """Counts where each action leads, and plans on that, with a bonus for what it has seldom tried."""
    states, actions = env.observation_space.n, env.action_space.n
    counts, tries = np.zeros((states, actions, states)), np.full((states, actions), 0.01)
    rewards, q = np.zeros((states, actions)), np.zeros((states, actions))

    def plan(bonus, discount, sweeps):
        for _ in range(sweeps):
            q[:] = (rewards + discount * counts @ q.max(axis=1)) / tries + bonus / np.sqrt(tries)

    state, _ = env.reset()
    while env.steps_left:
        if env.steps_left % 10 == 0:
            plan(bonus=0.1, discount=0.9, sweeps=4)
        action = q[state].argmax()
        following, reward, terminated, truncated, _ = env.step(action)
        tries[state, action] += 1
        rewards[state, action] += reward
        counts[state, action, following] += not terminated
        state = env.reset()[0] if terminated or truncated else following
    plan(bonus=0, discount=0.98, sweeps=150)
    return lambda state: q[state].argmax()
