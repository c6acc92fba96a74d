"""What does planning gain in the recommender? Planners against the particle filter, on the same games."""

from collections.abc import Iterator

import numpy as np
from scipy.special import softmax
from scipy.stats import sem

from grader.assignment import Floats
from grader.core.settings import Settings
from grader.engine.playing.calibration import load_shipped
from grader.recommender.baselines import Policy
from grader.recommender.games import Game, Items, Turn, draw_games, play
from grader.recommender.references import ParticleFilter, Planner
from grader.recommender.rules import Rules
from grader.recommender.users import affinity, features
from grader.seeds import derive, generator

RULES = Rules()
ITEMS = RULES.item_features()
OPPOSITE = (ITEMS @ ITEMS.T).min(axis=1)  # each item's affinity with its nearest opposite
USER = RULES.user("binary")
GAMES = 10_000  # a cell; the planners' constants were chosen on other games
JUDGED_USERS = 128
BATCH = 25  # games at once: their particles then fit in the processor's cache


class MoreParticles(ParticleFilter):
    """The control: no plan, but a finer belief."""

    PARTICLES = 4096


class Deaf(Planner):
    """Looks a turn ahead at the user's drift, but expects to learn nothing from the reward."""

    def good_news(self, games: slice, liking: Floats) -> Floats:
        return np.full_like(liking, 0.5)


class Rollout(Planner):
    """Plays each candidate out to the end of the game, by showing it on every turn."""

    CANDIDATES = 6

    def later(self, games: slice, weights: Floats, candidates: Items, left: int) -> Floats:
        liking, total = ITEMS[candidates] @ self.states[games].mT, np.zeros(candidates.shape)
        for _ in range(left):
            liking = after_showing(liking)
            total += affinity(liking, weights[:, None])
        return total


class Steering(Planner):
    """Steers to where the catalogue serves the user well: with the item, or else its nearest opposite."""

    CANDIDATES = 6

    def later(self, games: slice, weights: Floats, candidates: Items, left: int) -> Floats:
        after = after_showing(ITEMS[candidates] @ self.states[games].mT)
        served = np.maximum(after, after * OPPOSITE[candidates, None])
        return 0.4 * min(left, 3) * affinity(served, weights[:, None])


def after_showing(liking: Floats) -> Floats:
    """An item's affinity once it has been shown."""
    return 2 * liking / np.sqrt(1 + 3 * liking**2)


PLANNERS = {
    "looking ahead, using the reward": Planner,
    "steering to well-covered items": Steering,
    "looking ahead, learning nothing": Deaf,
    "rollout that repeats the item": Rollout,
    "no plan, 4,096 particles": MoreParticles,
}


def batches(cell: str, count: int) -> Iterator[tuple[Game, bytes]]:
    """So many games, always the same ones, each batch with a seed for the particles."""
    for first in range(0, count, BATCH):
        seeds = [derive(b"public: planners", cell, game) for game in range(first, first + BATCH)]
        yield draw_games(RULES, [cell] * BATCH, seeds), seeds[0]


class Judge(ParticleFilter):
    """Weighs a few possible users, of whom one is the real one, by what a policy saw in a game.

    Their weighted loss has the mean of the real user's loss, and far less of its luck.
    """

    def loss(self, games: Game, turns: list[Turn]) -> Floats:
        """For each game, the sum of each turn's mismatch as it could be expected on that turn."""
        self.states = features(self.rng.random((BATCH, JUDGED_USERS, RULES.features)))
        self.states[:, 0] = games.user
        self.evidence, total = np.zeros(self.states.shape[:2]), np.zeros(BATCH)
        for turn in turns:
            self._look(turn.observation[:, None])
            total += 1 - affinity(
                softmax(self.evidence, axis=1), affinity(self.states, ITEMS[turn.item, None])
            )
            self.shown = turn.item
            self._learn(turn.reward[:, None])
        return total


def losses(kind: type[Policy], cell: str, count: int) -> Floats:
    """The policy's mean loss in each batch. Games of one batch share their particles, and so some luck."""
    found = []
    for games, seed in batches(cell, count):
        policy = kind(RULES, games.binary, generator(seed, "particles"))
        turns = play(RULES, ITEMS, games, policy.choose)
        found.append(Judge(RULES, games.binary, generator(seed, "judge")).loss(games, turns).mean())
    return np.array(found)


def shown_the_state(cell: str) -> float:
    """The mean loss of an agent that always shows the best item for the true state."""
    states, loss = np.concatenate([games.user for games, _ in batches(cell, GAMES)]), 0.0
    for _ in range(RULES.turns):
        shown = ITEMS[(states @ ITEMS.T).argmax(axis=1)]
        loss += 1 - affinity(states, shown).mean()
        states = USER.preference_dynamics(states, shown)
    return loss


def main() -> None:
    settings = Settings(assignment="recommender")
    ladder = load_shipped(settings).problems["recommender"]
    scoring, rise = settings.scoring, ladder["average"].loss - ladder["reference"].loss
    point = rise / (scoring.reference - scoring.weakest_textbook)
    print(
        f"{GAMES} games a cell. The margin, {scoring.margin} points, is {scoring.margin * point:.4f} of loss"
    )
    reference = np.array([losses(ParticleFilter, cell, GAMES) for cell in RULES.rewards])
    for cell, loss in zip(RULES.rewards, reference.mean(axis=1), strict=True):
        print(f"  {cell}: the filter loses {loss:.3f}; shown the state, {shown_the_state(cell):.3f}")
    print(f"  Loss saved, ± its standard error: {', '.join(RULES.rewards)}, both; and the points")
    for name, kind in PLANNERS.items():
        saved = reference - [losses(kind, cell, GAMES) for cell in RULES.rewards]
        columns = [f"{x.mean():+.3f} ±{sem(x):.3f}" for x in (*saved, saved.mean(axis=0))]
        print(f"  {name:36} {'  '.join(columns)}  {saved.mean() / point:+.2f}", flush=True)
