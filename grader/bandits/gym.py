"""The bandits as Gymnasium environments, on the games and the sight that grading uses."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from grader.bandits.games import Games, draw_games, sight
from grader.bandits.rules import Rules
from grader.core.episodes import checked_action
from grader.core.frames import METADATA, Display, Frame, check_render_mode
from grader.core.text import suggest

LEVELS = ("full", "partial", "minimal")
NO_ARM = -1

Observation = dict[str, Any]
# Indexed [game, turn], up to and including the turn after the last. What never changes has one turn.
Tables = dict[str, NDArray[Any]]


class Dealer(ABC):
    """Draws games, and lays out what one level sees of them."""

    most_turns: int

    @abstractmethod
    def deal(self, rng: np.random.Generator, count: int) -> tuple[Games, Tables]:
        """So many games, `most_turns` wide, and a table for each key that depends on the game."""

    def space(self) -> spaces.Dict:
        """The space of observations. Those that are not counts of turns are probabilities."""
        shown: dict[str, spaces.Space[Any]] = {
            "current_turn": spaces.Box(0, self.most_turns, (1,), np.int64),
            "last_arm": spaces.Box(NO_ARM, 1, (1,), np.int64),
            "last_reward": spaces.Box(0, 1, (1,), np.float64),
        }
        _, tables = self.deal(np.random.default_rng(0), 1)  # any game shows which keys the level has
        for name, table in tables.items():
            most = self.most_turns if name == "total_turns" else 1
            shown[name] = spaces.Box(0, most, table.shape[2:] or (1,), table.dtype.type)
        return spaces.Dict(shown)


class BanditDealer(Dealer):
    """The games of one environment and horizon. Further arguments are settings of [games]."""

    def __init__(self, environment: str, level: str = "full", horizon: str = "constant", **settings: Any):
        if level not in LEVELS:
            raise ValueError(f"{level!r} is not a level. {suggest(str(level), LEVELS)}")
        self.rules = Rules.model_validate(settings | {"environments": [environment], "horizons": [horizon]})
        self.environment, self.level, self.horizon = environment, level, horizon
        self.most_turns = self.rules.most_turns

    def deal(self, rng: np.random.Generator, count: int) -> tuple[Games, Tables]:
        """The tables are of `total_turns`, `p1`, `last_p1` and `last_p2`, where the level sees them."""
        games = draw_games(self.rules, self.environment, self.horizon, lambda _, n: rng.random((count, n)))
        seen, width = sight(games, self.level, self.rules), self.rules.most_turns + 1
        tables: Tables = {}
        if seen.total_turns is not None:
            tables["total_turns"] = np.repeat(seen.total_turns[:, None], width, axis=1)
        for name, values in (("p1", seen.p1), ("last_p2", seen.last_p2)):
            if values is not None:
                tables[name] = np.column_stack([values * games.live, np.zeros(count)])
        if self.level == "full":
            tables["last_p1"] = np.roll(tables["p1"], 1, axis=1)
        return games, tables


def _show(display: Display, observation: Observation) -> None:
    seen = {name: value.copy() for name, value in observation.items()}  # the agent may write on its own
    turn, arm, reward = (seen.pop(name).item() for name in ("current_turn", "last_arm", "last_reward"))
    if turn:
        display.add(arm, reward, seen)
    else:
        display.start(seen)


class BanditEnv(gymnasium.Env[Observation, int]):
    """Actions: arm 0 or 1. Reward: 1.0 with that arm's probability, else 0.0. It terminates after T turns.

    Observation: `current_turn`, `last_arm` (−1 at first) and `last_reward`. The partial and full levels also
    see `total_turns` and `p1`, the probability of the pull about to be made; the full level sees `last_p1`,
    and with `reveal_p2` also `last_p2`. `info` is empty. The arguments are those of `BanditDealer`.
    """

    metadata = METADATA

    dealer_type: ClassVar[Callable[..., Dealer]] = BanditDealer

    def __init__(self, *names: str, render_mode: str | None = None, **options: Any) -> None:
        check_render_mode(render_mode)
        self.render_mode, self._display = render_mode, Display()
        self._dealer = type(self).dealer_type(*names, **options)
        self.action_space = spaces.Discrete(2)  # type: ignore[assignment]
        self.observation_space = self._dealer.space()
        self._turn = self._turns = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Draw a new game, and return its first observation."""
        super().reset(seed=seed)
        self.games, self._tables = self._dealer.deal(self.np_random, 1)
        self._turn, self._turns = 0, int(self.games.turns[0])
        return self._observe(NO_ARM, 0.0), {}

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Pull an arm. Raises ResetNeeded if no game is in progress."""
        arm = checked_action(action, 2, playing=self._turn < self._turns)
        reward = float(self.games.pays[0, self._turn, arm])
        self._turn += 1
        return self._observe(arm, reward), reward, self._turn == self._turns, False, {}

    def render(self) -> Any:
        """In "rgb_array" mode, a picture of the latest turns and of the observation."""
        return self._display.frame() if self.render_mode else None

    def _observe(self, arm: int, reward: float) -> Observation:
        values = {"current_turn": self._turn, "last_arm": arm, "last_reward": reward}
        values |= {name: table[0, self._turn % table.shape[1]] for name, table in self._tables.items()}
        observation = {name: np.array(value, ndmin=1) for name, value in values.items()}
        if self.render_mode:
            _show(self._display, observation)
        return observation


class BanditVectorEnv(VectorEnv[Observation, ArrayLike, NDArray[Any]]):
    """Many games of `BanditEnv` in a few arrays. A game that has ended starts again on the next step."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    dealer_type: ClassVar[Callable[..., Dealer]] = BanditDealer

    def __init__(self, num_envs: int, *names: str, render_mode: str | None = None, **options: Any) -> None:
        check_render_mode(render_mode)
        if num_envs < 1:
            raise ValueError(f"num_envs must be at least 1, not {num_envs}")
        self._dealer, self.num_envs = type(self).dealer_type(*names, **options), num_envs
        self.single_action_space, self.single_observation_space = spaces.Discrete(2), self._dealer.space()
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self._each, self._started = np.arange(num_envs), False
        self.render_mode = render_mode
        self._displays = [Display() for _ in range(num_envs)] if render_mode else []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Draw `num_envs` new games. Any `options` raise ValueError."""
        if options:
            raise ValueError(f"reset() starts every game again, and takes no options: {', '.join(options)}")
        super().reset(seed=seed)
        games, self._tables = self._dealer.deal(self.np_random, self.num_envs)
        self._pays, self._turns, self._turn = games.pays, games.turns, np.zeros_like(games.turns)
        self._started = True
        return self._observe(np.full(self.num_envs, NO_ARM), np.zeros(self.num_envs)), {}

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        """Pull an arm in each game. A game that had ended ignores its action, and starts again."""
        if not self._started:
            raise ResetNeeded("No game is in progress: call reset() first.")
        arms = np.asarray(actions)
        if arms.shape != (self.num_envs,) or not ((arms == 0) | (arms == 1)).all():
            raise ValueError(f"Give {self.num_envs} actions, each 0 or 1, not {arms!r}.")
        arms, playing = arms.astype(np.int64), self._turn < self._turns
        turn = np.where(playing, self._turn, 0)  # a game that has ended has no such turn
        rewards = (self._pays[self._each, turn, arms] & playing).astype(np.float64)
        self._turn += 1
        ended = np.flatnonzero(~playing)
        if len(ended):
            games, tables = self._dealer.deal(self.np_random, len(ended))
            self._pays[ended], self._turns[ended] = games.pays, games.turns
            self._turn[ended], arms[ended] = 0, NO_ARM
            for name, table in tables.items():
                self._tables[name][ended] = table
        return self._observe(arms, rewards), rewards, self._turn == self._turns, np.zeros_like(playing), {}

    def render(self) -> tuple[Frame, ...] | None:
        """In "rgb_array" mode, each game's picture."""
        return tuple(display.frame() for display in self._displays) or None

    def _observe(self, arms: NDArray[Any], rewards: NDArray[Any]) -> Observation:
        values = {"current_turn": self._turn.copy(), "last_arm": arms, "last_reward": rewards.copy()}
        values |= {
            name: table[self._each, self._turn % table.shape[1]] for name, table in self._tables.items()
        }
        observations = {name: value[:, None] if value.ndim == 1 else value for name, value in values.items()}
        for game, display in enumerate(self._displays):
            _show(display, {name: value[game] for name, value in observations.items()})
        return observations
