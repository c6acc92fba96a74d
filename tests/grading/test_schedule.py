from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from grader.assignment import Cell
from grader.grading.schedule import stage_ends, stages
from grader.grading.stage import level_stages
from grader.settings import Scoring, Settings

CELLS = [Cell("quiet", "a", share=0.1), Cell("plain", "a"), Cell("noisy", "b", share=3)]


@given(st.integers(1, 60), st.binary(max_size=4))
def test_games_fixes_the_mean_and_leaves_no_cell_out(games, seed):
    (stage,) = stages(CELLS, stage_ends(Scoring(), games), seed)
    counts = Counter(game.cell for game in stage)
    assert len(set(stage)) == 3 * games
    assert min(games, 2) <= counts["quiet"] <= counts["plain"] <= counts["noisy"]


def test_further_stages_go_on_with_the_same_sequence_up_to_the_cap():
    staged = [game for stage in stages(CELLS, stage_ends(Scoring(max_games=77), None), b"") for game in stage]
    assert Counter(staged) == Counter(next(stages(CELLS, [77], b"")))


def test_cells_come_shuffled_in_an_order_that_depends_on_the_secret():
    first, second = (next(stages(CELLS, [30], secret)) for secret in (b"one", b"two"))
    assert first != second
    assert {game.cell for game in first[:15]} >= {"plain", "noisy"}


def test_each_level_and_each_secret_has_its_own_games():
    settings = Settings()
    first_draws = [
        p1
        for secret in (b"one", b"two")
        for level in settings.homework().levels()
        for p1 in next(level_stages(settings, level, secret, 1)).deal.games.p[:, 0, 0]
    ]
    assert len(set(first_draws)) == 2 * 24
