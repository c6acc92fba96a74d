"""Makes an agent's own randomness repeatable, including the generators that it makes without a seed."""

import os
import random
from typing import Any

import numpy as np
import numpy.random  # NumPy would put this off, and every worker would pay for it

_entropy = random.Random(0)
_original_seed = random.Random.seed


def take_over_entropy() -> None:
    """From here on, whatever would ask the operating system for randomness asks `_entropy`."""

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        _original_seed(self, _entropy.getrandbits(128) if a is None else a, version)

    random.Random.seed = seed  # type: ignore[method-assign]
    random.seed = seed.__get__(random._inst)
    random._urandom = os.urandom = _entropy.randbytes  # type: ignore[attr-defined]
    np.random.bit_generator.randbits = _entropy.getrandbits  # type: ignore[attr-defined]


def seed_new_generators(seed: str) -> None:
    """Decides the seed of each generator that is made from now on without one."""
    _entropy.seed(seed)


def seed_everything(seed: str) -> None:
    """Also restarts `random` and `np.random`."""
    seed_new_generators(seed)
    random.seed(_entropy.getrandbits(128))
    np.random.seed(_entropy.getrandbits(32))
