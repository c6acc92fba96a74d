import random
import re
from functools import partial

import numpy as np
import pytest

import grader
from grader.core.errors import UsageError
from grader.seeds import PRACTICE_SEED
from grader.student.practice.kernel_run import IN_KERNEL_RUN
from tests.grading_support import grade_full
from tests.student_support import student_folder
from tests.support import SWITCH_ON_LOSS, function


@pytest.fixture(autouse=True)
def in_the_notebooks_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(student_folder(tmp_path) / "student_agents")


def full_information_agent(env_info):
    return env_info["history"]["rewards"].count(0.0) % 2


def test_evaluate_agrees_with_grading_on_the_same_games():
    graded = grade_full(function("full_information_agent", SWITCH_ON_LOSS), games=5, seed=PRACTICE_SEED)
    evaluation = grader.evaluate(full_information_agent, games=5)
    assert evaluation.result == graded.play
    page = evaluation._repr_html_()
    assert (page.count("<table>"), page.count("<img")) == (4, 2)


def test_an_exception_reaches_the_notebook_with_its_game():
    with pytest.raises(KeyError, match="p1") as error:
        grader.evaluate(lambda env_info: env_info["p1"], level="minimal", games=1)
    assert "turn 0" in error.value.__notes__[0]


def test_a_level_is_never_guessed():
    with pytest.raises(UsageError, match="full, partial, minimal"):
        grader.evaluate(lambda env_info: 0)


def test_play_shows_the_hidden_arm():
    rows = grader.play(full_information_agent, "dynamic", game=3).rows
    assert len({row["p2"] for row in rows}) == 100


def test_a_game_is_named_only_by_a_whole_number():
    evaluation = grader.evaluate(full_information_agent, games=np.int64(2))
    for show in (partial(grader.play, full_information_agent), evaluation.replay):
        assert show("fixed", True).rows == show("fixed", 1).rows
        for wrong in (1.0, "1", -1):
            with pytest.raises(UsageError, match="from 0"):
                show("fixed", wrong)


def test_an_evaluation_names_a_habit_and_replays_its_game_as_it_was_played():
    evaluation = grader.evaluate(lambda env_info: random.randrange(2), level="full", games=5)
    habit = evaluation.result.habits[0]
    assert f'.replay("{habit.game.cell}", {habit.game.number})' in repr(evaluation)
    turn = evaluation.replay(habit.game.cell, habit.game.number).rows[habit.turn]
    assert (habit.name, turn["arm"]) == ("ignores_p1", turn["p1"] > 0.5)
    with pytest.raises(UsageError, match="numbered from 0"):
        evaluation.replay("fixed", 500)


def test_a_replay_does_not_fail_in_the_reports_short_run_of_the_notebook(monkeypatch):
    monkeypatch.setenv(IN_KERNEL_RUN, "1")
    assert len(grader.evaluate(full_information_agent).replay("fixed/constant", 30).rows) == 100


def test_an_assignment_without_habits_gives_a_hint_by_cell_and_a_game(tmp_path):
    (tmp_path / "assignment.toml").write_text('assignment = "recommender"')
    evaluation = grader.evaluate(lambda env_info: 0, games=4)
    advice = repr(evaluation).splitlines()[1]
    assert re.fullmatch(r"It lost .* above all in: .*\? See one of its worst games: \.replay.*", advice)


def test_evaluate_plays_on_as_check_does_and_replays_any_of_those_games(tmp_path):
    (tmp_path / "assignment.toml").write_text("[scoring]\nmin_games = 3\n")
    evaluation = grader.evaluate(full_information_agent)
    assert sum(evaluation.result.games.values()) == 6 * 8
    last = evaluation.result.games["fixed/constant"] - 1
    assert evaluation.replay("fixed", last).rows == grader.play(full_information_agent, "fixed", last).rows
