"""Each flaw that is planted in an agent is named, and a good agent is left alone."""

import random
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.bandits.habits import HABITS
from grader.core.files import PACKAGE
from grader.core.settings import Settings
from grader.engine.playing.batches import Tally, level_batches
from grader.engine.playing.calibration import ladders_of, load_shipped
from grader.engine.reporting.habits import feedback_on_habits
from grader.messages import catalogue
from grader.seeds import PRACTICE_SEED
from grader.student.practice.playing import level_named, play_game
from tests.bandits.flawed_agents import PLANTED, Sound, at_random, but
from tests.bandits.other_agents import OTHERS, window

SETTINGS = Settings()
ASSIGNMENT = SETTINGS.load_assignment()
OTHER_RULES = [
    {"reveal_p2": True},
    {"environments": ["fixed"]},
    {"environments": ["markov"]},
    {"environments": ["dynamic"]},
    {"period": 40, "change_chance": 0.01},
    {"period": 3, "change_chance": 0.3},
    {"horizons": ["constant"], "constant_turns": 1},
    {"hide_random_horizon": True},
]


@cache
def ladders():
    return ladders_of(load_shipped(SETTINGS), SETTINGS)


def games_of(level, agent, settings=SETTINGS, seed=PRACTICE_SEED, games=40):
    """A batch, and the actions in it of an agent or of the baseline with that name."""
    assignment = settings.load_assignment()
    level = level_named(assignment, level, "en")
    (batch,) = level_batches(settings, level, seed, games)
    if isinstance(agent, str):
        return batch, [arms[arms >= 0].tolist() for arms in batch.deal.play_baseline(agent)]
    random.seed(1)
    record = [[] for _ in batch.games]
    for game, actions in enumerate(record):
        play_game(assignment, level, agent, batch.deal, game, actions)
    return batch, record


def result_of(level, batch, record):
    tally = Tally(ASSIGNMENT.cells(level_named(ASSIGNMENT, level, "en")), ladders()[level])
    tally.add(batch, record)
    return tally.play(tally.estimate(), sum(map(len, record)))


def played(level, agent, **options):
    return result_of(level, *games_of(level, agent, **options))


def names(habits):
    return [habit.name for habit in habits]


@pytest.mark.parametrize(
    ("level", "baseline", "first"),
    [
        ("full", "coin_flip", "ignores_p1"),
        ("full", "ucb1", "too_hopeful"),
        ("full", "thompson", "stale"),
        ("full", "threshold", "ignores_rewards"),
        ("minimal", "greedy", "late"),
        ("minimal", "win_stay_lose_shift", "switches_after_a_loss"),
        ("minimal", "discounted_greedy", "one_memory"),
    ],
)
def test_each_baseline_is_told_its_own_weakness(level, baseline, first):
    assert names(played(level, baseline).habits)[0] == first


@pytest.mark.parametrize("level", ["full", "minimal"])
def test_the_reference_shows_no_habit(level):
    batch, record = games_of(level, "reference")
    assert batch.deal.habits(record) == []


def test_advice_never_pulls_both_ways():
    batch, record = games_of("full", "greedy")
    assert names(batch.deal.habits(record)) == ["stale", "explores_too_little"]
    for actions in record:
        actions[30::100] = [1 - arm for arm in actions[30::100]]
    assert names(batch.deal.habits(record)) == ["stale", "explores_for_ever"]


def test_passing_up_a_good_p1_is_shown_in_a_game_where_trying_the_other_arm_teaches_nothing():
    habit = played("full", lambda info: int(info["p1"] < 0.8), games=10).habits[0]
    assert (habit.name, habit.game.cell.split("/")[0]) == ("threshold_high", "dynamic")


def test_waste_in_periodic_games_is_named_and_its_hint_pays():
    class ByTheClock(Sound):
        def __call__(self, info):
            arm = super().__call__(info)
            if info["current_turn"] % 10 == 0:
                self.wins, self.pulls = [0.3 * w for w in self.wins], [0.3 * n for n in self.pulls]
            return arm

    before, after = played("minimal", Sound(keep=0.9)), played("minimal", ByTheClock(keep=0.9))
    assert (names(before.habits), before.habits[0].game.cell[:8]) == (["misses_the_timetable"], "periodic")
    assert after.score > before.score + before.margin + after.margin


def test_thompson_is_promised_no_points_and_gains_by_the_whole_hint():
    record = Sound()

    def mended(info):
        record(info)
        wins, pulls = record.wins[1], record.pulls[1]
        return int((random.betavariate(1 + wins, 1 + pulls - wins) if record.age else 0.5) > info["p1"])

    before, after = played("partial", "thompson"), played("partial", mended)
    advice, hint, *_ = feedback_on_habits(before, ASSIGNMENT, "en")
    assert ("points" in advice, "explore only once p1 holds still" in hint) == (False, True)
    assert after.score > before.score + before.margin + after.margin


def test_spanish_advice_says_what_the_agent_does_so_that_it_is_no_order():
    folders = [path.parent for path in PACKAGE.rglob("messages/habits.toml")]
    titles = [habit["title"]["es"] for folder in folders for habit in catalogue(folder, "habits").values()]
    assert len(folders) == 4
    assert [title for title in titles if not title.startswith("Tu agente ")] == []


def test_every_habit_is_worded():
    assert list(catalogue(ASSIGNMENT.folder / "messages", "habits")) == list(HABITS)


@given(st.sampled_from(["full", "minimal"]), st.floats(0, 1), st.floats(0, 1), st.integers(0, 100))
@pytest.mark.slow
def test_points_never_add_up_to_more_than_was_lost_and_each_game_shows_a_costly_turn(
    level, noise, bias, start
):
    batch, record = games_of(level, "discounted_greedy", games=4)
    draw = np.random.default_rng(0).random
    for actions in record:
        later = np.array(actions[start:])
        actions[start:] = np.where(draw(len(later)) < noise, draw(len(later)) < bias, later).astype(int)
    play = result_of(level, batch, record)
    assert sum(habit.points for habit in play.habits) <= 10 - play.score + 1e-9
    for habit in play.habits:
        game = batch.games.index(habit.game)
        assert batch.deal.transcript(game, record[game])[habit.turn]["regret"] > 0


def test_feedback_has_the_advice_but_names_no_game():
    play = played("full", "threshold")
    text = "\n".join(feedback_on_habits(play, ASSIGNMENT, "es"))
    assert "Consejo: Tu agente solo se guía por p1" in text
    assert "--game" not in text
    assert play.habits[0].game.cell not in text


@pytest.mark.slow
@pytest.mark.parametrize("seed", [PRACTICE_SEED, b"other games"], ids=["practice", "other"])
@pytest.mark.parametrize("agents", [PLANTED, OTHERS], ids=["planted", "others"])
def test_the_planted_flaw_is_named_first_for_all_but_two_agents(agents, seed):
    missed = []
    for flaw, level, make in agents:
        play = played(level, make(), seed=seed)
        assert all(list(feedback_on_habits(play, ASSIGNMENT, language)) for language in ("en", "es"))
        if names(play.habits)[0] != flaw:
            missed.append((flaw, level, names(play.habits)))
    assert len(missed) <= 2, missed


@pytest.mark.slow
@pytest.mark.parametrize("level", ["full", "minimal"])
def test_an_agent_as_good_as_the_reference_is_never_told_to_change(level):
    assert [seed for seed in range(20) if played(level, "reference", seed=bytes([seed])).habits] == []


@pytest.mark.slow
@pytest.mark.parametrize("level", ["partial", "minimal"])
@pytest.mark.parametrize("chance", [0.1, 0.3])
def test_the_points_at_stake_are_about_what_mending_the_flaw_gains(level, chance):
    flawed = played(level, at_random(lambda info: chance))
    gain = played(level, Sound()).score - flawed.score
    assert 0.5 * gain < flawed.habits[0].points < 1.25 * gain


def hopeful(hope):
    def choose(info, arm, agent):
        pulls = agent.pulls[1] + 2
        return int((agent.wins[1] + 1) / pulls + hope * (agent.age >= 3) / pulls**0.5 > info["p1"])

    return but(choose)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("level", "make", "values", "one", "opposite"),
    [
        ("minimal", lambda keep: Sound(keep, hope=0), (0.6, 0.7, 0.8, 0.9, 0.95), "forgets", "late"),
        ("minimal", lambda last: lambda info: window(info, last), (3, 6, 12, 24), "forgets", "late"),
        ("full", hopeful, (0, 0.1, 0.2, 0.4, 0.8), "explores_too_little", "too_hopeful"),
    ],
)
def test_a_step_that_follows_one_piece_of_advice_does_not_bring_its_opposite(
    level, make, values, one, opposite
):
    told = [names(played(level, make(value)).habits) for value in values]
    last_of_one = max(step for step, habits in enumerate(told) if one in habits)
    first_opposite = min(step for step, habits in enumerate(told) if opposite in habits)
    assert first_opposite - last_of_one > 1, told


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rules", OTHER_RULES, ids=str)
@pytest.mark.parametrize("level", ["full", "minimal"])
def test_under_other_rules_the_reference_shows_no_habit(level, rules):
    batch, record = games_of(level, "reference", Settings(games=rules))
    assert names(batch.deal.habits(record)) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "level", "baseline", "habit"),
    [
        ({"reveal_p2": True}, "full", "greedy", "ignores_p2"),
        ({"environments": ["fixed"]}, "minimal", "discounted_greedy", "forgets"),
        ({"environments": ["markov"]}, "minimal", "greedy", "late"),
        ({"probability_range": [0.3, 0.6]}, "partial", "threshold", "ignores_rewards"),
        ({"period": 40, "change_chance": 0.01}, "full", "thompson", "stale"),
    ],
)
def test_under_other_rules_a_flaw_is_still_seen(rules, level, baseline, habit):
    batch, record = games_of(level, baseline, Settings(games=rules))
    assert habit in names(batch.deal.habits(record))
