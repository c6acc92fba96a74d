"""The environments. Each says how likely it is, turn by turn, that both arms are redrawn."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from grader.assignment import Floats

if TYPE_CHECKING:
    from grader.bandits.rules import Rules

ENVIRONMENTS: dict[str, Callable[[Rules, int], float]] = {
    "fixed": lambda rules, turn: 0.0,
    "periodic": lambda rules, turn: float(turn % rules.period == 0),
    "dynamic": lambda rules, turn: 1.0,
    "fully_random": lambda rules, turn: rules.change_chance,
}


def redraw_chances(rules: Rules, environment: str, turns: int) -> Floats:
    """The chance of a redraw on each turn. Every game starts with one."""
    return np.array([1.0] + [ENVIRONMENTS[environment](rules, turn) for turn in range(1, turns)])
