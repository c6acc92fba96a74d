"""What counts as an action."""

import reprlib

import numpy as np


class BadActionError(ValueError):
    """Its message is the value that the agent returned."""


def as_action(value: object, actions: int) -> int:
    """Any Python or NumPy integer, bool or float that equals a valid action, also as a one-element array."""
    number = value.item() if isinstance(value, np.ndarray | np.generic) and value.size == 1 else value
    if isinstance(number, int | float | np.floating) and 0 <= number < actions and number == int(number):
        return int(number)
    raise BadActionError(reprlib.repr(value))
