"""`env_info`, rebuilt turn by turn from the referee's messages. This runs beside the student's code."""

import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# What an agent may not see is sent as zero: the chains if they are unknown, and a geometric horizon.
MESSAGE = np.dtype(
    [
        ("turn", "<i2"),
        ("last_arm", "i1"),
        ("last_reward", "i1"),
        ("total_turns", "<i2"),
        ("sources", "i1", 2),
        ("state_rewards", "<f8", 2),
        ("stays", "<f8", (2, 2)),
    ]
)
EVERY_TURN = struct.Struct("<hbb")  # the rest is read on turn 0 only
STATES = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])  # [joint state, arm]
BONUS = 0.1


def arm_matrices(stays: NDArray[Any]) -> NDArray[Any]:
    """[..., arm, from, to], given each arm's chance of taking its source's state, as [..., arm, state]."""
    return np.where(np.eye(2, dtype=bool), stays[..., None], 1 - stays[..., None])


def joint_matrix(sources: NDArray[Any], stays: NDArray[Any]) -> NDArray[Any]:
    """[..., from, to] over the joint states, when each arm moves from the state of its source."""
    moves = np.take_along_axis(arm_matrices(stays), STATES.T[sources][..., None], axis=-2)
    joint: NDArray[Any] = moves[..., 0, :, STATES[:, 0]] * moves[..., 1, :, STATES[:, 1]]
    return np.moveaxis(joint, 0, -1)


def facts(message: bytes, level: str, discount_factor: float) -> dict[str, Any]:
    """The part of `env_info` that stays the same for a whole game."""
    game = np.frombuffer(message, MESSAGE)[0]
    told: dict[str, Any] = {"total_turns": int(game["total_turns"])}
    if not game["total_turns"]:
        told = {"random_horizon": True, "discount_factor": discount_factor}
    if not game["state_rewards"].any():
        return told
    is_joint = game["sources"].tolist() != [0, 1]
    told["state_rewards"] = game["state_rewards"].tolist()
    if level == "problem3":
        told["state_count"] = 2
    if level == "problem4":
        told["joint_dynamics"] = is_joint
    if is_joint:
        return told | {"joint_transition_matrix": joint_matrix(game["sources"], game["stays"])}
    return told | {"transition_matrices": list(arm_matrices(game["stays"]))}


def observer(level: str, discount_factor: float) -> Callable[[bytes], dict[str, Any]]:
    """A function from each turn's message to the level's `env_info`. It starts afresh on turn 0.

    The agent gets copies of the lists and matrices, so nothing it does to them shows on the next turn.
    """
    actions: list[int] = []
    rewards: list[float] = []
    bonuses: list[float] = []
    pulls = [0, 0]
    told: dict[str, Any] = {}

    def observe(message: bytes) -> dict[str, Any]:
        nonlocal actions, rewards, bonuses, pulls, told
        turn, last_arm, last_reward = EVERY_TURN.unpack_from(message)
        if turn:
            actions.append(last_arm)
            rewards.append(1.0 if last_reward else 0.0)
            bonuses.append(BONUS / (pulls[last_arm] or 1) ** 0.5)
            pulls[last_arm] += 1
        else:
            actions, rewards, bonuses, pulls = [], [], [], [0, 0]
            told = facts(message, level, discount_factor)
        history = {"actions": [*actions], "rewards": [*rewards], "exploration_bonus": [*bonuses]}
        env_info = {"current_turn": turn, **told, "history": history}
        if "state_rewards" in told:
            env_info["state_rewards"] = [*told["state_rewards"]]
            if "transition_matrices" in told:
                first, second = told["transition_matrices"]
                env_info["transition_matrices"] = [first.copy(), second.copy()]
            else:
                env_info["joint_transition_matrix"] = told["joint_transition_matrix"].copy()
        return env_info

    return observe
