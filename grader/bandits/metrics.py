"""Every metric follows from the games and the arms that were pulled."""

from itertools import chain

import numpy as np
from numpy.typing import NDArray

from grader.assignment import Floats, Metric, Record
from grader.bandits.games import Games

Arms = NDArray[np.int8]  # [game, turn]
NOT_PLAYED = -1


def as_arms(games: Games, record: Record) -> Arms:
    """A record as an array, with NOT_PLAYED after each game's last action."""
    arms = np.full(games.live.shape, NOT_PLAYED, np.int8)
    played = np.arange(games.p.shape[1]) < np.array([len(actions) for actions in record])[:, None]
    arms[played] = np.frombuffer(bytes(chain.from_iterable(record)), np.int8)
    return arms


def leaning(arms: Arms) -> Floats:
    """+1 for arm 1, −1 for arm 0, and 0 for a turn that was not played."""
    return np.array([-1.0, 1.0, 0.0])[arms]  # NOT_PLAYED, being −1, picks the last


def regret_by_turn(games: Games, arms: Arms) -> Floats:
    """[game, turn]: the regret. A turn that was not played is charged a coin flip's, half the gap."""
    regret: Floats = (np.abs(games.lead) - leaning(arms) * games.lead) / 2
    return regret


def reward_by_turn(games: Games, arms: Arms) -> Floats:
    """[game, turn]: 1 where the pull paid, and otherwise 0."""
    paid = (games.pays[..., 0] & (arms == 0)) | (games.pays[..., 1] & (arms == 1))
    return np.where(paid, 1.0, 0.0)


def measure(games: Games, arms: Arms) -> dict[str, Metric]:
    """For each game: reward a turn, % of turns on the better arm, regret, and loss (regret per 100 turns)."""
    turns = games.turns.astype(np.float64)
    regret = regret_by_turn(games, arms).sum(axis=1)
    on_better_arm = ((leaning(arms) * games.lead >= 0) & (arms != NOT_PLAYED)).sum(axis=1)  # a tie counts
    return {
        "reward": Metric(reward_by_turn(games, arms).sum(axis=1) / turns, turns),
        "optimal": Metric(100 * on_better_arm / turns, turns),
        "regret": Metric(regret, np.ones_like(turns)),
        "loss": Metric(100 * regret / turns, turns / games.mean_turns),
    }
