"""The agents that score 10. They see only what a student's agent sees, and stay out of the kit."""

from typing import cast

import numpy as np
from scipy.special import log_ndtr

from grader.assignment import Floats
from grader.recommender.baselines import Policy
from grader.recommender.games import Items
from grader.recommender.users import affinity, features


class ParticleFilter(Policy):
    """Plays the game forward for many users that it might be facing, and weighs each by how well they explain
    the observations and rewards. It shows the item that they like best on average.

    That item also draws the user towards itself, which makes them easier to serve.
    """

    PARTICLES = 512

    def choose(self, turn: int, observations: Floats, last_rewards: Floats) -> Items:
        """Weigh the particles by the last reward and this observation, and pick an item for them."""
        if turn:
            self._learn(last_rewards[:, None])
        else:
            users = features(self.rng.random((self.PARTICLES, self.rules.features)))
            self.states = np.tile(users, (len(observations), 1, 1))  # [game, particle, feature]
            self.evidence = np.zeros(self.states.shape[:2])  # log-likelihoods
        self._look(observations[:, None])
        weights = np.exp(self.evidence - self.evidence.max(axis=1, keepdims=True))
        self.shown: Items = self.pick(weights, left=self.rules.turns - turn - 1)
        return self.shown

    def pick(self, weights: Floats, left: int) -> Items:
        """The best item for the particles' mean, however many turns are `left` after this one."""
        return self.best_for((weights[:, None] @ self.states)[:, 0])

    def _learn(self, rewards: Floats) -> None:
        user, items = self.rules.user("binary"), self.items[self.shown, None]
        liking = affinity(self.states, items)
        if_binary = np.log(user.mean_reward(liking * np.where(rewards == 1, 1, -1)))
        if_continuous = -0.5 * ((rewards - liking) / self.rules.reward_std) ** 2
        self.evidence += np.where(self.binary[:, None], if_binary, if_continuous)
        self.states = user.preference_dynamics(self.states, items)

    def _look(self, seen: Floats) -> None:
        """A feature seen at ±1 was clipped, which says only that the noise took it at least that far."""
        std, clipped = self.rules.obs_std, np.abs(seen) == 1
        # Over the range of a feature that log-chance is all but a parabola, as the others' log-density is.
        grid = np.linspace(-1, 1, 21)
        bend, slope, _ = np.polyfit(grid, log_ndtr((grid - 1) / std), 2)
        linear = seen * np.where(clipped, slope, 1 / std**2)
        square = np.where(clipped, bend, -0.5 / std**2)
        self.evidence += (self.states @ linear.mT + self.states**2 @ square.mT)[..., 0]


class Planner(ParticleFilter):
    """Looks a turn ahead: for each promising item, at how the user would move, what the reward would tell,
    and how good the best item would then be. So it tries an item that settles a doubt.

    benchmarks/recommender_planning.py compares it with the filter, and with other plans.
    """

    CANDIDATES = 12
    GAMES_AT_ONCE = 16  # so that their arrays stay in the processor's cache

    def pick(self, weights: Floats, left: int) -> Items:
        """Of the items that are best now, the one that is best with what it is worth later."""
        now = (weights[:, None] @ self.states)[:, 0] @ self.items.T
        candidates = np.argsort(-now)[:, : self.CANDIDATES]
        values = np.take_along_axis(now, candidates, axis=1)
        for first in range(0, len(now) if left else 0, self.GAMES_AT_ONCE):
            games = slice(first, first + self.GAMES_AT_ONCE)
            values[games] += self.later(games, weights[games], candidates[games], left)
        best: Items = candidates[np.arange(len(now)), values.argmax(axis=1)]
        return best

    def later(self, games: slice, weights: Floats, candidates: Items, left: int) -> Floats:
        """[game, candidate]: the next turn's best affinity, for as many turns as a doubt tends to last."""
        states, items = self.states[games].astype(np.float32), self.items[candidates].astype(np.float32)
        liking = cast(Floats, items @ states.mT)  # [game, candidate, particle], in float32 for speed
        # A particle moves to (s + (s·v) v) / √(1 + 3 (s·v)²), so their mean follows without moving each.
        shares = weights[:, None].astype(np.float32) / np.sqrt(1 + 3 * liking**2)
        if_good = shares * self.good_news(games, liking)
        best = np.zeros(candidates.shape)
        for share in (if_good, shares - if_good):
            moved = share @ states + np.vecdot(share, liking)[..., None] * items
            best += (moved @ self.items.T).max(axis=-1)
        doubtful_turns = np.where(self.binary[games, None], 6, 2)  # found by trial, under the default rules
        value: Floats = best * np.minimum(doubtful_turns, left)
        return value

    def good_news(self, games: slice, liking: Floats) -> Floats:
        """The chance of a positive reward. A normal's distribution function is close to sigmoid(1.7 z)."""
        slope = np.where(self.binary[games], 1, 1.7 / self.rules.reward_std).astype(np.float32)
        return self.rules.user("binary").mean_reward(slope[:, None, None] * liking)
