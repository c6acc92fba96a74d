"""Gymnasium's spaces and their values, in a form that can cross a pipe with nothing unpickled.

A space goes as JSON, and each of its values as the same number of bytes.
"""

import math
import reprlib
import struct
from abc import ABC, abstractmethod
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from grader.core.errors import UsageError

WHOLE = struct.Struct("<q")


class Codec(ABC):
    """Turns the values of one space into `size` bytes, and back."""

    space: Space[Any]
    size: int

    @abstractmethod
    def pack(self, value: Any) -> bytes:
        """Raises one of MISFITS if the value has another shape or type. It may lie outside the bounds."""

    @abstractmethod
    def unpack(self, packed: bytes, start: int = 0) -> Any:
        """The value from that byte on: a new one, of the type that Gymnasium's own environments give."""

    @abstractmethod
    def allows(self, value: Any) -> bool:
        """Whether what `unpack` gave is finite and within the bounds."""


MISFITS = (TypeError, ValueError, LookupError, OverflowError, struct.error)


def describe(space: Space[Any]) -> list[Any]:
    """What `codec_of` needs, as JSON. Raises UsageError for a space whose values have no fixed size."""
    match space:
        case spaces.Discrete():
            return ["Discrete", int(space.n), int(space.start)]
        case spaces.Box():
            return ["Box", space.low.tolist(), space.high.tolist(), str(space.dtype)]
        case spaces.MultiDiscrete():
            return ["MultiDiscrete", space.nvec.tolist(), space.start.tolist(), str(space.dtype)]
        case spaces.MultiBinary():
            return ["MultiBinary", np.asarray(space.n).tolist()]
        case spaces.Tuple():
            return ["Tuple", list(enumerate(map(describe, space.spaces)))]
        case spaces.Dict():
            return ["Dict", [(key, describe(part)) for key, part in space.spaces.items()]]
    raise UsageError(
        f"The space {type(space).__name__} cannot be sent to an agent. Wrap the environment so that it has "
        "only Discrete, Box, MultiDiscrete and MultiBinary spaces, or a Tuple or Dict of those."
    )


def codec_of(description: list[Any]) -> Codec:
    """The codec of a described space. Its `space` is new, so it tells nothing of the real one's generator."""
    match description:
        case ["Discrete", count, start]:
            return _Whole(count, start)
        case ["Box", low, high, dtype]:
            return _Array(spaces.Box(np.array(low, dtype), np.array(high, dtype), dtype=dtype))
        case ["MultiDiscrete", counts, starts, dtype]:
            return _Array(spaces.MultiDiscrete(counts, dtype, start=starts))
        case ["MultiBinary", shape]:
            return _Array(spaces.MultiBinary(shape))
    kind, parts = description
    return _Several({key: codec_of(part) for key, part in parts}, is_tuple=kind == "Tuple")


class _Whole(Codec):
    size = WHOLE.size

    def __init__(self, count: int, start: int) -> None:
        self.space, self.values = spaces.Discrete(count, start=start), range(start, start + count)

    def pack(self, value: Any) -> bytes:
        try:
            return WHOLE.pack(value)
        except (struct.error, TypeError):  # it may still be 2.0, or an array of one number
            return _cast(value, np.dtype("<i8"), ()).tobytes()

    def unpack(self, packed: bytes, start: int = 0) -> Any:
        return WHOLE.unpack_from(packed, start)[0]

    def allows(self, value: Any) -> bool:
        return value in self.values


class _Array(Codec):
    def __init__(self, space: Space[Any]) -> None:
        self.space, self.dtype, self.shape = space, np.dtype(space.dtype), space.shape or ()
        self.size = np.empty(self.shape, self.dtype).nbytes

    def pack(self, value: Any) -> bytes:
        if type(value) is not np.ndarray or value.dtype != self.dtype or value.shape != self.shape:
            value = _cast(value, self.dtype, self.shape)
        packed: bytes = value.tobytes()
        return packed

    def unpack(self, packed: bytes, start: int = 0) -> Any:
        return np.ndarray(self.shape, self.dtype, bytearray(packed[start : start + self.size]))

    def allows(self, value: Any) -> bool:
        return bool(np.isfinite(value).all()) and self.space.contains(value)


class _Several(Codec):
    def __init__(self, parts: Mapping[Any, Codec], is_tuple: bool) -> None:
        self.parts, self.is_tuple = parts, is_tuple
        inner = [(key, part.space) for key, part in parts.items()]
        self.space = spaces.Tuple(dict(inner).values()) if is_tuple else spaces.Dict(inner)
        *self.starts, self.size = accumulate((part.size for part in parts.values()), initial=0)

    def pack(self, value: Any) -> bytes:
        if len(value) != len(self.parts):
            raise ValueError(f"{reprlib.repr(value)} does not have the {len(self.parts)} parts of its space")
        return b"".join([part.pack(value[key]) for key, part in self.parts.items()])

    def unpack(self, packed: bytes, start: int = 0) -> Any:
        places = zip(self.parts.items(), self.starts, strict=True)
        values = {key: part.unpack(packed, start + place) for (key, part), place in places}
        return tuple(values.values()) if self.is_tuple else values

    def allows(self, value: Any) -> bool:
        return all(part.allows(value[key]) for key, part in self.parts.items())


def _cast(value: Any, dtype: np.dtype[Any], shape: tuple[int, ...]) -> np.ndarray:
    """The value as an array of that type and shape. A float may be rounded, and a whole number may not."""
    given = np.asarray(value)
    if given.dtype.kind in "biuf" and given.size == math.prod(shape):
        with np.errstate(all="ignore"):
            cast = given.astype(dtype)
        if dtype.kind == "f" or np.array_equal(cast, given):
            return cast.reshape(shape)
    raise ValueError(f"{reprlib.repr(value)} does not fit a space of {dtype} with the shape {shape}")
