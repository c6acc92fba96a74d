"""The watcher's measures of luck: they favour nobody, and explain most of a strong agent's spread."""

import numpy as np
import pytest

from grader.bandits.assignment import Bandits
from grader.bandits.rules import Rules
from grader.bandits.watcher import _posterior_means, watchers_luck
from grader.seeds import derive


def play(level, baseline, cell, games, **rules):
    homework = Bandits(Rules(constant_turns=30, horizons=("constant",), **rules))
    level = next(found for found in homework.levels() if found.key == level)
    deal = homework.deal(level, [f"{cell}/constant"] * games, [derive(b"", n) for n in range(games)])
    arms = deal.play_baseline(baseline)
    return watchers_luck(deal.games, arms, deal.seen, deal.rules), deal.measure(arms)["regret"].values


@pytest.mark.parametrize(
    ("level", "baseline", "rules"),
    [
        ("full", "reference", {"reveal_p2": True}),
        ("partial", "thompson", {"probability_range": (0.6, 0.9)}),
        ("minimal", "win_stay_lose_shift", {"probability_range": (0.0, 0.4)}),
    ],
)
def test_luck_averages_zero_under_other_rules(level, baseline, rules):
    luck, _ = play(level, baseline, "fully_random", 4000, **rules)
    assert (np.abs(luck.mean(axis=0)) <= 3.5 * luck.std(axis=0) / len(luck) ** 0.5).all()


def test_luck_is_all_that_moves_the_best_agents_regret_where_nothing_can_be_learnt():
    luck, regret = play("partial", "threshold", "dynamic", 20)
    assert regret - luck[:, 0] == pytest.approx(30 * 0.98 / 24, abs=1e-4)


def test_luck_is_most_of_what_moves_a_strong_agents_regret():
    luck, regret = play("minimal", "discounted_greedy", "periodic", 300)
    assert np.var(regret - luck[:, 0]) < np.var(regret) / 3


def test_the_means_follow_laplaces_rule_on_the_whole_range():
    wins, losses = np.array([0, 3, 300, 150]), np.array([0, 1, 0, 150])
    assert _posterior_means(0.0, 1.0, 300)[wins, losses] == pytest.approx((wins + 1) / (wins + losses + 2))
