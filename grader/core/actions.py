"""What counts as an action."""

import reprlib

import numpy as np


class BadActionError(ValueError):
    """An agent returned something that is not an action. The message shows that value."""


def as_action(value: object, actions: int) -> int:
    """The action that `value` stands for, from 0 to `actions` − 1. Raises BadActionError if there is none.

    Any Python or NumPy integer, bool or float that equals an action will do, also as a one-element array.
    """
    number = value.item() if isinstance(value, np.ndarray | np.generic) and value.size == 1 else value
    if isinstance(number, int | float | np.floating) and 0 <= number < actions and number == int(number):
        return int(number)
    raise BadActionError(reprlib.repr(value))
