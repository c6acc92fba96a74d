"""The baselines. Each plays many games at once."""

from abc import ABC, abstractmethod

import numpy as np

from grader.assignment import Floats
from grader.bandits.games import Bools, Games, Sight
from grader.bandits.metrics import NOT_PLAYED, Arms
from grader.bandits.rules import Rules


class Policy(ABC):
    """A baseline that plays many games at once. It keeps successes and pulls, indexed [arm, game]."""

    def __init__(self, rules: Rules, seen: Sight, games: int, rng: np.random.Generator) -> None:
        self.rules, self.seen, self.games, self.rng = rules, seen, games, rng
        self.successes = np.zeros((2, games))
        self.pulls = np.zeros((2, games))

    @abstractmethod
    def preference(self, turn: int) -> Floats:
        """For each game: positive for arm 1, negative for arm 0, and zero to flip a coin."""

    def learn(self, pulled_1: Bools, paid: Bools) -> None:
        """Take in a turn: for each game, whether arm 1 was pulled and whether the pull paid."""
        pulled = np.array([~pulled_1, pulled_1])
        self.pulls += pulled
        self.successes += pulled & paid

    def compare(self, values: Floats, turn: int) -> Floats:
        """Arm 1's value less arm 0's, which is p1 itself where that is visible."""
        arm_0 = values[0] if self.seen.p1 is None else self.seen.p1[:, turn]
        difference: Floats = values[1] - arm_0
        return difference


class CoinFlip(Policy):
    """Pulls an arm at random."""

    def preference(self, turn: int) -> Floats:
        """Always zero."""
        return np.zeros(self.games)


class Greedy(Policy):
    """Pulls the arm with the higher mean so far, counting one success and one failure in advance."""

    def preference(self, turn: int) -> Floats:
        """The difference of the two means."""
        return self.compare((self.successes + 1) / (self.pulls + 2), turn)


class EpsilonGreedy(Greedy):
    """Greedy, but flips a coin with chance ε."""

    def preference(self, turn: int) -> Floats:
        """Greedy's, or zero in the games that explore on this turn."""
        explores = self.rng.random(self.games) < self.rules.epsilon
        return np.where(explores, 0.0, super().preference(turn))


class DiscountedGreedy(Greedy):
    """Greedy, with old pulls counting for less."""

    def learn(self, pulled_1: Bools, paid: Bools) -> None:
        """Shrink the counts by `discount`, then add this turn."""
        self.successes *= self.rules.discount
        self.pulls *= self.rules.discount
        super().learn(pulled_1, paid)


class UCB1(Policy):
    """Pulls the arm with the higher upper confidence bound (Auer, Cesa-Bianchi and Fischer, 2002)."""

    UNTRIED = 1e9  # finite, so that two untried arms tie

    def preference(self, turn: int) -> Floats:
        """The difference of the two bounds."""
        pulls = np.maximum(self.pulls, 1)
        bound = self.successes / pulls + np.sqrt(2 * np.log(turn + 1) / pulls)
        return self.compare(np.where(self.pulls == 0, self.UNTRIED, bound), turn)


class Thompson(Policy):
    """Pulls the arm with the higher draw from its Beta posterior (Thompson, 1933)."""

    def preference(self, turn: int) -> Floats:
        """The difference of the two draws."""
        return self.compare(self.rng.beta(1 + self.successes, 1 + self.pulls - self.successes), turn)


class Threshold(Policy):
    """Arm 0 when p1 beats what a fresh arm pays on average."""

    def preference(self, turn: int) -> Floats:
        """A fresh arm's mean less p1."""
        return self.compare(np.full((2, self.games), self.rules.mean_probability), turn)


class WinStayLoseShift(Policy):
    """Keeps an arm that has just paid, and leaves one that has not (Robbins, 1952)."""

    wants_1: Bools

    def preference(self, turn: int) -> Floats:
        """A coin on the first turn, and then ±1."""
        return np.where(self.wants_1, 1.0, -1.0) if turn else np.zeros(self.games)

    def learn(self, pulled_1: Bools, paid: Bools) -> None:
        """Remember only which arm comes next."""
        self.wants_1 = pulled_1 == paid


BASELINES: dict[str, type[Policy]] = {
    "coin_flip": CoinFlip,
    "greedy": Greedy,
    "epsilon_greedy": EpsilonGreedy,
    "ucb1": UCB1,
    "thompson": Thompson,
    "discounted_greedy": DiscountedGreedy,
    "threshold": Threshold,
    "win_stay_lose_shift": WinStayLoseShift,
}
TEXTBOOK = ("greedy", "epsilon_greedy", "ucb1", "thompson")


def play_policy(policy: Policy, games: Games) -> Arms:
    """Let a policy play all the games, and return the arms that it pulls."""
    arms = np.empty(games.live.shape, np.int8)
    coins = policy.rng.random(arms.shape[::-1]) < 0.5
    for turn in range(int(games.turns.max())):
        preference = policy.preference(turn)
        pulled_1 = np.where(preference == 0, coins[turn], preference > 0)
        policy.learn(pulled_1, np.where(pulled_1, games.pays[:, turn, 1], games.pays[:, turn, 0]))
        arms[:, turn] = pulled_1
    arms[~games.live] = NOT_PLAYED
    return arms
