"""`env_info`, made from each turn's message. This runs beside the student's code, so it imports no game."""

import struct
from collections.abc import Callable

MESSAGE = struct.Struct("<3h")  # the turn, and the lowest and highest number that are still possible


def observer(turns: int) -> Callable[[bytes], dict[str, int]]:
    """A function from a message to `env_info`. One that keeps a history must clear it on turn 0."""

    def observe(message: bytes) -> dict[str, int]:
        turn, low, high = MESSAGE.unpack(message)
        return {"current_turn": turn, "total_turns": turns, "low": low, "high": high}

    return observe
