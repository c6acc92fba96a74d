"""The agent that scores 10. It sees only what a student's agent sees, and stays out of the kit."""

import numpy as np
from scipy.special import log_ndtr

from grader.assignment import Floats
from grader.recommender.baselines import Policy
from grader.recommender.games import Items
from grader.recommender.users import affinity, features


class ParticleFilter(Policy):
    """Plays the game forward for many users that it might be facing, and weighs each by how well they explain
    the observations and rewards. It shows the item that they like best on average.

    That item also draws the user towards itself, which makes them easier to serve. Planning a second turn
    ahead on the same particles does no better.
    """

    PARTICLES = 512

    def choose(self, turn: int, observations: Floats, last_rewards: Floats) -> Items:
        """Weigh the particles by the last reward and this observation, and pick for their mean."""
        if turn:
            self._learn(last_rewards[:, None])
        else:
            users = features(self.rng.random((self.PARTICLES, self.rules.features)))
            self.states = np.tile(users, (len(observations), 1, 1))  # [game, particle, feature]
            self.evidence = np.zeros(self.states.shape[:2])  # log-likelihoods
        self._look(observations[:, None])
        weights = np.exp(self.evidence - self.evidence.max(axis=1, keepdims=True))
        self.shown: Items = self.best_for((weights[:, None] @ self.states)[:, 0])
        return self.shown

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
