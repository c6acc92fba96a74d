"""Randomness by name. Every stream is a cryptographic hash of a seed and the stream's name."""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

PRACTICE_SEED = b"public: practice games"
BASELINE_SEED = b"public: baseline games"


def derive(seed: bytes, *names: str | int) -> bytes:
    """A new seed, from which neither `seed` nor a seed of another name can be worked out."""
    return hashlib.sha256(hashlib.sha256(seed).digest() + repr(names).encode()).digest()


def generator(seed: bytes, *names: str | int) -> np.random.Generator:
    """A NumPy generator that depends only on `seed` and `names`."""
    return np.random.default_rng(int.from_bytes(derive(seed, *names)))


def uniforms(seeds: Sequence[bytes], stream: str, count: int) -> NDArray[np.float64]:
    """`count` numbers on [0, 1) for each seed.

    They are hash output rather than a generator's, so an agent that sees some to the last bit cannot
    predict the others, and they are the same under every version of NumPy.
    """
    name = stream.encode()
    raw = b"".join(hashlib.shake_128(seed + name).digest(8 * count) for seed in seeds)
    bits = np.frombuffer(raw, "<u8").reshape(len(seeds), count)
    return np.asarray((bits >> 11) * 2.0**-53)
