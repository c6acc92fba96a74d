"""From the downloads of a class of 40 to final grades, by pasting what the grader suggests."""

import csv
import re

import pytest

from tests.messy_class import QUESTIONS, make_class
from tests.support import function, run_grader, write_files


def grades(course):
    with (course / "results/grades.csv").open(encoding="utf-8", newline="") as file:
        return {row["submission"]: row for row in csv.DictReader(file)}


@pytest.mark.slow
def test_the_messy_class_reaches_final_grades(course):
    students = [student for student in make_class(course) if student.submission]
    write_files(course, {"assignment.toml": "[scoring]\nmin_games = 2\nmax_games = 2"})
    printed = run_grader(course, "grade").stdout
    assert {s.submission: grades(course)[s.submission]["status"] for s in students} == {
        student.submission: student.status for student in students
    }

    lines = [
        line
        for line in re.findall(r'^ {7}((?:"|compared\.).*)$', printed, re.M)
        if "??" not in line and "(1).pdf" not in line
    ]
    lines += ['"README (38).md".score = 0', '"README (38).md".reason = "Never sent"']
    adapter = function("minimal_information_agent", "return Jugador().decide(env_info)")
    blank = (course / "marks.csv").read_text("utf-8")
    marks = re.sub(",{12}$", ",9" * len(QUESTIONS) + ",,,,", blank, flags=re.M)
    marks = re.sub(r"^,,bandit_sim.*\n", "", marks, flags=re.M)  # its answers are marked in its README's row
    own = {
        "overrides.toml": "\n".join(lines).replace("= ?", "= 5"),
        "adapters/NAME.py": adapter,
        "marks.csv": marks,
    }
    run = run_grader(write_files(course, own), "grade")

    assert (run.returncode, run.stdout.splitlines()[-1]) == (0, "Nothing needs a look."), run.stderr
    for student in students:
        row = grades(course)[student.submission]
        assert row["student_id"] == student.student_id
        assert float(row["total"]) == pytest.approx(0.6 * float(row["agents"]) + 3.6, abs=0.01)
