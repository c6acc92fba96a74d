"""The four Markov problems as Gymnasium environments, on the games that grading uses."""

from typing import Any

import numpy as np

from grader.bandits.games import Games
from grader.bandits.gym import BanditEnv, BanditVectorEnv, Dealer, Tables
from grader.core.text import suggest
from grader.markov.games import FAMILIES, cell_names, draw_games, kind_and_horizon, length_chances
from grader.markov.observation import arm_matrices
from grader.markov.rules import Rules


class MarkovDealer(Dealer):
    """The games of one cell, by default of the last family. Further arguments are settings of [games]."""

    def __init__(self, level: str, cell: str | None = None, **settings: Any) -> None:
        self.rules, self.level = Rules.model_validate(settings), level
        cells = cell_names(self.rules, level)
        self.cell = cell or f"{FAMILIES[level][-1]}/{kind_and_horizon(cells[0])[1]}"
        if self.cell not in cells:
            raise ValueError(f"{cell!r} is not a cell of {level}. {suggest(str(cell), cells)}")
        self.most_turns = len(length_chances(self.rules, kind_and_horizon(self.cell)[1]))

    def deal(self, rng: np.random.Generator, count: int) -> tuple[Games, Tables]:
        """The tables are of the horizon and the chains, where the cell shows them."""
        games = draw_games(
            self.rules, self.level, [self.cell] * count, lambda _, n: rng.random((count, n)), self.most_turns
        )
        chains, told = games.chains, Tables()
        if games.told_turns[0]:
            told["total_turns"] = games.told_turns
        if games.known[0]:
            told["state_rewards"] = chains.state_rewards
            if chains.is_independent[0]:
                told["transition_matrices"] = arm_matrices(chains.stays)
            else:
                told["joint_transition_matrix"] = chains.matrix
        return games, {name: values[:, None].copy() for name, values in told.items()}


class MarkovEnv(BanditEnv):
    """Actions: arm 0 or 1. Reward: 1.0 with the chance that goes with that arm's hidden state, else 0.0.

    Observation: `current_turn`, `last_arm` (−1 at first), `last_reward`, and `total_turns` unless the horizon
    is geometric. Known chains add `state_rewards`, and `transition_matrices` or `joint_transition_matrix`.
    """

    dealer_type = MarkovDealer


class MarkovVectorEnv(BanditVectorEnv):
    """Many games of `MarkovEnv` in a few arrays."""

    dealer_type = MarkovDealer
