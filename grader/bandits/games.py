"""Games, drawn whole as arrays, and what each level may see of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from grader.assignment import Floats
from grader.bandits.environments import ENVIRONMENTS, is_uniform, redraw_chances
from grader.bandits.rules import Rules
from grader.seeds import uniforms

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Uniforms = Callable[[str, int], Floats]  # (stream, count) -> a row of numbers on [0, 1) for each game
STREAMS = ("p1", "p2")  # apart, since agents see p1 to the last bit


@dataclass(frozen=True)
class Games:
    """Whole games. Arrays are indexed [game], [game, turn] or [game, turn, arm], and are 0 past the end."""

    turns: Ints
    told_turns: Ints  # `total_turns`, for the levels that see it
    mean_turns: Floats  # the expected length under the game's horizon
    p: Floats
    pays: Bools  # whether a pull of that arm on that turn would pay
    redrawn: Bools
    uniform: Bools  # whether the game's arms come from uniform redraws

    @cached_property
    def live(self) -> Bools:
        """[game, turn]: whether the game has that turn."""
        return np.arange(self.p.shape[1]) < self.turns[:, None]

    @cached_property
    def lead(self) -> Floats:
        """By how much arm 1 is better than arm 0."""
        return self.p[..., 1] - self.p[..., 0]


def draw_games(rules: Rules, environment: str, horizon: str, draw: Uniforms) -> Games:
    """Games of one environment and horizon: one for each row that `draw` gives."""
    fewest, most = rules.turn_range(horizon)
    turns = fewest + (draw("turns", 1)[:, 0] * (most - fewest + 1)).astype(np.int64)
    live = np.arange(most) < turns[:, None]

    if own_arm := ENVIRONMENTS[environment].arm:
        arms, redrawn = [own_arm(rules, draw, stream, most) for stream in STREAMS], np.zeros_like(live)
    else:
        arms, redrawn = _redrawn_arms(rules, environment, draw, most)
    p = np.stack([arm * live for arm in arms], axis=-1)

    return Games(
        turns=turns,
        told_turns=np.full_like(turns, most) if rules.hide_random_horizon else turns,
        mean_turns=np.full(len(turns), (fewest + most) / 2),
        p=p,
        pays=draw("rewards", 2 * most).reshape(p.shape) < p,
        redrawn=redrawn & live,
        uniform=np.full(len(turns), is_uniform(environment)),
    )


def _redrawn_arms(rules: Rules, environment: str, draw: Uniforms, turns: int) -> tuple[list[Floats], Bools]:
    redrawn = draw("redraws", turns) < redraw_chances(rules, environment, turns)
    last_redraw = np.maximum.accumulate(np.where(redrawn, np.arange(turns), 0), axis=1)
    low, high = rules.probability_range
    fresh = [low + (high - low) * draw(stream, turns) for stream in STREAMS]
    return [np.take_along_axis(arm, last_redraw, axis=1) for arm in fresh], redrawn


def draw_mixed_games(rules: Rules, cells: Sequence[str], seeds: Sequence[bytes]) -> Games:
    """One game for each cell ("environment/horizon") and seed, in that order."""
    width = max(rules.turn_range(cell.split("/")[1])[1] for cell in set(cells))
    arrays: dict[str, np.ndarray] = {}
    for cell in dict.fromkeys(cells):
        rows = [row for row, name in enumerate(cells) if name == cell]
        environment, horizon = cell.split("/")
        games = draw_games(rules, environment, horizon, partial(uniforms, [seeds[row] for row in rows]))
        for field, part in vars(games).items():
            if field not in arrays:
                arrays[field] = np.zeros((len(cells), width, 2)[: part.ndim], part.dtype)
            if part.ndim == 1:
                arrays[field][rows] = part
            else:
                arrays[field][rows, : part.shape[1]] = part
    return Games(**arrays)


@dataclass(frozen=True)
class Sight:
    """What a level is shown besides its own actions and rewards; None where it is shown nothing."""

    total_turns: Ints | None = None
    p1: Floats | None = None  # of the pull about to be made
    last_p2: Floats | None = None  # of the turn before


def sight(games: Games, level: str, rules: Rules) -> Sight:
    """What the level with the key `level` is shown of these games."""
    if level == "minimal":
        return Sight()
    reveal = level == "full" and rules.reveal_p2
    last_p2 = np.pad(games.p[:, :-1, 1], ((0, 0), (1, 0))) if reveal else None
    return Sight(games.told_turns, games.p[..., 0], last_p2)
