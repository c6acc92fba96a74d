"""The Markov assignment, as the engine sees it."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from grader.assignment import (
    Assignment,
    BaselineKind,
    Cell,
    CellLimit,
    Floats,
    Level,
    Observer,
    Record,
    Sighting,
)
from grader.bandits.deal import TwoArmedDeal
from grader.bandits.games import Ints, Sight
from grader.bandits.habits import habits
from grader.bandits.metrics import Arms, as_arms
from grader.markov.games import FAMILIES, ChainGames, cell_names, draw_games
from grader.markov.habits import HABITS, ChainTurns
from grader.markov.luck import luck
from grader.markov.observation import MESSAGE
from grader.markov.rules import Rules
from grader.seeds import uniforms

# Games go where agents' results vary most, and so does the luck that a grade allows.
SHARES = {"geometric": 3.0, "unknown": 2.0}  # a factor for each of these parts of a cell's name
NOISE = {"problem1": 0.8, "problem2": 2.0, "problem3": 1.2, "problem4": 3.0}
FROM_BANDITS = (
    "baselines",
    "deal",
    "environments",
    "games",
    "habits",
    "markov",
    "metrics",
    "pictures",
    "rules",
    "turns",
)


class Markov(Assignment):
    """Four agents play two-armed bandits whose arms are in hidden states."""

    rules_type = Rules
    folder = Path(__file__).parent
    info_keys = frozenset(
        {
            "current_turn",
            "total_turns",
            "history",
            "state_rewards",
            "transition_matrices",
            "joint_transition_matrix",
        }
    )
    scoring_defaults: ClassVar = {
        "weakest_textbook": 2,
        "min_games": 60,
        "max_games": 800,
    }
    needed_packages = ("numpy",)
    equal_play_is_evidence = False
    public_modules = (
        Assignment.public_modules
        | {"chains", "games", "habits", "luck", "rules", "watcher"}
        | {f"grader.bandits.{name}" for name in FROM_BANDITS}
    )
    rules: Rules

    def levels(self) -> tuple[Level, ...]:
        """One for each of the four problems."""
        return tuple(
            Level(key, (f"{key}_agent",), f"{key}.py", key, NOISE[key], hidden=("p1", "p2"))
            for key in FAMILIES
        )

    def cells(self, level: Level) -> tuple[Cell, ...]:
        """One for each family of games and horizon, named "family/horizon"."""
        return tuple(
            Cell(name, name.rpartition("/")[0], math.prod(SHARES.get(part, 1.0) for part in name.split("/")))
            for name in cell_names(self.rules, level.key)
        )

    def baselines(self, level: Level) -> dict[str, BaselineKind]:
        """The first homework's, which ignore the chains. Only the best of them is a rung."""
        return {
            "coin_flip": "chance",
            **dict.fromkeys(("greedy", "ucb1", "thompson"), "other"),
            "discounted_greedy": "textbook",
            "reference": "reference",
        }

    def observer(self, level: Level) -> Observer:
        """Messages become `env_info` in markov/observation.py."""
        options = {"level": level.key, "discount_factor": self.rules.discount_factor}
        return Observer("grader.markov.observation:observer", options, MESSAGE.itemsize, actions=2)

    def deal(self, level: Level, cells: Sequence[str], seeds: Sequence[bytes]) -> "MarkovDeal":
        """One game for each cell and seed. The first seed also drives the baselines' coins."""
        return MarkovDeal(
            level.key, draw_games(self.rules, level.key, cells, partial(uniforms, seeds)), seeds[0]
        )

    def limit(self, level: Level, cell: str) -> CellLimit:
        """The bound of optima.py."""
        from grader.markov.optima import lowest_loss  # the kit does not have it

        return lowest_loss(self.rules, cell)


class MarkovDeal(TwoArmedDeal):
    """Markov games. They are played and measured as the first homework's are."""

    games: ChainGames
    message = MESSAGE

    def __init__(self, level: str, games: ChainGames, baseline_seed: bytes) -> None:
        super().__init__(games.chains.rules.as_bandits, games, Sight(), baseline_seed)
        self.level = level

    def play_reference(self) -> Arms:
        """That of markov/references.py."""
        from grader.markov.references import play_reference  # the kit does not have it

        return play_reference(self.games.chains.rules, self.level, self.games)

    def luck(self, record: Record) -> Floats:
        """The measures of markov/luck.py."""
        return luck(self.games, as_arms(self.games, record))

    def habits(self, record: Record) -> list[Sighting]:
        """Those of markov/habits.py."""
        return list(habits(self.games, ChainTurns(self.games, as_arms(self.games, record)), HABITS))

    def _describe(self, messages: NDArray[np.void], game: Ints, turn: Ints) -> None:
        games, first = self.games, np.flatnonzero(turn == 0)
        messages["total_turns"][first] = games.told_turns[:, None]
        for name in ("sources", "state_rewards", "stays"):
            messages[name][first[games.known]] = getattr(games.chains, name)[games.known, None]
