"""The homework. Students get this file, so the rungs' agents are in references.py."""

import gymnasium
import numpy as np

from grader.learning.homework import Homework


def lake(seed):
    """Slippery ice, with two holes that lie elsewhere in each run."""
    squares = np.random.default_rng(seed).permutation(list("HH" + "F" * 12))
    rows = np.reshape(["S", *squares, "G"], (4, 4))
    return gymnasium.make("FrozenLake-v1", desc=["".join(row) for row in rows])


class Lake(Homework):
    environments = {"lake": lake}  # each is a function from a seed to an environment
    steps = 1500  # the budget of one run's training
    episodes = 20  # on which the policy is then scored; with 0, the training's own rewards are
    textbook = ["q_learning"]  # scores 6. A rung is a function of references.py, or just a return
    reference = "model_based"  # scores 10. Random play scores 0
