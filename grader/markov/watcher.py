"""What someone who knows the chains believes while they watch an agent play.

This is the handout's forward filter, run in hindsight on the agent's own pulls. It chooses nothing.
"""

import numpy as np

from grader.assignment import Floats
from grader.bandits.metrics import NOT_PLAYED, Arms, reward_by_turn
from grader.markov.games import ChainGames


def pulled_chances(games: ChainGames, arms: Arms) -> Floats:
    """[turn, joint state, game]: the chance that the arm pulled would pay."""
    p = games.chains.p.T
    chances: Floats = np.where(arms.T[:, None] == 1, p[1], p[0])
    return chances


def likelihoods(games: ChainGames, arms: Arms) -> Floats:
    """[turn, joint state, game]: the chance of the reward that came; 1 on a turn that was not played."""
    chances = pulled_chances(games, arms)
    of_reward = np.where(reward_by_turn(games, arms).T[:, None] > 0, chances, 1 - chances)
    return np.where(arms.T[:, None] == NOT_PLAYED, 1, of_reward)


def beliefs(games: ChainGames, arms: Arms, matrix: Floats, after_arm_1: Floats | None = None) -> Floats:
    """[turn, joint state, game]: the belief before each pull, if the states move by [game, from, to].

    `after_arm_1` takes the place of `matrix` after a pull of arm 1.
    """
    seen, moves = likelihoods(games, arms), np.ascontiguousarray(matrix.transpose(1, 2, 0))
    before = np.full(seen.shape, 1 / 4)
    for turn in range(1, len(before)):
        weights = before[turn - 1] * seen[turn - 1]
        moved = np.einsum("ig,ijg->jg", weights, moves)
        if after_arm_1 is not None:
            moved = np.where(arms[:, turn - 1] == 1, np.einsum("ig,gij->jg", weights, after_arm_1), moved)
        before[turn] = moved / moved.sum(axis=0)
    return before


def expected(belief: Floats, values: Floats) -> Floats:
    """[game, turn]: the mean of `values`, which are [game, joint state], under each turn's belief."""
    means: Floats = np.einsum("tig,ig->gt", belief, np.ascontiguousarray(values.T))
    return means
