"""The baselines. Each plays many games at once, on what a student's agent is shown."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from grader.assignment import Floats
from grader.recommender.games import Items
from grader.recommender.rules import Rules


class Policy(ABC):
    """A baseline that plays many games at once. `binary` says which of them have binary rewards."""

    def __init__(self, rules: Rules, binary: NDArray[np.bool_], rng: np.random.Generator) -> None:
        self.rules, self.binary, self.rng, self.items = rules, binary, rng, rules.item_features()

    @abstractmethod
    def choose(self, turn: int, observations: Floats, last_rewards: Floats) -> Items:
        """An item for each game, given its observation on this turn and its reward on the last."""

    def best_for(self, states: Floats) -> Items:
        """For each state, the item with the highest affinity."""
        best: Items = (states @ self.items.T).argmax(axis=1)
        return best


class RandomItem(Policy):
    """Shows any item, with equal chance."""

    def choose(self, turn: int, observations: Floats, last_rewards: Floats) -> Items:
        """A new draw for each game."""
        return self.rng.integers(len(self.items), size=len(observations))


class LatestObservation(Policy):
    """Takes what it sees for the truth."""

    def choose(self, turn: int, observations: Floats, last_rewards: Floats) -> Items:
        """The best item for this turn's observation."""
        return self.best_for(observations)


class AverageObservation(Policy):
    """Greedy on the mean of the observations so far, as if the user never changed."""

    total: Floats

    def choose(self, turn: int, observations: Floats, last_rewards: Floats) -> Items:
        """The best item for the sum of the observations, which points the same way as their mean."""
        self.total = self.total + observations if turn else observations
        return self.best_for(self.total)


BASELINES: dict[str, type[Policy]] = {
    "random": RandomItem,
    "latest": LatestObservation,
    "average": AverageObservation,
}
