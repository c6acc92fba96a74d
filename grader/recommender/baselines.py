"""The baselines. Each plays many games at once, on what a student's agent is shown."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from grader.assignment import Floats
from grader.recommender.games import Items
from grader.recommender.rules import Rules


class Policy(ABC):
    def __init__(self, rules: Rules, binary: NDArray[np.bool_], rng: np.random.Generator) -> None:
        self.rules, self.binary, self.rng, self.items = rules, binary, rng, rules.item_features()

    @abstractmethod
    def choose(self, turn: int, observations: Floats, last_rewards: Floats) -> Items: ...

    def best_for(self, states: Floats) -> Items:
        best: Items = (states @ self.items.T).argmax(axis=1)
        return best


class RandomItem(Policy):
    def choose(self, turn: int, observations: Floats, last_rewards: Floats) -> Items:
        return self.rng.integers(len(self.items), size=len(observations))


class LatestObservation(Policy):
    """Takes what it sees for the truth."""

    def choose(self, turn: int, observations: Floats, last_rewards: Floats) -> Items:
        return self.best_for(observations)


class AverageObservation(Policy):
    """Greedy on the mean of the observations so far, as if the user never changed."""

    total: Floats

    def choose(self, turn: int, observations: Floats, last_rewards: Floats) -> Items:
        self.total = self.total + observations if turn else observations
        return self.best_for(self.total)


BASELINES: dict[str, type[Policy]] = {
    "random": RandomItem,
    "latest": LatestObservation,
    "average": AverageObservation,
}
