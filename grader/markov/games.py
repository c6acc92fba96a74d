"""Games, drawn whole as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grader.assignment import Floats
from grader.bandits.games import Bools, Games, Uniforms
from grader.bandits.rules import MOST_TURNS
from grader.markov.chains import DRAWS, KINDS, Chains
from grader.markov.rules import Rules

# The cells of each level, less their horizon. The last part of each name is a kind of chain.
FAMILIES = {
    "problem1": ("sticky", "alternating", "mixed"),
    "problem2": ("sticky", "alternating", "mixed"),
    "problem3": ("leader", "crossed"),
    "problem4": ("known/independent", "known/joint", "unknown/independent", "unknown/joint"),
}


@dataclass(frozen=True)
class ChainGames(Games):
    """Bandit games whose probabilities follow hidden chains. `told_turns` is 0 if it is not told."""

    chains: Chains
    kinds: tuple[str, ...]
    known: Bools  # whether the agent is shown the game's chains


def cell_names(rules: Rules, level: str) -> list[str]:
    """The cells that a level plays: each of its families under each of its horizons."""
    horizons = ("constant", "geometric") if level == "problem4" else rules.horizons
    return [f"{family}/{horizon}" for family in FAMILIES[level] for horizon in horizons]


def kind_and_horizon(cell: str) -> tuple[str, str]:
    """The last two parts of a cell's name."""
    *_, kind, horizon = cell.split("/")
    return kind, horizon


def length_chances(rules: Rules, horizon: str) -> Floats:
    """The chance that a game lasts 1, 2, 3... turns. A geometric one is cut short at MOST_TURNS."""
    if horizon == "geometric":
        return -np.diff(rules.discount_factor ** np.arange(MOST_TURNS), append=0)
    fewest, most = rules.as_bandits.turn_range(horizon)
    return (np.arange(1, most + 1) >= fewest) / (most - fewest + 1)


def mean_turns(rules: Rules, horizon: str) -> float:
    """The expected length of a game."""
    chances = length_chances(rules, horizon)
    return float(chances @ np.arange(1, len(chances) + 1))


def draw_games(rules: Rules, level: str, cells: Sequence[str], draw: Uniforms, width: int = 0) -> ChainGames:
    """One game for each cell and each row that `draw` gives, in arrays at least `width` turns wide."""
    length, shape = draw("turns and shape", 2).T
    turns, means = np.empty(len(cells), np.int64), np.empty(len(cells))
    shapes, names = np.empty((len(cells), 2, 2), np.int64), np.array(cells)
    for cell in set(cells):
        rows, (kind, horizon) = names == cell, kind_and_horizon(cell)
        turns[rows] = 1 + np.searchsorted(length_chances(rules, horizon).cumsum()[:-1], length[rows], "right")
        means[rows] = mean_turns(rules, horizon)
        shapes[rows] = KINDS[kind][(shape[rows] * len(KINDS[kind])).astype(int)]

    chains, width = Chains(rules, shapes, draw("chains", DRAWS)), max(width, int(turns.max()))
    live = np.arange(width) < turns[:, None]
    p = chains.p[np.arange(len(cells))[:, None], _walk(chains, draw("moves", width))] * live[..., None]
    return ChainGames(
        turns=turns,
        told_turns=np.where(np.char.endswith(names, "geometric"), 0, turns),
        mean_turns=means,
        p=p,
        pays=draw("rewards", 2 * width).reshape(p.shape) < p,
        redrawn=np.zeros_like(live),
        uniform=np.zeros(len(cells), bool),
        chains=chains,
        kinds=tuple(kind_and_horizon(cell)[0] for cell in cells),
        known=~np.char.startswith(names, "unknown") & (level != "problem2"),
    )


def _walk(chains: Chains, moves: Floats) -> np.ndarray:
    """[game, turn]: the joint state, which starts uniformly."""
    cuts, each = chains.matrix.cumsum(axis=2)[..., :-1], np.arange(len(moves))
    states = np.empty(moves.shape, np.int8)
    states[:, 0] = 4 * moves[:, 0]
    for turn in range(1, moves.shape[1]):
        states[:, turn] = (moves[:, turn, None] >= cuts[each, states[:, turn - 1]]).sum(axis=1)
    return states
