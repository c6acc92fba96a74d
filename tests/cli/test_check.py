import re
import shlex
import subprocess

import pytest

import grader
from grader.core.errors import UsageError
from tests.grading_support import notebook
from tests.student_support import FORM, SAMPLE_ANSWERS, command, edit_notebook, pdf_text, student_folder
from tests.support import ROOT, SWITCH_ON_LOSS, THRESHOLD, function, three_agents, write_files

FULL = "student_agents/full_information.py"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(student_folder(tmp_path))
    return tmp_path


def check_full(folder, body, before=""):
    write_files(folder, {FULL: before + function("full_information_agent", body)})
    return command("check", "--games", 2).output


def test_ordinary_agents_get_every_cell_a_score_and_where_the_points_went(folder):
    write_files(folder, {"student_agents/agents.py": three_agents(), **FORM, **SAMPLE_ANSWERS})
    result = command("check", "--games", 20)
    assert result.exit_code == 0
    assert sum(line.count(" T ") for line in result.output.splitlines() if "16." in line) == 24
    score, margin = map(float, re.search(r"Full information: (\S+) ± (\S+)", result.output).groups())
    assert abs(score - 8.01) <= margin < 0.5  # the threshold rule's score in the long run
    assert "above all in: Fixed" in result.output


@pytest.mark.slow
def test_missing_answers_and_a_missing_id_need_fixing(folder):
    def fixes(files):
        write_files(folder, files)
        result = command("check", "--games", 2)
        assert (result.exit_code, "Nothing needs fixing" in result.output) == (1, False)
        return re.findall(r"Fix: (.*)", result.output)

    answers, student = fixes({"student_agents/agents.py": three_agents()})
    assert (answers.count("_constant"), answers.count("_random,"), "ID is missing" in student) == (4, 3, True)
    but_one = {name: text for name, text in SAMPLE_ANSWERS.items() if "periodic_random" not in name}
    assert fixes(FORM | but_one) == ["Not answered yet: periodic_random."]
    edit_notebook(folder, ("%%student", '%%student\nid = "654321"'))
    (cell,) = fixes(SAMPLE_ANSWERS)
    assert "%%student" in cell


@pytest.mark.slow
def test_the_mistakes_in_the_answers_are_warnings(folder):
    answers = {"fixed_constant.tex": "p_2 is new", "fixed_random.md": "ok\n\n$\\result{full/scor}$ 🎰"}
    files = {f"report_template/answers/{name}": text for name, text in answers.items()}
    write_files(folder, {"student_agents/agents.py": three_agents(), **files})
    result = command("check", "--games", 2)
    assert "fixed_constant.tex" not in result.output
    assert re.search(r"Warning: \S+md:3: .*full/score", result.output)
    assert re.search(r"Warning: \S+md:3: the PDF has no font", result.output)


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
        ("raise LookupError", ["-m grader play full` plays a game"]),
        ("import sklearn\nreturn 0", ["sklearn", "Fix:"]),
    ],
)
def test_a_fault_comes_with_its_line_its_cause_and_a_hint(folder, body, expected):
    output = check_full(folder, body)
    assert [text for text in expected if text not in output] == []


def test_state_that_is_never_reset_is_noticed(folder):
    body = "seen.append(env_info['p1'])\nreturn int(env_info['p1'] < sum(seen) / len(seen))"
    assert "carries state" in check_full(folder, body, "seen = []\n")


@pytest.mark.slow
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


@pytest.mark.slow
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


RANDOM_PULLS = """
    import random
    return random.randrange(2) if random.random() < 0.5 else int(env_info['p1'] < 0.5)
"""


@pytest.mark.slow
def test_the_command_under_a_habit_shows_that_slip_even_for_an_agent_that_draws_lots(folder, monkeypatch):
    write_files(folder, {FULL: function("full_information_agent", RANDOM_PULLS)})
    output = command("check", "--games", 6).output
    turn, line = re.search(
        r"Advice: It never stops exploring.*\n.*\n +See turn (\d+) of: (.*)", output
    ).groups()
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    table = subprocess.check_output(shlex.split(line), encoding="utf-8")
    rows = {row[0]: row for row in map(str.split, table.splitlines()) if len(row) == 6}
    *_, arm_before, reward_before, _ = rows[str(int(turn) - 1)]
    *_, arm, _, regret = rows[turn]
    assert (arm != arm_before, reward_before, float(regret) > 0) == (True, "1", True)
    with pytest.raises(UsageError, match="only a game that"):
        command("play", "full", "--game", 999, "--as-checked")


@pytest.mark.slow
def test_a_check_says_what_changed_since_the_last(folder):
    def check(body):
        write_files(folder, {FULL: function("full_information_agent", body)})
        return command("check", "--games", 6).output

    assert "last check" not in check("return int(env_info['p1'] > 0.5)")
    mended = check(THRESHOLD)
    assert re.search(r"Up from 0.00 to \S+ since the last check, which is more than luck", mended)
    assert "No longer stands out: “It prefers the arm that looks worse”" in mended
    assert "Now stands out: “It goes by p1 alone" in mended
    assert "just as in the last check" in check(THRESHOLD)
    assert "which luck could explain" in check("return int(env_info['p1'] < 0.51)")


@pytest.mark.slow
def test_another_number_of_games_is_no_change_in_the_agent(folder):
    write_files(folder, {FULL: function("full_information_agent", RANDOM_PULLS)})
    command("check", "--games", 6)
    assert re.findall(r"Note: (.*last check.*)", command("check", "--games", 3).output) == [
        "It plays just as in the last check."
    ]
    assert "last check" not in check_full(folder, THRESHOLD)


@pytest.mark.slow
def test_one_file_is_checked_alone_with_the_modules_that_it_imports(folder):
    files = {
        FULL: "from rule import CUT\n" + function("full_information_agent", "return env_info['p1'] < CUT"),
        "student_agents/rule.py": "CUT = 0.5\n",
        "student_agents/minimal_information.py": "import sklearn\n",
    }
    write_files(folder, files)
    result = command("check", FULL, "--games", 2)
    assert (result.exit_code, re.findall(r"^(\w+) information:", result.output, re.M)) == (0, ["Full"])
    assert "Estimated" not in result.output
    assert command("check", "student_agents/partial_information.py").output.count("Fix:") == 1


def test_a_file_with_no_agent_gives_no_estimate_of_the_grade(folder):
    write_files(folder, {"student_agents/rule.py": "CUT = 0.5\n"})
    result = command("check", "student_agents/rule.py")
    assert (result.exit_code, "Estimated" in result.output) == (1, False)


@pytest.mark.slow
def test_a_class_under_the_agents_name_is_told_to_make_an_instance(folder):
    body = "    def __call__(self, env_info):\n        return 0\n"
    write_files(folder, {FULL: f"class full_information_agent:\n{body}"})
    assert "Create an instance" in command("check", "--games", 2).output
    write_files(folder, {FULL: f"class Agent:\n{body}full_information_agent = Agent()\n"})
    assert command("check", FULL, "--games", 2).exit_code == 0


@pytest.mark.slow
def test_a_value_chosen_with_evaluate_must_become_a_constant_and_the_search_may_stay(folder):
    def check(cut):
        search = "scores = {u: evaluate(lambda e: int(e['p1'] < u), 'full').score for u in (0.3, 0.5)}"
        agent = function("full_information_agent", "return int(env_info['p1'] < CUT)")
        cells = notebook("from grader import evaluate", f"{search}\nCUT = {cut}\n{agent}")
        write_files(folder, {"student_agents/playground.ipynb": cells})
        return command("check", "--games", 2).output.split("Partial information")[0]

    tuned = check("max(scores, key=scores.get)")
    assert (tuned.count("Fix:"), "Write any value that you chose as a constant" in tuned) == (1, True)
    assert "Fix:" not in check("0.5")


def test_an_agent_that_is_far_from_its_margin_stops_at_twice_the_fewest_games(folder):
    write_files(folder, {"assignment.toml": "[scoring]\nmin_games = 2\n"})
    write_files(
        folder, {FULL: function("full_information_agent", "return [0][env_info['current_turn'] // 50]")}
    )
    assert "of 32 games" in command("check").output


@pytest.mark.slow
def test_a_score_has_one_margin_in_check_the_report_an_answer_and_the_notebook(folder):
    answer = {"report_template/answers/fixed_random.tex": r"I got \result{full/score} of \result{agents}."}
    write_files(folder, {"student_agents/agents.py": three_agents(), **FORM, **answer})
    output = command("check").output
    score = re.search(r"Full information: (\S+ ± \S+)", output)[1]
    mean = re.search(r"for the agents: (\S+ ± \S+)", output)[1]
    assert re.search(r"Score +(\S+ ± \S+)", output)[1] == score
    assert mean in command("report", "--engine", "typst").output
    text = pdf_text(folder / "dist/012345.pdf").replace(" ", "")
    for expected in (f"Full information {score}", f"Mean {mean}", f"I got {score} of {mean}"):
        assert expected.replace(" ", "") in text
    evaluation = grader.evaluate(lambda env_info: int(env_info["p1"] < 0.5), "full")
    assert repr(evaluation).count(score) == 2
