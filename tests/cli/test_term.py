"""`grader term`, and `grader new` inside a term."""

import csv
import shutil
from itertools import combinations
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

from grader.cli.new import make_course
from grader.core.errors import UsageError
from grader.core.settings import load_settings
from grader.engine.scoring.term import to_drop
from tests.marking_support import SETTINGS, Class, questions, submission
from tests.student_support import command
from tests.support import HAS_SANDBOX, write_files

A, B, C = IDS = ("000001", "000002", "000003")
ROSTER = "Student,ID,SIS User ID,SIS Login ID,Section,Tarea 1 (91),Tarea 2 (92)\nPoints Possible,,,,,10,100\n"
ROSTER += f"Sample A,71,{A},a,S,,\n=Sample <b>B,72,{B},b,S,,\nSample C,73,{C},c,S,,\n"
MARKS = {"hw1": f"{A},8,2\n{B},4,\n{C},9,\n", "hw2": f"{A},6,2\n{B},10,\n"}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """A is two days late in both homeworks, and C has not handed in the second."""
    term = write_files(tmp_path_factory.mktemp("term"), {"term.toml": "", "roster.csv": ROSTER})
    for number, (name, marks) in enumerate(MARKS.items(), start=1):
        settings = f'{SETTINGS}[course]\ntitle = "Tarea {number}"\ncanvas_late_policy = false'
        files = questions() | {"assignment.toml": settings, "marks.csv": f"id,one,days_late\n{marks}"}
        for student_id in (each for each in IDS if each in marks):
            files |= submission(student_id, f"By {student_id}.")
        Class(write_files(term / name, files))
    return term


@pytest.fixture
def term(graded, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(graded, tmp_path / "term"))
    return tmp_path / "term"


def table(term, name="term.csv"):
    with (term / "results" / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def grades(term, rules="", *options):
    """By ID, each homework's cell, the total and the notes."""
    write_files(term, {"term.toml": rules})
    command("term", *options)
    return {row[0]: row[2:] for row in table(term)[1:]}


def decide_absence(term, decision):
    Class(term / "hw2").marker("Sample").open("/grades").enter(C, "absence", decision)


def test_a_total_waits_for_a_missing_grade_and_an_excused_one_is_left_out(term):
    assert grades(term) == {
        A: ["6.00", "4.00", "5.00", ""],
        B: ["4.00", "10.00", "7.00", ""],
        C: ["9.00", "", "", "hw2: not handed in"],
    }
    assert table(term)[0] == ["student_id", "name", "hw1", "hw2", "total", "notes"]
    assert grades(term, "drop_lowest = 1")[C][2] == ""
    decide_absence(term, "excused")
    assert grades(term)[C][:3] == ["9.00", "excused", "9.00"]
    assert [row[5:] for row in table(term, "canvas.csv")] == [
        ["Tarea 1 (91)", "Tarea 2 (92)"],
        ["10.00", "100.00"],
        ["6.00", "40.00"],
        ["4.00", "100.00"],
        ["9.00", "EX"],
    ]


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("drop_lowest = 1", ["6.00", "4.00", "6.00"]),
        ("drop_lowest = 5", ["6.00", "4.00", "6.00"]),
        ("[weights]\nhw1 = 3\nhw2 = 1", ["6.00", "4.00", "5.50"]),
        ("[weights]\nhw1 = 1\nhw2 = 15", ["6.00", "4.00", "4.13"]),  # 4.125
        ("free_late_days = 3", ["8.00", "5.00", "6.50"]),
        ("free_late_days = 3\n[weights]\nhw1 = 0\nhw2 = 1", ["6.00", "6.00", "6.00"]),
    ],
)
def test_weights_drops_and_free_days(term, rules, expected):
    assert grades(term, rules)[A][:3] == expected


def test_a_term_of_one_homework_has_its_grades(term):
    shutil.rmtree(term / "hw2")
    own = Class(term / "hw1").totals()
    assert {student_id: row[1] for student_id, row in grades(term, "drop_lowest = 1").items()} == own


@pytest.mark.slow
def test_a_mark_on_the_pages_counts_at_once_and_a_changed_file_empties_its_homework(term):
    Class(term / "hw1").marker("Sample").open_answer(f"sample_{B}").give("tick:idea")
    assert grades(term)[B][:3] == ["6.00", "10.00", "8.00"]
    write_files(term / "hw2", {"marks.csv": f"id,one\n{B},2\n"})
    assert grades(term)[B] == ["6.00", "", "", "hw2: changed since it was graded"]
    assert grades(term, "", "--grade", *["--no-sandbox"] * (not HAS_SANDBOX))[B][:3] == [
        "6.00",
        "2.00",
        "4.00",
    ]


def test_free_days_wait_for_an_earlier_homework_that_may_need_them(term):
    write_files(term / "hw1", submission(A, "Another answer."))
    assert grades(term, "free_late_days = 3")[A][:3] == ["", "", ""]


@pytest.mark.slow
def test_a_terms_only_column_in_canvas_is_not_taken_for_any_homeworks(term):
    shutil.rmtree(term / "hw2")
    roster = ROSTER.replace("Tarea 1 (91),", "").replace("10,100", "100").replace(",,\n", ",\n")
    write_files(term, {"roster.csv": roster, "hw1/assignment.toml": SETTINGS})
    Class(term / "hw1")
    grades(term)
    assert table(term, "canvas.csv")[0][5:] == ["Homework: bandits"]


def test_a_name_stays_text_and_those_behind_are_listed(term):
    grades(term)
    assert table(term)[2][1] == "'=Sample <b>B"
    assert load_workbook(term / "results/term.xlsx").active["B3"].data_type == "s"
    page = (term / "results/index.html").read_text("utf-8")
    behind = page.partition('<h2 id="behind">')[2].partition('<h2 id="everyone">')[0]
    assert ("<b>B" in page, [student_id in behind for student_id in IDS]) == (False, [True, False, True])


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("[weights]\nhw1 = 1", "also give a weight to hw2"),
        ("[weights]\nhw1 = 1\nhw2 = 1\nhw3 = 1", "hw3 stands under"),
        ("[weights]\nhw1 = 0\nhw2 = 0", "every weight is 0"),
        ("drop_lowest = -1", "drop_lowest"),
        ("free_late_days = nan", "free_late_days"),
    ],
)
def test_a_mistake_in_the_settings_is_named(term, rules, message):
    with pytest.raises(UsageError, match=message):
        grades(term, rules)


def test_the_first_run_starts_the_settings_but_not_in_a_homework(term, monkeypatch):
    (term / "term.toml").unlink()
    command("term")
    assert '# "hw2" = 1' in (term / "term.toml").read_text()
    monkeypatch.chdir(term / "hw1")
    with pytest.raises(UsageError, match="one homework's folder"):
        command("term")


@given(st.lists(st.tuples(st.integers(0, 10), st.integers(1, 9)), min_size=2, max_size=7), st.integers(0, 6))
def test_no_other_choice_of_dropped_homeworks_gives_a_higher_mean(homeworks, count):
    values, weights = ({str(n): each[part] for n, each in enumerate(homeworks)} for part in (0, 1))

    def mean(dropped):
        kept = [name for name in values if name not in dropped]
        return fmean([values[name] for name in kept], [weights[name] for name in kept])

    best = max(map(mean, combinations(values, min(count, len(values) - 1))))
    assert mean(to_drop(values, weights, count)) == pytest.approx(best)


FIRST = """language = "es"
[course]
name = 'Decisiones "2" # ñ'
title = "Tarea 1"
deadline = 2027-03-15
timezone = "America/Mexico_City"
id_digits = 7
canvas_late_policy = false
[scoring]
pass_mark = 7
[late]
grace_days = 2
[exam]
rule = "weighted"
"""


@pytest.mark.parametrize("kind", [None, "markov", "recommender", "gridworld", "coverage", "custom", "gym"])
def test_a_new_homework_takes_over_the_terms_policies_and_no_dates(tmp_path, kind):
    write_files(tmp_path, {"term.toml": "", "hw1/assignment.toml": FIRST})
    first, new = load_settings(tmp_path / "hw1"), make_course(tmp_path / "hw2", None, kind).settings
    assert (new.language, new.late, new.exam, new.scoring.pass_mark) == ("es", first.late, first.exam, 7)
    assert new.course == first.course.model_copy(update={"title": "", "deadline": None})
