import re

import pytest

from grader.core.errors import UsageError
from tests.student_support import command, edit_notebook, student_folder
from tests.support import SWITCH_ON_LOSS, THRESHOLD, function, three_agents, write_files

FULL = "student_agents/full_information.py"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(student_folder(tmp_path))
    return tmp_path


def check_full(folder, body, before=""):
    write_files(folder, {FULL: before + function("full_information_agent", body)})
    return command("check", "--games", 2).output


def test_ordinary_agents_get_every_cell_a_score_and_their_weakest_cell(folder):
    write_files(folder, {"student_agents/agents.py": three_agents()})
    result = command("check", "--games", 10)
    assert result.exit_code == 0
    assert sum(line.count(" T ") for line in result.output.splitlines() if "16." in line) == 24
    score, margin = map(float, re.search(r"Full information: (\S+) ± (\S+)", result.output).groups())
    assert abs(score - 8.01) <= margin < 0.5  # the threshold rule's score in the long run
    assert "You lose most to the reference in “Fixed" in result.output


def test_untouched_stubs_need_fixing_and_the_notebooks_own_cells_raise_no_remark():
    result = command("check")
    assert result.exit_code == 1
    assert result.output.count("is still the stub") == 3
    assert "Note:" not in result.output


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return env_info['p2']", ["full_information.py:2", "KeyError", "p2 is hidden"]),
        ("return env_info['turn']", ['["current_turn"], ["total_turns"], ["p1"], ["history"]["actions"]']),
        ("if env_info['p1'] > 0.5:\n    return 0", ["ends without `return`"]),
        ("return 1 // env_info['current_turn']", ["ZeroDivisionError", "Counts are 0 at first"]),
        ("import sklearn\nreturn 0", ["sklearn", "Fix:"]),
    ],
)
def test_a_fault_comes_with_its_line_its_cause_and_a_hint(folder, body, expected):
    output = check_full(folder, body)
    assert [text for text in expected if text not in output] == []


def test_state_that_is_never_reset_is_noticed(folder):
    body = "seen.append(env_info['p1'])\nreturn int(env_info['p1'] < sum(seen) / len(seen))"
    assert "carries state" in check_full(folder, body, "seen = []\n")


def test_randomness_of_any_kind_and_state_that_is_reset_are_not_taken_for_it(folder):
    before = (
        "import random\nimport numpy as np\nrng, own, seen = np.random.default_rng(), random.Random(), []\n"
    )
    body = """
        if env_info['current_turn'] == 0:
            seen.clear()
        seen.append(random.random() + rng.random() + own.random() + np.random.normal())
        return int(9 * (sum(seen) + np.random.default_rng().random())) % 2
    """
    output = check_full(folder, body, before)
    assert "Score" in output
    assert "carries state" not in output


def test_work_in_the_notebook_is_found_and_only_different_work_in_both_needs_a_choice(folder):
    edit_notebook(folder, ("def full_", function("full_information_agent", THRESHOLD)))
    assert "student_agents/playground.ipynb" in command("check", "--games", 2).output
    assert "Score" in check_full(folder, THRESHOLD)
    with pytest.raises(UsageError, match="--use notebook"):
        check_full(folder, SWITCH_ON_LOSS)
    assert FULL in command("check", "--games", 2, "--use", "stubs").output
    assert "playground.ipynb" in command("check", "--games", 2, "--use", "notebook").output


def test_hints_are_in_the_courses_language(folder):
    write_files(folder, {"assignment.toml": 'language = "es"'})
    assert "Pista: p2 está oculta" in check_full(folder, "return env_info['p2']")
