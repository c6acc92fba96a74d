"""The agents that score 10. They see only what a student's agent sees, and stay out of the kit."""

from functools import cache

import numpy as np

from grader.assignment import Floats
from grader.bandits import markov
from grader.bandits.baselines import Policy
from grader.bandits.environments import redraw_chances
from grader.bandits.games import Bools, Sight
from grader.bandits.rules import Rules

INDEXED_PULLS = 64  # after this many pulls of an arm, little is left to learn and its mean is its index
INDEXED_TURNS = 300


def reference_for(seen: Sight, rules: Rules) -> type[Policy]:
    """The reference policy for a level that is shown `seen`."""
    return MarkovReference if "markov" in rules.environments else _for_uniform_redraws(seen)


def _for_uniform_redraws(seen: Sight) -> type[Policy]:
    if seen.p1 is None:
        return FilterReference
    return IndexReference if seen.last_p2 is None else RevealedReference


class RevealedReference(Policy):
    """With past values of p2 in view nothing is left to explore, so this is exactly optimal."""

    def preference(self, turn: int) -> Floats:
        """The last p2, or its mean after a redraw, less p1."""
        p1, last_p2 = self.seen.p1, self.seen.last_p2
        assert p1 is not None
        assert last_p2 is not None
        unchanged = (p1[:, turn] == p1[:, turn - 1]) & (turn > 0)
        return np.where(unchanged, last_p2[:, turn], self.rules.mean_probability) - p1[:, turn]


class IndexReference(Policy):
    """For a visible p1.

    A change in p1 shows that both arms were redrawn, and the pattern of changes shows the environment. Until
    the next change this is a one-armed bandit, played by its finite-horizon index (Bradt, Johnson and
    Karlin, 1956) for the number of turns that the stretch is expected to last.
    """

    def __init__(self, rules: Rules, seen: Sight, games: int, rng: np.random.Generator) -> None:
        super().__init__(rules, seen, games, rng)
        self.chances = _chances(rules)
        self.belief = np.ones((len(rules.environments), games))

    def preference(self, turn: int) -> Floats:
        """Arm 1's index, averaged over the environments that this may be, less p1."""
        p1, total_turns = self.seen.p1, self.seen.total_turns
        assert p1 is not None
        assert total_turns is not None
        if turn:
            changed = p1[:, turn] != p1[:, turn - 1]
            chance = self.chances[:, turn, None]
            # The tiny term is for a finished game, which fits no environment.
            self.belief *= np.where(changed, chance, 1 - chance) + 1e-12
            self.successes[:, changed] = self.pulls[:, changed] = 0
        self.belief /= self.belief.sum(axis=0)

        lasting = _still_unchanged(self.chances, turn)
        ahead = np.cumsum(lasting, axis=1)[:, np.maximum(total_turns - turn - 1, 0)]
        if self.rules.hide_random_horizon and "random" in self.rules.horizons:
            going = _still_going(self.rules, ("random",), turn)
            ahead[:, total_turns == self.rules.random_turns[1]] = (lasting @ going)[:, None]
        stretch = np.clip(np.rint(ahead), 1, INDEXED_TURNS).astype(int)

        wins, pulls = self.successes[1].astype(int), self.pulls[1].astype(int)
        index = np.clip((wins + 1) / (pulls + 2), *self.rules.probability_range)
        young = pulls < INDEXED_PULLS
        table = _index_table(*self.rules.probability_range)
        by_environment = table[stretch[:, young] - 1, wins[young], (pulls - wins)[young]]
        index[young] = (self.belief[:, young] * by_environment).sum(axis=0)
        preference: Floats = index - p1[:, turn]
        return preference


class FilterReference(Policy):
    """For rewards alone.

    A Bayesian filter over the environment and a grid of (p1, p2). Each arm is worth its mean, plus a bonus
    for its variance which grows with the number of turns the knowledge is likely to stay good.
    """

    GRID = 12
    BONUS = 1.8
    FORESIGHT = 10  # turns; knowledge that lasts longer is worth no more exploring

    def __init__(self, rules: Rules, seen: Sight, games: int, rng: np.random.Generator) -> None:
        super().__init__(rules, seen, games, rng)
        self.chances = _chances(rules)
        grid = _grid(*rules.probability_range, self.GRID)
        self.p = np.array(np.meshgrid(grid, grid, indexing="ij"), np.float32).reshape(2, -1)
        self.likelihood = np.concatenate([1 - self.p, self.p])  # by 2 × paid + arm
        self.moments = np.concatenate([np.ones_like(self.p[:1]), self.p, self.p**2]).T
        self.belief = np.ones((len(rules.environments), games, self.GRID**2), np.float32)

    def preference(self, turn: int) -> Floats:
        """Allow for a redraw, then compare the arms' means with their bonuses."""
        for belief, chance in zip(self.belief, self.chances[:, turn].tolist(), strict=True):
            if chance:
                redrawn = chance * belief.mean(axis=1, keepdims=True)
                belief *= 1 - chance
                belief += redrawn
        sums = (self.belief @ self.moments).astype(np.float64)
        self.total = sums[..., 0].sum(axis=0)
        mass = sums[..., :1] + 1e-30
        mean = sums[..., 1:3] / mass
        variance = sums[..., 3:] / mass - mean**2

        ahead = _still_unchanged(self.chances, turn) @ _still_going(self.rules, self.rules.horizons, turn)
        worth = mean + self.BONUS * np.log(np.clip(ahead, 1, self.FORESIGHT))[:, None, None] * variance
        values = (mass * worth).sum(axis=0)
        preference: Floats = values[:, 1] - values[:, 0]
        return preference

    def learn(self, pulled_1: Bools, paid: Bools) -> None:
        """Weigh the belief by the likelihood of this turn's reward."""
        self.belief *= self.likelihood[2 * paid + pulled_1] / self.total[:, None].astype(np.float32)
        np.maximum(self.belief, 1e-25, out=self.belief)  # subnormal floats are very slow


class MarkovReference(Policy):
    """A filter on each arm's state and its two probabilities, with a bonus for variance.

    It takes over from the usual reference in a game that is known to be Markov: because no other is played,
    or because p1 has come back to its first value.
    """

    GRID = 4
    BONUS = 0.5

    def __init__(self, rules: Rules, seen: Sight, games: int, rng: np.random.Generator) -> None:
        super().__init__(rules, seen, games, rng)
        self.usual = _for_uniform_redraws(seen)(rules, seen, games, rng)
        self.is_markov = np.full(games, len(rules.environments) == 1)
        bands = [_grid(least, least + markov.WIDTH, self.GRID) for least in (markov.LOW, markov.HIGH)]
        self.p = np.array(np.meshgrid(*bands)).reshape(2, -1)  # [state, pair of probabilities]
        self.belief = np.ones((2, games, *self.p.shape))  # [arm, game, state, pair]

    def preference(self, turn: int) -> Floats:
        """Move the chains on a turn and compare the arms; in other games, ask the usual reference."""
        p1, revealed = self.seen.p1, self.seen.last_p2
        if turn and p1 is not None:
            self.is_markov |= (p1[:, turn] == p1[:, 0]) & (p1[:, turn] != p1[:, turn - 1])
        if turn and revealed is not None:
            self.belief[1] = np.abs(self.p - revealed[:, turn, None, None]) <= markov.WIDTH / self.GRID / 2
        self.belief += self.rules.switch_chance * (self.belief[:, :, ::-1] - self.belief) + 1e-12
        self.belief /= self.belief.sum(axis=(2, 3), keepdims=True)
        mean, square = (np.tensordot(self.belief, self.p**power) for power in (1, 2))
        bonus = self.BONUS if revealed is None else 0.0  # with p2 revealed, exploring teaches nothing more
        worth = mean + bonus * (square - mean**2)
        return np.where(self.is_markov, self.compare(worth, turn), self.usual.preference(turn))

    def learn(self, pulled_1: Bools, paid: Bools) -> None:
        """Weigh the pulled arm's belief by its reward, and let the usual reference learn too."""
        self.usual.learn(pulled_1, paid)
        likelihood = np.where(paid[:, None, None], self.p, 1 - self.p)
        self.belief[pulled_1.astype(int), np.arange(self.games)] *= likelihood


def _chances(rules: Rules) -> Floats:
    return np.array([redraw_chances(rules, name, rules.most_turns) for name in rules.environments])


def _still_unchanged(chances: Floats, turn: int) -> Floats:
    """[environment, k]: the chance that the arms are still the same k turns from now."""
    keep = 1 - chances[:, turn:]
    keep[:, 0] = 1
    return np.cumprod(keep, axis=1, dtype=np.float64)


def _still_going(rules: Rules, horizons: tuple[str, ...], turn: int) -> Floats:
    """[k]: the chance that a game that has reached `turn` also reaches turn + k."""
    later = np.arange(turn, rules.most_turns)
    ranges = [rules.turn_range(horizon) for horizon in horizons]
    reaches = np.sum([np.clip((most - later) / (most - fewest + 1), 0, 1) for fewest, most in ranges], axis=0)
    going: Floats = reaches / max(reaches[0], 1e-12)
    return going


def _grid(low: float, high: float, points: int) -> Floats:
    """The midpoints of equal slices."""
    return np.linspace(low, high, 2 * points + 1)[1::2]


@cache
def _index_table(low: float, high: float) -> Floats:
    """[turns left − 1, successes, failures]: the known p1 at which both arms are equally good."""
    p = _grid(low, high, 400)
    counts = np.arange(INDEXED_PULLS + 1)[:, None]
    wins, losses = p**counts, (1 - p) ** counts
    mean = (((wins * p) @ losses.T) / (wins @ losses.T))[..., None]

    known = np.linspace(low, high, 60)
    gain = np.zeros((*mean.shape[:2], len(known)))  # over pulling arm 0 to the end
    table = np.empty((INDEXED_TURNS, *mean.shape[:2]))
    for row in table:
        after = np.pad(gain, ((0, 1), (0, 1), (0, 0)), mode="edge")
        trying = mean - known + mean * after[1:, :-1] + (1 - mean) * after[:-1, 1:]
        last = np.clip((trying > 0).sum(axis=-1, keepdims=True) - 1, 0, len(known) - 2)
        above, below = (np.take_along_axis(trying, last + step, axis=-1) for step in (0, 1))
        row[:] = (known[last] + (known[1] - known[0]) * above / (above - below))[..., 0]
        gain = np.maximum(trying, 0)
    return table
