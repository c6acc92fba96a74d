"""The rules of the recommender, after RECGym (Kiyohara et al., arXiv:2311.18206).

A vector's features are on the last axis, so each rule serves one user or many.
"""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from scipy.special import ndtri

from grader.assignment import Floats

RewardType = Literal["continuous", "binary"]


class UserModel(Protocol):
    """What an environment asks of a user."""

    def preference_dynamics(self, state: Floats, item: Floats, rng: np.random.Generator) -> Floats:
        """The state after the user has been shown the item."""

    def reward(self, state: Floats, item: Floats, rng: np.random.Generator) -> float:
        """The reward for showing the item, before the state moves."""


@dataclass(frozen=True)
class DriftingUser:
    """Likes an item by s·v, and drifts towards what they like and away from what they dislike."""

    reward_type: RewardType = "continuous"
    reward_std: float = 0.0
    alpha: float = 1.0

    def preference_dynamics(self, state: Floats, item: Floats, rng: object = None) -> Floats:
        """The state after the item: s + alpha (s·v) v, scaled to unit length."""
        return unit(state + self.alpha * affinity(state, item)[..., None] * item)

    def reward(self, state: Floats, item: Floats, rng: np.random.Generator) -> float:
        """A random reward for showing the item in this state."""
        return float(self.payoff(affinity(state, item), np.asarray(rng.random())))

    def mean_reward(self, liking: Floats) -> Floats:
        """The expected reward at an affinity: its sigmoid if rewards are binary, and otherwise itself."""
        return 1 / (1 + np.exp(-liking)) if self.reward_type == "binary" else liking

    def payoff(self, liking: Floats, chance: Floats) -> Floats:
        """The reward, given a uniform draw."""
        if self.reward_type == "binary":
            return np.asarray(chance < self.mean_reward(liking), np.float64)
        return liking + self.reward_std * normal(chance)


def affinity(state: Floats, item: Floats) -> Floats:
    """How much a user in `state` likes `item`: the dot product s·v."""
    liking: Floats = np.vecdot(state, item)
    return liking


def unit(vectors: Floats) -> Floats:
    """Each vector scaled to length 1."""
    return vectors / np.sqrt(affinity(vectors, vectors))[..., None]


def features(chances: Floats) -> Floats:
    """Users or items from uniform draws: uniform on [−1, 1], each scaled to unit length."""
    return unit(2 * chances - 1)


def normal(chances: Floats) -> Floats:
    """Standard normal draws from uniform ones on [0, 1)."""
    return np.asarray(ndtri(np.maximum(chances, 2.0**-53)))


def glimpse(state: Floats, noise: Floats) -> Floats:
    """What an agent is shown of the state: it plus the noise, clipped to [−1, 1]."""
    return np.minimum(np.maximum(state + noise, -1), 1)
