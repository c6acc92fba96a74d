"""Agents of kinds that the estimator was not tuned on. They play many games at once, like the baselines."""

import numpy as np

from grader.assignment import Floats
from grader.bandits.baselines import DiscountedGreedy, Greedy, Policy
from grader.bandits.games import Bools


class SlidingWindow(Greedy):
    """Counts only the last 15 turns."""

    past: tuple[tuple[Floats, Floats], ...] = ()

    def learn(self, pulled_1: Bools, paid: Bools) -> None:
        pulled = np.array([~pulled_1, pulled_1])
        super().learn(pulled_1, paid)
        self.past += ((pulled, pulled & paid),)
        if len(self.past) > 15:
            self.pulls -= self.past[0][0]
            self.successes -= self.past[0][1]
            self.past = self.past[1:]


class Softmax(DiscountedGreedy):
    def preference(self, turn: int) -> Floats:
        return super().preference(turn) + self.rng.logistic(scale=0.06, size=self.games)


class ExploreThenCommit(Greedy):
    """Takes turns for 12 turns, and learns nothing after them."""

    def preference(self, turn: int) -> Floats:
        self.exploring = turn < 12
        return np.full(self.games, turn % 2 - 0.5) if self.exploring else super().preference(turn)

    def learn(self, pulled_1: Bools, paid: Bools) -> None:
        if self.exploring:
            super().learn(pulled_1, paid)


class Restart(Greedy):
    """Forgets everything when p1 changes or, if it cannot see p1, every 10 turns."""

    def preference(self, turn: int) -> Floats:
        p1 = self.seen.p1
        stale = np.full(self.games, turn % 10 == 0) if p1 is None else p1[:, turn] != p1[:, turn - 1]
        self.successes[:, stale] = self.pulls[:, stale] = 0
        return super().preference(turn)


class OptimisticAverage(Policy):
    """Starts both arms at 1, and moves the pulled one a fifth of the way to each reward."""

    def preference(self, turn: int) -> Floats:
        if turn == 0:
            self.values = np.ones((2, self.games))
        return self.compare(self.values, turn)

    def learn(self, pulled_1: Bools, paid: Bools) -> None:
        self.values += 0.2 * np.array([~pulled_1, pulled_1]) * (paid - self.values)


class DecayingEpsilon(Greedy):
    def preference(self, turn: int) -> Floats:
        return super().preference(turn) * (self.rng.random(self.games) > (turn + 1) ** -0.5)


class Patient(Policy):
    """Leaves an arm after two losses in a row. Where it sees p1, it follows a clear one."""

    def preference(self, turn: int) -> Floats:
        if turn == 0:
            self.side, self.losses = np.ones(self.games), np.zeros(self.games)
        p1 = self.seen.p1
        return (
            self.side if p1 is None else np.where(abs(p1[:, turn] - 0.5) > 0.15, 0.5 - p1[:, turn], self.side)
        )

    def learn(self, pulled_1: Bools, paid: Bools) -> None:
        self.losses = (self.losses + 1) * ~paid
        self.side = np.where(pulled_1 == (self.losses < 2), 1.0, -1.0)
        self.losses %= 2


class Kalman(Policy):
    """Strong. Tracks each arm as a random walk, with a bonus for doubt, and starts afresh when p1 changes."""

    def preference(self, turn: int) -> Floats:
        p1 = self.seen.p1
        if turn == 0:
            self.mean, self.variance = np.full((2, self.games), 0.5), np.full((2, self.games), 0.08)
        elif p1 is None:
            self.mean += 0.06 * (0.5 - self.mean)
            self.variance += 0.1 * (0.08 - self.variance)
        else:
            stale = p1[:, turn] != p1[:, turn - 1]
            self.mean[:, stale], self.variance[:, stale] = 0.5, 0.08
        return self.compare(self.mean + 0.4 * np.sqrt(self.variance), turn)

    def learn(self, pulled_1: Bools, paid: Bools) -> None:
        gain = np.array([~pulled_1, pulled_1]) * self.variance / (self.variance + 0.17)
        self.mean += gain * (paid - self.mean)
        self.variance *= 1 - gain


class TwoSpeeds(Greedy):
    """Strong. Averages a long memory and a short one."""

    def preference(self, turn: int) -> Floats:
        if turn == 0:
            self.recent = DiscountedGreedy(self.rules, self.seen, self.games, self.rng)
        return 0.25 * super().preference(turn) + 0.75 * self.recent.preference(turn)

    def learn(self, pulled_1: Bools, paid: Bools) -> None:
        self.successes *= 0.97
        self.pulls *= 0.97
        super().learn(pulled_1, paid)
        self.recent.learn(pulled_1, paid)


class Contrary(Kalman):
    """Has a heavy tail: in one game in 100 it pulls the arm that it thinks worse."""

    def preference(self, turn: int) -> Floats:
        if turn == 0:
            self.sign = np.where(self.rng.random(self.games) < 0.01, -1, 1)
        return self.sign * super().preference(turn)


class SeldomCrashes(Kalman):
    """Forfeits one game in 50, from a turn at random."""

    CRASHES = 0.02


class RarelyCrashes(Kalman):
    """Forfeits so few games that many runs see none."""

    CRASHES = 0.003


POLICIES = (
    *(SlidingWindow, Softmax, ExploreThenCommit, Restart, OptimisticAverage, DecayingEpsilon, Patient),
    *(Kalman, TwoSpeeds, Contrary, SeldomCrashes, RarelyCrashes),
)


class NeverResets:
    """Keeps slowly fading counts from one game into the next, so it has to play them one after another."""

    def __init__(self) -> None:
        self.wins, self.pulls = [0.0, 0.0], [0.0, 0.0]

    def play(self, pays: list[list[bool]], p1: list[float] | None) -> list[int]:
        wins, pulls, actions = self.wins, self.pulls, []
        for turn, paying in enumerate(pays):
            first = p1[turn] if p1 else (wins[0] + 1) / (pulls[0] + 2)
            arm = int((wins[1] + 1) / (pulls[1] + 2) > first)
            wins, pulls = [0.97 * wins[0], 0.97 * wins[1]], [0.97 * pulls[0], 0.97 * pulls[1]]
            wins[arm] += paying[arm]
            pulls[arm] += 1
            actions.append(arm)
        self.wins, self.pulls = wins, pulls
        return actions
