"""A question that is reworded after it was marked."""

import pytest

from grader.core.errors import UsageError
from grader.core.settings import Settings
from grader.course.folder import Course
from grader.engine.pipeline.grading import grade_class
from grader.engine.pipeline.request import Request
from tests.marking_support import SETTINGS, Class, questions, submission
from tests.support import HAS_SANDBOX, write_files

pytestmark = pytest.mark.slow

FIRST = "sample_000001"
IN_SPANISH = {"assignment.toml": f'language = "es"\n{SETTINGS}'}
MARKS = {"marks.csv": "student_id,one\n000001,8\n"}


def asking(text):
    source = questions()["questions/one.md"].decode()
    return {"questions/one.md": source.replace("Why explore?", text)}


def keep_marks(group, question):
    request = Request(jobs=1, no_sandbox=not HAS_SANDBOX, keep_marks=(question,))
    grade_class(Course.around(group.folder), request)


def test_marks_wait_until_the_question_is_said_to_be_the_same(group, ana):
    group.grade(asking("Is $p = 1$ the maximo?"))  # nothing is marked yet
    ana.open_answer(FIRST).give("tick:idea")
    assert group.totals(asking("is  $p=1$\nthe máximo?"))["000001"] == "6.00"
    assert group.totals(asking("Is $p ≠ 1$ the maximo?"))["000001"] == ""
    assert "one was reworded" in group.regrader.results.problems[0]
    assert "Is $p = 1$ the maximo? The question now First Is $p ≠ 1$" in ana.open("/settle").text

    ana.choose("The marks hold for this wording")
    assert (group.totals()["000001"], group.regrader.results.problems) == ("6.00", ())
    assert group.totals(asking("Is $p > 1$ the maximo?"))["000001"] == ""
    assert group.totals(asking("Is $p = 1$ the maximo?"))["000001"] == "6.00"  # as it was marked


def test_another_question_is_marked_afresh_and_that_can_be_undone(group, ana):
    ana.open_answer(FIRST).give("tick:idea")
    group.grade(asking("Why stop?"))
    ana.open("/settle").choose("It is another question")
    assert (group.totals()["000001"], group.regrader.results.problems) == ("", ())
    assert "0 of 5" in ana.open_answer(FIRST).text

    ana.open("/settle").undo()
    assert (group.totals()["000001"], list(group.regrader.results.reworded)) == ("", ["one"])
    assert group.totals(asking("Why explore?"))["000001"] == "6.00"


def test_marks_in_a_sheet_wait_too_and_need_no_browser(group, ana):
    assert group.totals(MARKS | asking("Why stop?"))["000001"] == ""
    assert "It is another question" not in ana.open("/settle").text
    with pytest.raises(UsageError, match="no such question"):
        keep_marks(group, "on")
    keep_marks(group, "two")
    assert group.totals()["000001"] == ""
    keep_marks(group, "one")
    assert group.totals()["000001"] == "8.00"


def test_a_change_of_language_lets_no_other_question_through(group):
    assert group.totals(MARKS | IN_SPANISH | asking("¿Por qué parar?"))["000001"] == ""


def test_the_assignments_own_translation_keeps_its_marks(tmp_path):
    keys = list(Settings().load_assignment().questions("en"))
    marks = {"marks.csv": f"student_id,{','.join(keys)}\n000001{',8' * len(keys)}\n"}
    write_files(tmp_path, {"assignment.toml": SETTINGS} | submission("000001", "") | marks)
    group = Class(tmp_path)
    assert group.totals(IN_SPANISH)["000001"] == "8.00"
