"""Games, drawn whole as arrays, and what comes of the items that are shown in them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from grader.assignment import Floats
from grader.recommender.rules import Rules
from grader.recommender.users import affinity, features, glimpse, normal
from grader.seeds import uniforms

Items = NDArray[np.int64]
NOT_PLAYED = -1
WORST_AFFINITY = -1.0


@dataclass(frozen=True)
class Game:
    """One game, or many at once along a first axis. After that, arrays are indexed [turn, feature]."""

    binary: NDArray[np.bool_]
    user: Floats  # the first state
    noise: Floats  # added to the state to make the observation
    chances: Floats  # the uniform draw behind each reward

    def __getitem__(self, index: int) -> "Game":
        return Game(self.binary[index], self.user[index], self.noise[index], self.chances[index])


@dataclass(frozen=True)
class Turn:
    """What happened on one turn, of one game or of many at once."""

    state: Floats  # when the item was shown
    observation: Floats
    item: Items
    affinity: Floats
    reward: Floats

    @property
    def charged_affinity(self) -> Floats:
        """The affinity; on a turn that was not played, the worst possible, so stopping never pays."""
        return np.where(self.item == NOT_PLAYED, WORST_AFFINITY, self.affinity)


Choose = Callable[[int, Floats, Floats], Items]  # (turn, observation, last reward) -> item


def draw_games(rules: Rules, cells: Sequence[str], seeds: Sequence[bytes]) -> Game:
    """One game for each cell and seed. Each has a user of its own, so there are none to learn by heart."""
    noise = rules.obs_std * normal(uniforms(seeds, "noise", rules.turns * rules.features))
    return Game(
        binary=np.array([cell == "binary" for cell in cells]),
        user=features(uniforms(seeds, "user", rules.features)),
        noise=noise.reshape(len(seeds), rules.turns, rules.features),
        chances=uniforms(seeds, "rewards", rules.turns),
    )


def play(rules: Rules, items: Floats, game: Game, choose: Choose) -> list[Turn]:
    """Play `game` to its end with the items that `choose` picks. It may hold one game or many."""
    continuous, binary = rules.user("continuous"), rules.user("binary")
    state, reward, turns = game.user, np.zeros(game.binary.shape), []
    for turn in range(rules.turns):
        observation = glimpse(state, game.noise[..., turn, :])
        item = choose(turn, observation, reward)
        liking, chance = affinity(state, items[item]), game.chances[..., turn]
        reward = np.where(game.binary, binary.payoff(liking, chance), continuous.payoff(liking, chance))
        turns.append(Turn(state, observation, item, liking, reward))
        state = continuous.preference_dynamics(state, items[item])
    return turns
