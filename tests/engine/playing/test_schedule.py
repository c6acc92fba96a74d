from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from grader.assignment import Cell
from grader.core.settings import Scoring, Settings
from grader.engine.playing.batches import level_batches
from grader.engine.playing.schedule import batch_ends, batches

CELLS = [Cell("quiet", "a", share=0.1), Cell("plain", "a"), Cell("noisy", "b", share=3)]


@given(st.integers(1, 60), st.binary(max_size=4))
def test_games_fixes_the_mean_and_leaves_no_cell_out(games, seed):
    (batch,) = batches(CELLS, batch_ends(Scoring(), games), seed)
    counts = Counter(game.cell for game in batch)
    assert len(set(batch)) == 3 * games
    assert min(games, 2) <= counts["quiet"] <= counts["plain"] <= counts["noisy"]


def test_further_stages_go_on_with_the_same_sequence_up_to_the_cap():
    staged = [
        game for batch in batches(CELLS, batch_ends(Scoring(max_games=77), None), b"") for game in batch
    ]
    assert Counter(staged) == Counter(next(batches(CELLS, [77], b"")))


def test_cells_come_shuffled_in_an_order_that_depends_on_the_secret():
    first, second = (next(batches(CELLS, [30], secret)) for secret in (b"one", b"two"))
    assert first != second
    assert {game.cell for game in first[:15]} >= {"plain", "noisy"}


def test_each_level_and_each_secret_has_its_own_games():
    settings = Settings()
    first_draws = [
        p1
        for secret in (b"one", b"two")
        for level in settings.load_assignment().levels()
        for p1 in next(level_batches(settings, level, secret, 1)).deal.games.p[:, 0, 0]
    ]
    assert len(set(first_draws)) == 2 * 24
