import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.core.errors import UsageError
from grader.core.records.ladder import Baseline, build_ladder
from grader.core.settings import Scoring
from tests.support import shipped_ladders


def ladder(reference=2.0, **scores):
    losses = {
        "coin": ("chance", 16),
        "good": ("textbook", 4),
        "poor": ("textbook", 10),
        "fair": ("textbook", 5),
    }
    losses |= {"clever": ("other", 3), "reference": ("reference", reference)}
    return build_ladder(
        {name: Baseline(*entry, 0.01, {}) for name, entry in losses.items()}, Scoring(**scores)
    )


@pytest.mark.parametrize(
    ("loss", "score"), [(30, 0), (16, 0), (13, 3), (10, 6), (7, 7), (4, 8), (3, 9), (2, 10), (0, 10)]
)
def test_a_score_is_linear_between_rungs_and_clipped(loss, score):
    assert ladder().score(loss) == pytest.approx(score)


def test_the_rungs_scores_are_settings():
    assert ladder(weakest_textbook=5, best_textbook=9).score(7) == pytest.approx(7)
    assert ladder(weakest_textbook=5).score(10) == 5


@given(st.floats(0, 40), st.floats(0, 10))
def test_less_loss_never_scores_less(loss, saved):
    assert ladder().score(loss - saved) >= ladder().score(loss)


@pytest.mark.parametrize("reference", [4.5, 4.0, 3.99])
def test_rungs_that_are_not_clearly_ordered_are_refused(reference):
    with pytest.raises(UsageError, match="not in order"):
        ladder(reference)


def test_a_gap_that_luck_could_explain_is_a_tie():
    verdicts = ladder().compare(4.1, 0.2)
    assert [verdicts[name] for name in ("fair", "good", "clever")] == ["beats", "ties", "loses"]


@pytest.mark.parametrize(
    ("level", "weakest", "best"), [("full", "ucb1", "thompson"), ("minimal", "greedy", "ucb1")]
)
def test_the_default_rungs(level, weakest, best):
    rungs = [(rung.baseline, rung.score) for rung in shipped_ladders()[level].rungs]
    assert rungs == [("coin_flip", 0), (weakest, 6), (best, 8), ("reference", 10)]
