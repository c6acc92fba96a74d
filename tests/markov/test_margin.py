"""Taking the luck out favours nobody, and the margin that is left is honest.

No test here rests on a long-run loss that was itself measured, since its error would pass for a bias.
"""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from grader.assignment import Metric
from grader.engine.playing.schedule import batch_ends, batches, is_precise
from grader.engine.scoring.estimate import Sample, estimate
from grader.markov.chains import DRAWS, KINDS
from grader.markov.games import draw_games
from grader.markov.luck import AHEAD, luck
from tests.markov.playing import LEVELS, SETTINGS, as_record, batch, tally

OF_PLAY = slice(1, 4 + 2 * AHEAD)  # the measures that depend on the walk and the rewards


@pytest.mark.parametrize("kind", ["mixed", "leader", "crossed"])
def test_over_every_way_that_a_short_game_can_go_luck_averages_exactly_zero(kind):
    turns, rng = AHEAD + 1, np.random.default_rng(0)
    rules = SETTINGS.games.model_copy(update={"constant_turns": turns})
    states, paid = np.divmod(np.array(list(product(range(8), repeat=turns))), 2)
    games = draw_games(
        rules,
        "problem1",
        [f"{kind}/constant"] * len(paid),
        lambda _, n: np.tile(rng.random(n), (len(paid), 1)),
    )
    games = replace(games, p=games.chains.p[0][states], pays=np.dstack([paid, paid]) == 1)
    arms = ((np.cumsum(1 - paid, axis=1) - (1 - paid)) % 2).astype(np.int8)  # win-stay, lose-shift
    pulled = np.where(arms == 1, games.p[..., 1], games.p[..., 0])
    chances = games.chains.matrix[0][states[:, :-1], states[:, 1:]].prod(axis=1) / 4
    chances *= np.where(paid, pulled, 1 - pulled).prod(axis=1)
    measures = luck(games, arms)[:, OF_PLAY]
    assert chances.sum() == pytest.approx(1)
    assert measures.std(axis=0).min() > 1e-6
    assert chances @ measures == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_over_every_shape_and_both_ends_of_every_range_luck_averages_exactly_zero(kind):
    shapes = (np.arange(len(KINDS[kind])) + 0.5) / len(KINDS[kind])
    rows = np.array(list(product([0], shapes, *[(0, 1)] * DRAWS)))
    drawn = {"turns and shape": rows[:, :2], "chains": rows[:, 2:]}
    rules = SETTINGS.games.model_copy(update={"constant_turns": 6})
    games = draw_games(
        rules,
        "problem1",
        [f"{kind}/constant"] * len(rows),
        lambda name, n: drawn.get(name, np.zeros((len(rows), n))),
    )
    means = luck(games, np.zeros(games.live.shape, np.int8)).mean(axis=0)
    assert np.delete(means, OF_PLAY) == pytest.approx(0, abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("level", ["problem1", "problem3", "problem4"])
def test_luck_averages_zero_even_for_an_agent_that_stops_when_it_is_unlucky(level):
    deal = batch(level, 150).deal
    arms = deal.play_baseline("win_stay_lose_shift")
    unlucky = ~deal.games.pays[np.arange(len(arms)), 2, arms[:, 2]]
    luck = deal.luck(
        [row[:3] if stop else row for row, stop in zip(as_record(deal, arms), unlucky, strict=True)]
    )
    assert (np.abs(luck.mean(axis=0)) <= 3.5 * luck.std(axis=0) / len(luck) ** 0.5).all()


def test_taking_luck_out_at_least_halves_a_good_agents_margin():
    played = batch("problem3", 60)
    record = as_record(played.deal, played.deal.play_reference())
    plain = played.deal.measure(record)["loss"]
    spread = (plain.weights * (plain.values - np.average(plain.values, weights=plain.weights))).std()
    assert tally(played, record).estimate().half_width < 1.96 * spread / len(record) ** 0.5 / 2


@pytest.mark.slow
@pytest.mark.parametrize("level", ["problem2", "problem4"])
def test_playing_to_the_margin_is_unbiased_and_covers_95_percent(level):
    """The gradings draw their games from one stock, whose own loss is therefore the exact answer."""
    played, rng = batch(level, 1000), np.random.default_rng(0)
    stock = tally(played, as_record(played.deal, played.deal.play_reference()))
    (values, weights), luck = (stock.metrics["loss"].values, stock.metrics["loss"].weights), stock.luck[0]
    rows = {name: np.flatnonzero(stock.cell == index) for index, name in enumerate(stock.names)}
    for own in rows.values():
        weights[own] /= weights[own].mean()
        luck[own] -= luck[own].mean(axis=0)
    exact = np.mean([np.mean(weights[own] * values[own]) for own in rows.values()])
    schedule = list(batches(stock.cells, batch_ends(SETTINGS.scoring, None), b""))

    def grade():
        games = []
        for more in schedule:
            games += [rows[game.cell][rng.integers(len(rows[game.cell]))] for game in more]
            drawn = np.array(games)
            sample = Sample(stock.cell[drawn], Metric(values[drawn], weights[drawn]), luck[drawn], 0, 1)
            found = estimate(sample, stock.cells)
            if is_precise(SETTINGS, LEVELS[level], stock.ladder, found):
                break
        return found.loss - exact, found.half_width

    errors, half_widths = np.transpose([grade() for _ in range(500)])
    assert abs(errors.mean()) < 0.02
    assert 0.93 <= np.mean(np.abs(errors) <= half_widths) <= 0.98
