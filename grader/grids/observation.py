"""`env_info`, rebuilt turn by turn from the referee's messages. This runs beside the student's code."""

import struct
from collections.abc import Callable
from typing import Any

# turn, total_turns, size, x, y, last_action, last_reward; then what each world adds
HEAD = "<6hd"
TARGET_MESSAGE = struct.Struct(HEAD + "2h4?")  # the target, and whether each action is blocked
COVERAGE_MESSAGE = struct.Struct(HEAD + "d9b")  # the share visited, and the neighbourhood


def observer(has_target: bool) -> Callable[[bytes], dict[str, Any]]:
    """A function from each turn's message to `env_info`. It starts afresh on turn 0.

    The agent gets copies of the lists, so nothing it does to them shows on the next turn.
    """
    unpack = (TARGET_MESSAGE if has_target else COVERAGE_MESSAGE).unpack
    positions: list[tuple[int, int]] = []
    actions: list[int] = []
    rewards: list[float] = []

    def observe(message: bytes) -> dict[str, Any]:
        turn, total_turns, size, x, y, last_action, last_reward, *seen = unpack(message)
        if turn:
            actions.append(last_action)
            rewards.append(last_reward)
        else:
            for past in (positions, actions, rewards):
                past.clear()
        env_info = {"current_turn": turn, "total_turns": total_turns, "size": size, "position": (x, y)}
        if has_target:
            env_info.update(target=(seen[0], seen[1]), blocked=seen[2:])
        else:
            env_info.update(coverage=seen[0], neighbourhood=[seen[1:4], seen[4:7], seen[7:]])
        env_info["history"] = {
            "positions": positions.copy(),
            "actions": actions.copy(),
            "rewards": rewards.copy(),
        }
        positions.append((x, y))
        return env_info

    return observe
