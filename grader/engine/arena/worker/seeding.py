"""Makes an agent's own randomness repeatable, including the generators that it makes without a seed."""

import gc
import os
import random
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import numpy.random  # NumPy would put this off, and every worker would pay for it

_entropy = random.Random(0)
_shared: np.random.PCG64 | None = None  # while the program loads
_original_seed, _default_rng = random.Random.seed, np.random.default_rng


def take_over_entropy() -> None:
    """From here on, whatever would ask the operating system for randomness asks `_entropy`."""

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        _original_seed(self, _entropy.getrandbits(128) if a is None else a, version)

    random.Random.seed = seed  # type: ignore[method-assign]
    random.seed = seed.__get__(random._inst)
    random._urandom = os.urandom = _entropy.randbytes  # type: ignore[attr-defined]
    np.random.bit_generator.randbits = _entropy.getrandbits  # type: ignore[attr-defined]
    np.random.default_rng = lambda seed=None: _default_rng(_shared if seed is None else seed)


def seed_everything(seed: str, shared_seed: str | None = None) -> None:
    """Restarts `random` and `np.random`, and decides the seed of each generator that is made without one.

    Every `default_rng()` that loading makes without a seed draws from one stream, which `shared_seed`
    restarts for the games. So an agent's numbers do not depend on what else its file holds.
    """
    global _shared
    _entropy.seed(seed)
    random.seed(_entropy.getrandbits(128))
    np.random.seed(_entropy.getrandbits(32))
    stream = _shared or np.random.PCG64(0)
    stream.state = np.random.PCG64(random.Random(f"{shared_seed or seed}/0").getrandbits(128)).state
    _shared = None if shared_seed else stream


def generator_restarter() -> Callable[[], object]:
    """A function that puts every random generator that exists now into the state that it has now."""
    gc.unfreeze()
    found = [
        each for each in gc.get_objects() if issubclass(type(each), random.Random | np.random.BitGenerator)
    ]
    steps = [
        partial(each.setstate, each.getstate())
        if isinstance(each, random.Random)
        else partial(setattr, each, "state", each.state)
        for each in found
        if not isinstance(each, random.SystemRandom)
    ]
    return lambda: [step() for step in steps]
