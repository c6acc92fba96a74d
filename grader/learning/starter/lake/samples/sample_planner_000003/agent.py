import numpy as np


def train(env):
    squares = env.observation_space.n
    moves = np.zeros((squares, 4, squares))
    paid = np.zeros((squares, 4))
    tries = np.zeros((squares, 4))
    square, _ = env.reset()
    while env.steps_left:
        move = tries[square].argmin()
        landed, reward, terminated, truncated, _ = env.step(move)
        tries[square, move] += 1
        paid[square, move] += reward
        moves[square, move, landed] += 1
        square = env.reset()[0] if terminated or truncated else landed

    q = np.zeros((squares, 4))
    for _ in range(100):
        q = (paid + 0.98 * moves @ q.max(axis=1)) / np.maximum(tries, 1)
    return lambda square: q[square].argmax()
