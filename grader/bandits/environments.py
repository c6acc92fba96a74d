"""The environments. docs/extending.md shows how to add one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from grader.assignment import Floats
from grader.bandits import markov

if TYPE_CHECKING:
    from grader.bandits.games import Uniforms
    from grader.bandits.rules import Rules


@dataclass(frozen=True)
class Environment:
    """How likely it is, on a given turn, that both arms are redrawn uniformly.

    Where arms move in another way, `arm` draws each one, and that chance only guides the references.
    """

    redraw_chance: Callable[[Rules, int], float]
    arm: Callable[[Rules, Uniforms, str, int], Floats] | None = None


ENVIRONMENTS = {
    "fixed": Environment(lambda rules, turn: 0.0),
    "periodic": Environment(lambda rules, turn: float(turn % rules.period == 0)),
    "dynamic": Environment(lambda rules, turn: 1.0),
    "fully_random": Environment(lambda rules, turn: rules.change_chance),
    "markov": Environment(lambda rules, turn: rules.switch_chance, markov.arm),
}


def is_uniform(environment: str) -> bool:
    """Whether its arms come from uniform redraws, as exact losses, limits and measures of luck assume."""
    return ENVIRONMENTS[environment].arm is None


def redraw_chances(rules: Rules, environment: str, turns: int) -> Floats:
    """The chance of a redraw on each turn. Every game starts with one."""
    chance = ENVIRONMENTS[environment].redraw_chance
    return np.array([1.0] + [chance(rules, turn) for turn in range(1, turns)])
