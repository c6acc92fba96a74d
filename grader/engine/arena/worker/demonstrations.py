"""Running a demonstration for a while only, and telling whether it left a trace in the agent."""

import dis
import gc
import hashlib
import random
import sys
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from grader.core.records.program import Program
from grader.engine.arena.worker.stand_ins import Nothing

GENERATORS = (random.Random, np.random.BitGenerator, np.random.Generator, np.random.RandomState)
PLAIN = (type(None), int, float, complex, str, bytes, bytearray, range, np.generic)


class CutShort(BaseException):
    """Stops a demonstration. `has_played` says whether it had called anything with an `env_info` by then."""

    def __init__(self, has_played: bool) -> None:
        self.has_played = has_played


@contextmanager
def cut_short(lines: float, seconds: float, program: Program, info_keys: Collection[str]) -> Iterator[None]:
    """Raises CutShort in the student's code after so many seconds, or so many lines from when it first plays.

    It never does so within an agent.
    """
    deadline, sources = time.monotonic() + seconds, {statement.source for statement in program.statements}
    has_played = was_cut = False

    def trace_again(frame: FrameType, event: str, argument: object) -> None:
        sys.settrace(trace)
        frame.f_trace = trace

    def trace(frame: FrameType, event: str, argument: object) -> Any:
        nonlocal lines, has_played, was_cut
        if frame.f_code.co_filename not in sources:
            return None
        if event == "call" and not has_played and frame.f_code.co_argcount:
            given = [value for value in frame.f_locals.values() if type(value) is dict]
            has_played = any(key in value for value in given for key in info_keys)
        if frame.f_code.co_name in program.agents:
            return None
        if has_played or not info_keys:
            lines -= 1
        if (lines < 0 or time.monotonic() > deadline) and not _is_within(frame, program.agents):
            # Raising turns tracing off, and a bare `except` would go on for ever.
            sys.setprofile(trace_again)
            was_cut = True
            raise CutShort(has_played)
        return trace

    sys.settrace(trace)
    try:
        yield
    finally:
        sys.setprofile(None)
        sys.settrace(None)
    if was_cut:
        raise CutShort(has_played)


def _is_within(frame: FrameType | None, functions: Collection[str]) -> bool:
    while frame and frame.f_code.co_name not in functions:
        frame = frame.f_back
    return frame is not None


def generator_restarter() -> Callable[[], None]:
    """A function that puts every random generator that exists now into one fixed state."""
    generators = [found for found in gc.get_objects() if issubclass(type(found), GENERATORS[:2])]

    def restart() -> None:
        for generator in generators:
            if isinstance(generator, random.Random):
                generator.seed(0)
            else:
                generator.state = type(generator)(0).state

    return restart


def state_digest(agent: object, sources: Collection[str], folder: str) -> str:
    """A hash of all the data that an agent can get at, other than its random generators."""
    digest, seen, pending = hashlib.sha256(), dict[int, object](), [agent]
    while pending:
        value = pending.pop()
        if type(value) is int:  # a huge one has no decimal text
            digest.update(hex(value).encode())
        elif issubclass(type(value), PLAIN):
            digest.update(repr(value).encode(errors="replace"))
        elif issubclass(type(value), np.ndarray) and not value.dtype.hasobject:  # type: ignore[attr-defined]
            digest.update(value.tobytes())  # type: ignore[attr-defined]
        elif id(value) not in seen:
            seen[id(value)] = value
            digest.update(type(value).__name__.encode())
            pending += _parts(value, sources, folder)
    return digest.hexdigest()


def _parts(value: Any, sources: Collection[str], folder: str) -> list[object]:
    kind = type(value)
    if issubclass(kind, (*GENERATORS, Nothing, ModuleType, CodeType, FrameType)):
        return []
    if kind is FunctionType:
        return _held_by(value, folder) if value.__code__.co_filename in sources else []
    if issubclass(kind, type):
        is_own = _is_own(sys.modules.get(value.__module__), folder)
        return [*vars(value).values(), *value.__bases__] if is_own else []
    if issubclass(kind, dict):
        return [part for pair in value.items() for part in pair]
    if issubclass(kind, np.ndarray):
        return list(value.flat)
    if hasattr(kind, "cache_info"):  # what lru_cache remembers changes no result
        return [value.__wrapped__]
    if hasattr(value, "__dict__") and not issubclass(kind, list | set | deque | tuple):
        vars(value)  # which makes its attributes one dict, whatever was done to it before
    return gc.get_referents(value)


def _held_by(function: FunctionType, folder: str) -> list[object]:
    codes, read, spelled = [function.__code__], set(), set[str]()
    while codes:
        code = codes.pop()
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        read |= {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
        spelled.update(code.co_names)
    held = [function.__globals__.get(name) for name in sorted(read)]
    for module in [value for value in held if _is_own(value, folder)]:
        held += [vars(module).get(name) for name in sorted(spelled)]
    own = [function.__dict__, function.__defaults__, function.__kwdefaults__, function.__closure__]
    return [function.__code__.co_filename, function.__code__.co_firstlineno, *own, *held]


def _is_own(module: object, folder: str) -> bool:
    return type(module) is ModuleType and str(vars(module).get("__file__")).startswith(folder)
