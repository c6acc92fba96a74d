"""Each habit, planted in a sample's filter, is the first that is named."""

import pytest

from grader.engine.reporting.habits import feedback_on_habits
from grader.markov.habits import HABITS
from tests.markov.playing import HOMEWORK, agent_in, batch, record_of, sample, tally

CHOICE = 'int(game["belief"][1] > game["belief"][2])'
MOVE = 'weighed / weighed.sum() @ game["matrix"]'
JOINT = 'env_info["joint_transition_matrix"]\n'
BEHIND = f"{MOVE}\n        return int(weighed[1] > weighed[2])"
HALVES = "joint.reshape(2, 2, 2, 2)"
APART = f"(lambda joint: np.kron({HALVES}.sum(axis=(1, 3)) / 2, {HALVES}.sum(axis=(0, 2)) / 2))"
COIN = "np.random.default_rng([env_info['current_turn'], int(1e6 * game['belief'][0])]).random()"
PLANTED = [
    ("swapped", "problem1", "filter", CHOICE, f"1 - {CHOICE}"),
    ("one_arm", "problem1", "filter", CHOICE, "0"),
    ("averages", "problem2", "first_homework", "0.7", "1"),
    ("assumes_sticky", "problem1", "first_homework", "", ""),
    ("assumes_sticky", "problem2", "filter", "", ""),
    ("learns_little", "problem4", "filter", "", ""),
    ("step_behind", "problem1", "filter", MOVE, BEHIND),
    ("step_behind", "problem3", "filter", MOVE, BEHIND),
    ("idle_arm", "problem1", "crash", "", ""),
    ("transposed", "problem3", "filter", MOVE, 'game["matrix"] @ weighed / weighed.sum()'),
    ("other_order", "problem3", "filter", JOINT, f"{JOINT[:-1]}[[0, 2, 1, 3]][:, [0, 2, 1, 3]]\n"),
    ("separate", "problem3", "filter", JOINT, f"{APART}({JOINT})\n"),
    ("passes_up", "problem1", "filter", CHOICE, f"{CHOICE} ^ ({COIN} < 0.1)"),
    ("learns_little", "problem2", "strong", "(0.89, 0.11), repeat=2", "(0.89, 0.11), [0.89]"),
]


def play_of(level, source, games=20):
    played = batch(level, games)
    counted = tally(played, record_of(played.deal, agent_in(source, level)))
    return counted.play(counted.estimate(), turns=1)


def test_every_habit_is_planted():
    assert {habit for habit, *_ in PLANTED} == HABITS.keys()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("habit", "level", "kind", "right", "wrong"), PLANTED, ids=[f"{h} {n}" for h, n, *_ in PLANTED]
)
def test_a_planted_habit_is_named_first_in_both_languages(habit, level, kind, right, wrong):
    assert right in sample(kind)
    play = play_of(level, sample(kind).replace(right, wrong))
    assert [found.name for found in play.habits][:1] == [habit]
    assert len({"".join(feedback_on_habits(play, HOMEWORK, language)) for language in ("en", "es")}) == 2


@pytest.mark.slow
@pytest.mark.parametrize("level", ["problem1", "problem2", "problem3", "problem4"])
def test_a_right_filter_shows_no_habit(level):
    deal = batch(level, 10).deal
    assert deal.habits(record_of(deal, agent_in(sample("strong"), level))) == []
