"""`env_info`, rebuilt turn by turn from the referee's messages. This runs beside the student's code."""

import struct
from collections.abc import Callable
from typing import Any


def message(features: int) -> struct.Struct:
    """The turn, whether rewards are binary, the last item, its reward, and the observation."""
    return struct.Struct(f"<h?hd{features}d")


def observer(items: list[list[float]], turns: int) -> Callable[[bytes], dict[str, Any]]:
    """A function from each turn's message to `env_info`. It starts afresh on turn 0.

    Vectors are tuples and lists are copies, so nothing the agent does to them shows on the next turn.
    """
    catalogue, unpack = [tuple(item) for item in items], message(len(items[0])).unpack
    observations: list[tuple[float, ...]] = []
    actions: list[int] = []
    rewards: list[float] = []

    def observe(content: bytes) -> dict[str, Any]:
        turn, binary, last_item, last_reward, *seen = unpack(content)
        if turn:
            actions.append(last_item)
            rewards.append(last_reward)
        else:
            for past in (observations, actions, rewards):
                past.clear()
        history = {"observations": observations.copy(), "actions": actions.copy(), "rewards": rewards.copy()}
        observations.append(tuple(seen))
        return {
            "current_turn": turn,
            "total_turns": turns,
            "reward_type": "binary" if binary else "continuous",
            "items": catalogue.copy(),
            "observation": observations[-1],
            "history": history,
        }

    return observe
