"""The Markov bandit: each arm is a hidden two-state chain that moves on every turn, pulled or not."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from grader.assignment import Floats

if TYPE_CHECKING:
    from grader.bandits.games import Uniforms
    from grader.bandits.rules import Rules

LOW, HIGH, WIDTH = 0.05, 0.75, 0.2  # a state pays with a probability up to WIDTH above LOW or HIGH


def arm(rules: Rules, draw: Uniforms, stream: str, turns: int) -> Floats:
    """[game, turn]: one arm's probability. It starts in either state with equal chance."""
    low, high = (np.array([LOW, HIGH]) + WIDTH * draw(f"{stream} states", 2)).T
    switches = draw(stream, turns) < [0.5] + [rules.switch_chance] * (turns - 1)
    p: Floats = np.where(switches.cumsum(axis=1) % 2, high[:, None], low[:, None])
    return p
