"""The recommender as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike
from pydantic import Field

from grader.assignment import Floats, Section
from grader.core.episodes import checked_action
from grader.core.frames import METADATA, Display, check_render_mode
from grader.recommender.users import DriftingUser, RewardType, UserModel, features, glimpse, unit

USUAL_ROWS, USUAL_FEATURES = 100, 5


class Arguments(Section):
    """The keyword arguments of `RecommenderEnv`, validated."""

    steps: int = Field(10, ge=1)
    users: int | None = Field(None, ge=1)  # sizes that are not given come from the matrices, if any
    items: int | None = Field(None, ge=1)
    features: int | None = Field(None, ge=1)
    reward_type: RewardType = "continuous"
    reward_std: float = Field(0.0, ge=0)
    obs_std: float = Field(0.0, ge=0)
    seed: int = Field(0, ge=0)  # of the matrices; reset(seed=…) seeds everything else


class RecommenderEnv(gymnasium.Env[Floats, int]):
    """The state s is a user's preference, and an action is an item, whose features v are in `item_features`.

    Reward, before the state moves: Normal(s·v, `reward_std`), or Bernoulli(sigmoid(s·v)). Then s becomes
    s + (s·v) v, scaled to unit length. A `user_model` replaces both rules. Observation: s plus
    Normal(0, `obs_std`), clipped to [−1, 1]. It terminates after `steps` steps. `info` is empty.
    """

    metadata = METADATA

    def __init__(
        self,
        user_features: ArrayLike | None = None,
        item_features: ArrayLike | None = None,
        user_model: UserModel | None = None,
        render_mode: str | None = None,
        **arguments: Any,
    ) -> None:
        check_render_mode(render_mode)
        self.render_mode, self._display = render_mode, Display()
        self.settings = settings = Arguments.model_validate(arguments)
        if user_model is not None:
            _check_model(user_model, settings)
        self.user_model = user_model or DriftingUser(settings.reward_type, settings.reward_std)

        users, items = _given("user_features", user_features), _given("item_features", item_features)
        widths = [matrix.shape[1] for matrix in (users, items) if matrix is not None]
        width = settings.features or (widths[0] if widths else USUAL_FEATURES)
        for_users, for_items = np.random.default_rng(settings.seed).spawn(2)
        self.user_features = _matrix("user_features", users, settings.users, width, for_users)
        self.item_features = _matrix("item_features", items, settings.items, width, for_items)

        self.action_space = spaces.Discrete(len(self.item_features))  # type: ignore[assignment]
        self.observation_space = spaces.Box(-1, 1, (width,), np.float64)
        self._left = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Pick a user at random, and return the first observation."""
        super().reset(seed=seed)
        self.state: Floats = self.user_features[self.np_random.integers(len(self.user_features))].copy()
        self._left = self.settings.steps
        observation = self._observe()
        self._display.start({"observation": observation.copy()})
        return observation, {}

    def step(self, action: int) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        """Show an item. Raises ResetNeeded if no game is in progress."""
        action = checked_action(action, len(self.item_features), playing=self._left > 0)
        item = self.item_features[action]
        reward = float(self.user_model.reward(self.state, item, self.np_random))
        state = np.array(self.user_model.preference_dynamics(self.state, item, self.np_random), np.float64)
        if state.shape != item.shape or not np.isfinite(state).all():
            raise ValueError(f"preference_dynamics must return {len(item)} finite numbers, not {state!r}")
        self.state, self._left = state, self._left - 1
        observation = self._observe()
        self._display.add(action, reward, {"observation": observation.copy()})
        return observation, reward, self._left == 0, False, {}

    def render(self) -> Any:
        """In "rgb_array" mode, a picture of the latest turns and of the observation, but not the state."""
        return self._display.frame() if self.render_mode else None

    def _observe(self) -> Floats:
        return glimpse(self.state, self.np_random.normal(0, self.settings.obs_std, self.state.shape))


def _check_model(model: object, settings: Arguments) -> None:
    methods = ("preference_dynamics", "reward")
    if isinstance(model, type) or not all(callable(getattr(model, name, None)) for name in methods):
        raise ValueError(f"user_model must be an instance with the methods {' and '.join(methods)}")
    if unused := settings.model_fields_set & {"reward_type", "reward_std"}:
        raise ValueError(f"a user_model decides the reward itself: leave out {', '.join(sorted(unused))}")


def _given(name: str, values: ArrayLike | None) -> Floats | None:
    if values is None:
        return None
    matrix = np.array(values, np.float64)
    if matrix.ndim != 2 or not matrix.size or not np.isfinite(matrix).all() or not matrix.any(axis=1).all():
        raise ValueError(f"{name} must be a matrix of finite numbers, with no row of zeros")
    return unit(matrix)


def _matrix(
    name: str, given: Floats | None, rows: int | None, width: int, rng: np.random.Generator
) -> Floats:
    matrix = features(rng.random((rows or USUAL_ROWS, width))) if given is None else given
    expected = (rows or len(matrix), width)
    if matrix.shape != expected:
        raise ValueError(f"{name} has the shape {matrix.shape}, but the other arguments call for {expected}")
    matrix.flags.writeable = False  # a user model is handed its rows
    return matrix
