"""How any games with two arms are played and measured. The Markov homework shares this."""

import struct
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from grader.assignment import Ask, Deal, Messages, Metric, Record
from grader.bandits import metrics
from grader.bandits.baselines import BASELINES, Policy, play_policy
from grader.bandits.games import Games, Ints, Sight
from grader.bandits.rules import Rules
from grader.seeds import generator


class TwoArmedDeal(Deal):
    """Games in which no pull changes an arm. `rules` and `seen` are what the baselines go by."""

    message: ClassVar[np.dtype[np.void]]  # has the fields turn, last_arm and last_reward, among others

    def __init__(self, rules: Rules, games: Games, seen: Sight, baseline_seed: bytes) -> None:
        self.rules, self.games, self.seen, self.baseline_seed = rules, games, seen, baseline_seed

    @abstractmethod
    def play_reference(self) -> metrics.Arms:
        """The arms that the reference pulls in every game."""

    @abstractmethod
    def _describe(self, messages: NDArray[np.void], game: Ints, turn: Ints) -> None:
        """Fill in the other fields of `messages`, which have a row for each of those games and turns."""

    def play(self, game: int, ask: Ask) -> None:
        """Ask for an arm on each turn, with the message that follows from the last arm pulled."""
        start, arm = self._starts[game], 0
        pair = f"{self.message.itemsize}s" * 2
        for by_last_arm in struct.iter_unpack(pair, self._versions[start : self._starts[game + 1]].data):
            arm = ask(by_last_arm[arm])

    def messages(self) -> Messages:
        """No pull changes an arm, so each message depends only on the last one."""
        return Messages(self._versions, self.games.turns)

    def measure(self, record: Record) -> dict[str, Metric]:
        """The metrics of `metrics.measure` for the arms on record."""
        return metrics.measure(self.games, metrics.as_arms(self.games, record))

    def measure_baseline(self, name: str) -> dict[str, Metric]:
        """The same metrics for a baseline's arms."""
        return metrics.measure(self.games, self.play_baseline(name))

    def play_baseline(self, name: str) -> metrics.Arms:
        """The arms that a baseline pulls in every game. They are the same each time."""
        return self.play_reference() if name == "reference" else self.play_policy(BASELINES[name], name)

    def play_policy(self, policy: type[Policy], name: str) -> metrics.Arms:
        """The arms that a policy pulls, with the coins that go with that name."""
        rng = generator(self.baseline_seed, name)
        return play_policy(policy(self.rules, self.seen, len(self.games.turns), rng), self.games)

    def transcript(self, game: int, actions: Sequence[int]) -> list[dict[str, int | float | str]]:
        """Each turn's probabilities, arm, reward and regret."""
        games = Games(**{field.name: getattr(self.games, field.name)[[game]] for field in fields(Games)})
        arms = metrics.as_arms(games, [actions])
        rewards, regrets = metrics.reward_by_turn(games, arms)[0], metrics.regret_by_turn(games, arms)[0]
        played = zip(actions, games.p[0].tolist(), rewards.tolist(), regrets.tolist(), strict=False)
        return [
            {"turn": turn, "p1": p1, "p2": p2, "arm": arm, "reward": int(reward), "regret": regret}
            for turn, (arm, (p1, p2), reward, regret) in enumerate(played)
        ]

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *np.cumsum(self.games.turns).tolist()]

    @cached_property
    def _versions(self) -> NDArray[np.uint8]:
        """Each turn's message for either last arm, game after game.

        They are all packed at once, because a pause before each game would give away its length.
        """
        game, turn = np.nonzero(self.games.live)
        messages = np.zeros((len(turn), 2), self.message)
        messages["turn"] = turn[:, None]
        messages["last_arm"] = (0, 1)
        messages["last_reward"] = self.games.pays[game, turn - 1] & (turn > 0)[:, None]
        self._describe(messages, game, turn)
        return messages.view(np.uint8).reshape(len(turn), 2, self.message.itemsize)
