"""A lower bound on any agent's loss, by backward induction for an agent that is shown the chains.

After a pull, the two arms' chances of being good are all that matters for the future: the arms are then
independent, or else only the leader's state has any effect. The least regret to come is concave in each of
those chances. So interpolating it on a grid can only understate it, and the result is a bound.
"""

from functools import cache

import numpy as np
from scipy import sparse

from grader.assignment import CellLimit, Floats
from grader.markov.chains import Chains
from grader.markov.games import kind_and_horizon, length_chances, mean_turns
from grader.markov.observation import STATES
from grader.markov.references import spread_of_chains
from grader.markov.rules import Rules

POINTS = 17  # of the grid, for each arm
CHAINS = 256  # over which the bound is averaged
NEGLIGIBLE = 1e-6  # of a geometric game's regret; leaving it out only lowers the bound


def lowest_loss(rules: Rules, cell: str) -> CellLimit:
    """The bound for one cell. It also holds, more loosely, where the chains are unknown."""
    kind, horizon = kind_and_horizon(cell)
    if horizon == "geometric":
        turns = int(np.log(NEGLIGIBLE) / np.log(rules.discount_factor))
        regret = _mean_regrets(rules, kind, turns, rules.discount_factor)[-1]
    else:
        chances = length_chances(rules, horizon)
        regret = _mean_regrets(rules, kind, len(chances), 1.0) @ chances
    return CellLimit(100 * float(regret) / mean_turns(rules, horizon), exact=False)


@cache
def _mean_regrets(rules: Rules, kind: str, turns: int, going_on: float) -> Floats:
    regrets: Floats = least_regrets(spread_of_chains(rules, kind, CHAINS), turns, going_on).mean(axis=1)
    return regrets


def least_regrets(chains: Chains, turns: int, going_on: float = 1.0) -> Floats:
    """[T − 1, chain]: the bound on the regret of a game of T turns, that goes on with that chance."""
    good = np.linspace(0, 1, POINTS)
    one_arm = np.column_stack([1 - good, good])
    # [chain, point, joint state]: the belief before the next pull. A last point stands for a game's start.
    beliefs = np.pad(
        np.kron(one_arm, one_arm) @ chains.matrix, ((0, 0), (0, 1), (0, 0)), constant_values=1 / 4
    )
    costs = beliefs @ (chains.p.max(axis=2, keepdims=True) - chains.p)
    arms = [(costs[..., arm].ravel(), _moves(beliefs, chains.p[:, None, :, arm])) for arm in (0, 1)]
    regret, at_start = np.zeros(costs[..., 0].size), []
    for _ in range(turns):
        regret = np.minimum(*(cost + going_on * (moves @ regret) for cost, moves in arms))
        at_start.append(regret.reshape(len(beliefs), -1)[:, -1].copy())
    return np.array(at_start)


def _moves(beliefs: Floats, p: Floats) -> sparse.csr_array:
    """The chance of going from each point of each chain to each other, on a pull that pays with chance p."""
    chains, points, _ = beliefs.shape
    first = points * np.arange(chains)[:, None]
    targets, weights = [], []
    for weighed in (beliefs * p, beliefs * (1 - p)):
        chance = weighed.sum(axis=2)
        place = (POINTS - 1) * (weighed @ STATES) / chance[..., None]
        below = np.minimum(place.astype(int), POINTS - 2)
        for corner in STATES:
            targets.append(first + (below + corner) @ (POINTS, 1))
            weights.append(chance * (1 - np.abs(below + corner - place)).prod(axis=2))
    rows, size = np.tile(np.arange(chains * points), len(targets)), chains * points
    return sparse.csr_array((np.ravel(weights), (rows, np.ravel(targets))), (size, size))
