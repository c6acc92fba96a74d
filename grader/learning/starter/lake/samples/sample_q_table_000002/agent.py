import numpy as np


class Learner:
    def __init__(self, states, actions):
        self.q = np.ones((states, actions))

    def choose(self, state):
        return self.q[state].argmax()

    def update(self, state, action, reward, following, terminated):
        future = 0 if terminated else 0.95 * self.q[following].max()
        self.q[state, action] += 0.2 * (reward + future - self.q[state, action])


def train(env):
    learner = Learner(env.observation_space.n, env.action_space.n)
    while env.steps_left:
        observation, _ = env.reset()
        done = False
        while not done:
            action = learner.choose(observation)
            following, reward, terminated, truncated, _ = env.step(action)
            learner.update(observation, action, reward, following, terminated)
            observation, done = following, terminated or truncated
    return learner.choose
