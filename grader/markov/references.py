"""The agent that scores 10. It sees only what a student's agent sees, and stays out of the kit.

It keeps a belief over the joint states of every chain that the game may have: the one that it is shown, or
else a spread of those that the rules allow. It pulls the arm that earns more over the next few turns.
"""

from abc import ABC, abstractmethod

import numpy as np

from grader.assignment import Floats
from grader.bandits.games import Bools, Ints
from grader.bandits.metrics import NOT_PLAYED, Arms
from grader.markov.chains import DRAWS, KINDS, Chains
from grader.markov.games import ChainGames
from grader.markov.rules import Rules

DEPTH = 3  # turns that it plans for
CHAINS_A_KIND = 32  # that stand for all the chains of a kind; a multiple of its number of shapes


def spread_of_chains(rules: Rules, kind: str, count: int) -> Chains:
    """Equally likely chains of a kind, which cover the rules' ranges more evenly than random ones."""
    from scipy.stats.qmc import Sobol  # slow to import

    shapes, draws = KINDS[kind], Sobol(DRAWS, scramble=False).random(count) + 1 / 2 / count
    return Chains(rules, np.repeat(shapes, count // len(shapes), axis=0), draws)


def play_reference(rules: Rules, level: str, games: ChainGames) -> Arms:
    """The arms that the reference pulls."""
    arms = np.full(games.live.shape, NOT_PLAYED, np.int8)
    for known in set(games.known.tolist()):
        rows = np.flatnonzero(games.known == known)
        planner = Knowing(games.chains[rows]) if known else Learning(rules, level, len(rows))
        for turn in range(int(games.turns[rows].max())):
            left = np.where(games.told_turns[rows], games.told_turns[rows] - turn, DEPTH)
            arm = planner.choose(left)
            planner.learn(arm, games.pays[rows, turn, arm])
            arms[rows, turn] = arm
    arms[~games.live] = NOT_PLAYED
    return arms


class Planner(ABC):
    """Plays many games at once. An outcome is 2 × the arm pulled + its reward."""

    def __init__(self, chains: Chains) -> None:
        self.matrix = chains.matrix
        self.likelihoods = np.stack([1 - chains.p, chains.p], axis=-1).reshape(-1, 4, 4)
        # [chain, joint state, run]: the chance of each run of DEPTH outcomes, if its arms are pulled.
        self.runs = self.likelihoods
        for _ in range(DEPTH - 1):
            later = self.matrix @ self.runs
            self.runs = (self.likelihoods[..., None] * later[:, :, None]).reshape(len(later), 4, -1)

    @abstractmethod
    def run_chances(self) -> Floats:
        """[run, game]: the chance of each run of outcomes, under the present belief."""

    @abstractmethod
    def learn(self, arm: Ints, paid: Bools) -> None:
        """Weigh the belief by the outcome, and move it on a turn."""

    def choose(self, left: Ints) -> Ints:
        """The first arm of the best plan for DEPTH turns, or for those that are left."""
        chances = self.run_chances()
        later = np.zeros_like(chances)
        for turn in reversed(range(DEPTH)):
            chances, later = (array.reshape(-1, 2, 2, len(left)) for array in (chances, later))
            worth = chances[:, :, 1] * (turn < left) + later[:, :, 0] + later[:, :, 1]
            chances, later = chances[:, 0, 0] + chances[:, 0, 1], np.maximum(worth[:, 0], worth[:, 1])
        arm: Ints = worth[0].argmax(axis=0)
        return arm


class Knowing(Planner):
    """Each game has one chain, which it is shown."""

    def __init__(self, chains: Chains) -> None:
        super().__init__(chains)
        self.belief = np.full(chains.lead.shape, 1 / 4)
        self.runs = np.ascontiguousarray(self.runs.T)

    def run_chances(self) -> Floats:
        """By the game's own chain."""
        chances: Floats = np.einsum("rig,ig->rg", self.runs, np.ascontiguousarray(self.belief.T))
        return chances

    def learn(self, arm: Ints, paid: Bools) -> None:
        """One step of the forward filter."""
        weights = self.belief * self.likelihoods[np.arange(len(arm)), :, 2 * arm + paid]
        self.belief = np.einsum("gi,gij->gj", weights / weights.sum(axis=1, keepdims=True), self.matrix)


class Learning(Planner):
    """All games share a spread of chains, and each has its own belief, as [chain, joint state, game]."""

    def __init__(self, rules: Rules, level: str, games: int) -> None:
        kinds = ("independent", "joint") if level == "problem4" else ("sticky", "alternating", "mixed")
        parts = [spread_of_chains(rules, kind, CHAINS_A_KIND) for kind in kinds]
        super().__init__(
            Chains(rules, np.vstack([p.shapes for p in parts]), np.vstack([p.draws for p in parts]))
        )
        self.belief = np.full((len(self.matrix), 4, games), 1 / 4 / len(self.matrix))

    def run_chances(self) -> Floats:
        """Summed over the chains."""
        return np.tensordot(self.runs, self.belief, axes=((0, 1), (0, 1)))

    def learn(self, arm: Ints, paid: Bools) -> None:
        """The same step for every chain. A chain that foresaw the outcome gains weight."""
        self.belief *= self.likelihoods.take(2 * arm + paid, axis=2)
        self.belief = self.matrix.transpose(0, 2, 1) @ self.belief
        self.belief /= self.belief.sum(axis=(0, 1))
