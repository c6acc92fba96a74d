"""How lucky a game was, in numbers whose long-run mean is exactly 0 for every agent.

The watcher knows all that any agent knows, so no agent can foresee what surprises the watcher. Each measure
is such a surprise, or a draw less its expectation, times something that was settled before it.
"""

import numpy as np

from grader.assignment import Floats
from grader.bandits.games import Ints
from grader.bandits.metrics import NOT_PLAYED, Arms, leaning, reward_by_turn
from grader.markov.chains import KINDS
from grader.markov.games import ChainGames
from grader.markov.watcher import beliefs, expected, pulled_chances

AHEAD = 3  # turns over which a reward is taken to matter


def luck(games: ChainGames, arms: Arms) -> Floats:
    """[game, measure]: the luck of each game, given the arms that were pulled."""
    belief = beliefs(games, arms, games.chains.matrix)
    by_turn = [*_state_luck(games, arms, belief), *_reward_luck(games, arms, belief)]
    totals = [(measure * games.live).sum(axis=1) for measure in by_turn]
    totals += [games.turns * measure for measure in (*_draw_luck(games), *_shape_luck(games))]
    return np.column_stack([*totals, games.turns - games.mean_turns]) / games.mean_turns[:, None]


def _state_luck(games: ChainGames, arms: Arms, belief: Floats) -> list[Floats]:
    """Did the chains, or else their walk, set the arms apart? Was the pull better than it seemed?

    Good and bad are drawn alike, as are copying and opposing, so on average they are apart half the time.
    """
    chains, gap = games.chains, np.abs(games.chains.lead)
    usual = expected(beliefs(games, np.full_like(arms, NOT_PLAYED), chains.matrix), gap)
    return [
        usual - gap.mean(axis=1, keepdims=True),
        np.abs(games.lead) - usual,
        leaning(arms) * (games.lead - expected(belief, chains.lead)),
    ]


def _reward_luck(games: ChainGames, arms: Arms, belief: Floats) -> list[Floats]:
    """Did the rewards happen to make the next choices clear, or to favour staying, or switching?"""
    paying = belief * pulled_chances(games, arms)
    chance = paying.sum(axis=1).T
    surprise = (reward_by_turn(games, arms) - chance) * (arms != NOT_PLAYED)
    side, left = leaning(arms), games.turns[:, None] - np.arange(arms.shape[1])
    lead, measures = games.chains.lead, []
    for ahead in range(1, AHEAD + 1):
        lead = np.einsum("gij,gj->gi", games.chains.matrix, lead)
        either_way, with_pay = expected(belief, lead), expected(paying, lead)
        if_paid, if_not = with_pay / chance, (either_way - with_pay) / (1 - chance)
        counted = surprise * (left > ahead)
        measures += [counted * (np.abs(if_paid) - np.abs(if_not)), counted * side * (if_paid - if_not)]
        if ahead == 1:
            measures.append(counted * side * (if_paid + if_not))
    return measures


def _draw_luck(games: ChainGames) -> list[Floats]:
    """Were the states' rewards far apart, and the chains easy to foresee, or lopsided?"""
    draws = games.chains.draws - 1 / 2
    stays, is_own = draws[:, 2:].reshape(-1, 2, 2), games.chains.sources == (0, 1)
    firmness, tilt = stays.sum(axis=2), stays[..., 1] - stays[..., 0]
    sign = 2 * games.chains.shapes[:, 1] - 1
    return [
        draws[:, 1] - draws[:, 0],
        (firmness * is_own).sum(axis=1),
        (firmness * ~is_own).sum(axis=1),
        (firmness * sign).sum(axis=1),
        (tilt * (sign > 0)).sum(axis=1),
        (tilt * (sign > 0)).prod(axis=1),
    ]


def _shape_luck(games: ChainGames) -> list[Floats]:
    """Which shape did the chains have, of those that their kind allows?"""
    usual = {kind: _traits(KINDS[kind]).mean(axis=0) for kind in set(games.kinds)}
    return list((_traits(games.chains.shapes) - [usual[kind] for kind in games.kinds]).T)


def _traits(shapes: Ints) -> Floats:
    """[shape, trait]: numbers that tell shapes apart, unless they differ only in which arm is which."""
    sign, is_own = 2.0 * shapes[:, 1] - 1, shapes[:, 0] == (0, 1)
    is_led, alike = is_own[:, 0] != is_own[:, 1], sign.prod(axis=1)
    return np.column_stack(
        [
            is_led,
            alike,
            alike * is_led,
            (sign * is_own).sum(axis=1),
            sign.sum(axis=1) * is_led,
            sign.sum(axis=1),
        ]
    )
