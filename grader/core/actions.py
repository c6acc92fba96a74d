"""What counts as an action."""

import reprlib
from typing import Any

import numpy as np

USUAL_TYPES = (np.int64, bool, np.bool_)  # of `np.argmax` and `a > b`, which come on every turn


class BadActionError(ValueError):
    """An agent returned something that is not an action. The message shows that value."""

    kind = "bad_action"  # of fault


class RunError(RuntimeError):
    """An agent broke a rule of its training run. The message is the kind of fault."""

    def __init__(self, kind: str) -> None:
        super().__init__(kind)
        self.kind = kind


def as_action(value: Any, actions: int) -> int:
    """The action that `value` stands for, from 0 to `actions` − 1. Raises BadActionError if there is none.

    Any Python or NumPy integer, bool or float that equals an action will do, also as a one-element array.
    """
    if type(value) in USUAL_TYPES and 0 <= (action := int(value)) < actions:
        return action
    number = value.item() if isinstance(value, np.ndarray | np.generic) and value.size == 1 else value
    if isinstance(number, int | float | np.floating) and 0 <= number < actions and number == int(number):
        return int(number)
    raise BadActionError(reprlib.repr(value))
