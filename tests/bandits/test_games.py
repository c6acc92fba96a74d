"""The environments and horizons, held to their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.bandits.games import draw_mixed_games
from grader.bandits.rules import Rules
from grader.seeds import derive

CELLS = [f"{environment}/{horizon}" for environment in Rules().environments for horizon in Rules().horizons]


def draw(cell, count=2000, **rules):
    return draw_mixed_games(
        Rules(**rules), [cell] * count, [derive(b"test", number) for number in range(count)]
    )


def changes(games):
    """[game, turn − 1, arm]"""
    return np.diff(games.p, axis=1) != 0


@pytest.mark.parametrize(
    ("cell", "rules", "turns"),
    [
        ("fixed/constant", {}, []),
        ("periodic/constant", {}, range(10, 100, 10)),
        ("periodic/constant", {"period": 7, "constant_turns": 20}, [7, 14]),
        ("dynamic/constant", {}, range(1, 100)),
    ],
)
def test_both_arms_are_redrawn_on_exactly_these_turns(cell, rules, turns):
    changed = changes(draw(cell, 50, **rules))
    assert (changed == np.isin(np.arange(1, changed.shape[1] + 1), turns)[:, None]).all()


@pytest.mark.parametrize("chance", [0.05, 0.3])
def test_one_coin_redraws_both_arms_in_fully_random(chance):
    changed = changes(draw("fully_random/constant", change_chance=chance))
    assert (changed[..., 0] == changed[..., 1]).all()
    assert changed.mean() == pytest.approx(chance, abs=0.004)


def test_probabilities_are_uniform_and_independent_and_pay_as_they_say():
    games = draw("dynamic/constant")
    p, pays = games.p.reshape(-1, 2), games.pays.reshape(-1, 2)
    assert 0.01 <= p.min() < 0.0101
    assert 0.9899 < p.max() <= 0.99
    assert np.quantile(p, [0.25, 0.5, 0.75]) == pytest.approx([0.255, 0.5, 0.745], abs=0.004)
    assert np.corrcoef([*p.T, *(pays - p).T]) == pytest.approx(np.eye(4), abs=0.01)
    assert p.max(axis=1).mean() == pytest.approx(0.663333, abs=0.002)
    assert pays[p > 0.8].mean() == pytest.approx(p[p > 0.8].mean(), abs=0.004)


def test_the_random_horizon_is_uniform_with_both_ends_included():
    games = draw("fixed/random", 4000)
    assert set(games.turns) == set(range(1, 301))
    assert games.turns.mean() == pytest.approx(150.5, abs=4)
    assert (games.p[~games.live] == 0).all()


@given(st.lists(st.sampled_from(CELLS), min_size=1, max_size=6), st.binary(max_size=8))
def test_a_game_does_not_depend_on_the_games_drawn_with_it(cells, seed):
    seeds = [derive(seed, number) for number in range(len(cells))]
    together, alone = (
        draw_mixed_games(Rules(), cells, seeds),
        draw_mixed_games(Rules(), cells[-1:], seeds[-1:]),
    )
    turns = alone.turns[0]
    assert together.turns[-1] == turns
    assert (together.p[-1, :turns] == alone.p[0, :turns]).all()
    assert (together.pays[-1, :turns] == alone.pays[0, :turns]).all()
