"""The rules, the games and the simple baselines. Students get this file, so it holds no solution."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import ClassVar

import numpy as np
from pydantic import Field

from grader.assignment import (
    Ask,
    Assignment,
    BaselineKind,
    Cell,
    Deal,
    Level,
    Metric,
    Observer,
    Record,
    Section,
)
from grader.seeds import derive, uniforms

from .observation import MESSAGE


class Rules(Section):
    """The [games] table of assignment.toml."""

    numbers: int = Field(100, ge=10, le=10_000)
    turns: int = Field(20, ge=2, le=1000)


class Guessing(Assignment):
    """One agent looks for a hidden number, and is told after each guess whether it is higher or lower."""

    rules_type = Rules
    folder = Path(__file__).parent
    info_keys = frozenset({"low", "high"})  # by which a misnamed agent is recognised
    scoring_defaults: ClassVar = {"min_games": 1000, "max_games": 10_000}  # short games take many
    equal_play_is_evidence = False  # of copying: here all good agents play alike
    rules: Rules

    def levels(self) -> tuple[Level, ...]:
        """The agents that a student writes."""
        return (Level("guesser", ("guessing_agent",), "guessing.py", problem="guessing", hidden=("number",)),)

    def cells(self, level: Level) -> tuple[Cell, ...]:
        """The kinds of game."""
        return (Cell("uniform", family="uniform"),)

    def baselines(self, level: Level) -> dict[str, BaselineKind]:
        """The ladder's rungs."""
        return {"random": "chance", "in_range": "textbook", "reference": "reference"}

    def observer(self, level: Level) -> Observer:
        """Messages become `env_info` in observation.py."""
        options = {"turns": self.rules.turns}
        return Observer(f"{__package__}.observation:observer", options, MESSAGE.size, self.rules.numbers)

    def deal(self, level: Level, cells: Sequence[str], seeds: Sequence[bytes]) -> Deal:
        """One game for each seed."""
        return GuessingDeal(self.rules, seeds)


class GuessingDeal(Deal):
    """Some games. All their randomness is drawn here, from the seeds."""

    def __init__(self, rules: Rules, seeds: Sequence[bytes]) -> None:
        self.rules, self.seeds = rules, seeds
        self.numbers = [int(draw * rules.numbers) for draw in uniforms(seeds, "number", 1)[:, 0]]

    def play(self, game: int, ask: Ask) -> None:
        """Ask for guesses until one is right. A message holds only what the agent may know."""
        number, low, high = self.numbers[game], 0, self.rules.numbers - 1
        for turn in range(self.rules.turns):
            guess = ask(MESSAGE.pack(turn, low, high))
            if guess == number:
                return
            if guess < number:
                low = max(low, guess + 1)
            else:
                high = min(high, guess - 1)

    def measure(self, record: Record) -> dict[str, Metric]:
        """The loss is the turns taken. A game that stops short is charged them all, so a crash never pays."""
        found = np.array([number in guesses for number, guesses in zip(self.numbers, record, strict=True)])
        turns = np.where(found, [len(guesses) for guesses in record], self.rules.turns)
        weights = np.ones(len(record))
        return {"reward": Metric(found.astype(float), weights), "loss": Metric(turns.astype(float), weights)}

    def measure_baseline(self, name: str) -> dict[str, Metric]:
        """The same, for a baseline's guesses."""
        return self.measure([self._play_baseline(name, game) for game in range(len(self.seeds))])

    def transcript(self, game: int, actions: Sequence[int]) -> list[dict[str, int | float | str]]:
        """What `grader play` and `grader explain` show of each turn."""
        number = self.numbers[game]
        return [
            {"turn": turn, "number": number, "guess": guess, "reward": int(guess == number)}
            for turn, guess in enumerate(actions)
        ]

    def _play_baseline(self, name: str, game: int) -> list[int]:
        random, guesses = Random(derive(self.seeds[game], name)), []

        def ask(message: bytes) -> int:
            _, low, high = MESSAGE.unpack(message)
            if name == "reference":
                from .references import best_guess  # here, since the students' kit does not have it

                guess = best_guess(low, high)
            elif name == "in_range":
                guess = random.randint(low, high)
            else:
                guess = random.randrange(self.rules.numbers)
            guesses.append(guess)
            return guess

        self.play(game, ask)
        return guesses
