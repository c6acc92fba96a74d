import pytest

from tests.student_support import student_folder
from tests.support import function, run_grader


def play(folder, body, *arguments):
    agent = {"student_agents/partial_information.py": function("partial_information_agent", body)}
    return run_grader(student_folder(folder, agent), "play", "partial", *arguments)


@pytest.mark.slow
def test_a_game_is_shown_with_p2_and_the_agents_prints(tmp_path):
    done = play(tmp_path, "print('saw', round(env_info['p1'], 3))\nreturn 1", "periodic")
    lines = [line.split() for line in done.stdout.splitlines()]
    rows = [line for line in lines if len(line) == 6 and line[0].isdigit()]
    assert ["turn", "p1", "p2", "arm", "reward", "regret"] in lines
    assert [float(row[1]) for row in rows] == [float(line[1]) for line in lines if line[:1] == ["saw"]]
    assert (len(rows), len({row[2] for row in rows})) == (100, 10)


@pytest.mark.slow
def test_a_fault_is_shown_at_its_line_after_the_picture_of_the_turns_before_it(tmp_path):
    done = play(tmp_path, "return 0 // (5 - env_info['current_turn'])", "--plot")
    assert done.returncode == 1
    assert "turn 5" in done.stdout
    assert "line 2, in partial_information_agent\n    return 0 // (5" in done.stdout
    assert (tmp_path / "dist/partial-fixed-constant-0.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_an_experiment_runs_but_replaces_none_of_the_students_files(tmp_path):
    source = "import pylab\nopen('kept.txt', 'w').write(str(pylab.gca()))\nARM = []\nARM.append(1)\n"
    agent = source + function("partial_information_agent", "return ARM[0]")
    files = {"student_agents/partial_information.py": agent, "student_agents/kept.txt": "mine"}
    assert run_grader(student_folder(tmp_path, files), "play", "partial", "--plot").returncode == 0
    assert (tmp_path / "student_agents/kept.txt").read_text() == "mine"
