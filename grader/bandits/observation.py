"""`env_info`, rebuilt turn by turn from the referee's messages. This runs beside the student's code."""

import struct
from collections.abc import Callable
from typing import Any

# What a level may not see is sent as zero.
MESSAGE_FIELDS = {
    "turn": "h",
    "total_turns": "h",
    "last_arm": "b",
    "last_reward": "b",
    "p1": "d",
    "last_p2": "d",
}
MESSAGE = struct.Struct("<" + "".join(MESSAGE_FIELDS.values()))


def observer(level: str, reveal_p2: bool) -> Callable[[bytes], dict[str, Any]]:
    """A function from each turn's message to the level's `env_info`. It starts afresh on turn 0.

    The agent gets copies of the lists, so nothing it does to them shows on the next turn.
    """
    unpack = MESSAGE.unpack
    actions: list[int] = []
    rewards: list[float] = []
    p1s: list[float] = []
    p2s: list[float] = []

    sees_p1, sees_past = level != "minimal", level == "full"

    def observe(message: bytes) -> dict[str, Any]:
        turn, total_turns, last_arm, last_reward, p1, last_p2 = unpack(message)
        if turn:
            actions.append(last_arm)
            rewards.append(float(last_reward))
        else:
            for past in (actions, rewards, p1s, p2s):
                past.clear()
        history = {"actions": actions.copy(), "rewards": rewards.copy()}
        if sees_past:
            if reveal_p2 and turn:
                p2s.append(last_p2)
            history["p1"], history["p2"] = p1s.copy(), p2s.copy()
            p1s.append(p1)
        if sees_p1:
            return {"current_turn": turn, "total_turns": total_turns, "p1": p1, "history": history}
        return {"current_turn": turn, "history": history}

    return observe
