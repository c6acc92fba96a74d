"""Orders of events that released a wrong total, each cut down to the steps that matter."""

import pytest

from tests.stateful.model import Model, Work
from tests.stateful.office import Office

pytestmark = pytest.mark.slow
ANA = "000001"
FIRST, SECOND = (Work(answer, "Exploit later.", "turns = 100") for answer in ("Explore first.", "No idea."))


class Course(Office):
    """One student, whose agents score 0. So her total is a quarter of the sum of her two marks."""

    def __init__(self, discord):
        super().__init__(discord)
        self.rules, self.name = Model(), "tarea"
        self.write_rules(self.rules)
        self.write_roster([ANA])
        self.put(self.name, "ana", FIRST)
        self.collect()
        self.start()
        self.mark("two", "all")

    def total(self):
        self.grade()
        return self.exported().get(ANA)

    def hand_in(self, work, name="tarea"):
        self.remove(f"submissions/{self.name}")
        self.put(name, "ana", work)
        self.name = name
        return self.total()

    def mark(self, question, *keys):
        self.marker.open_answer(self.name, question).give(*keys)
        return self.total()

    def save_sheet(self, number):
        self.write({"marks.csv": f"student_id,submission,one\n{ANA},{self.name},{number}\n"})
        return self.total()

    def reword(self, wording):
        self.rules.wording["one"] = wording
        self.write_rules(self.rules)
        return self.total()

    def review_and_send(self):
        self.marker.open("/settle").choose("the new totals stand")
        return self.send()[ANA]


@pytest.fixture
def course(discord):
    course = Course(discord)
    yield course
    course.close()


@pytest.mark.parametrize("is_marked_again", [False, True])
def test_a_mark_on_the_pages_does_not_show_what_was_read_for_the_sheet(course, is_marked_again):
    course.mark("one", "tick:idea")
    course.hand_in(SECOND)
    if is_marked_again:
        assert course.mark("one", "none") == 2.5
    assert course.save_sheet(10) is None


def test_correcting_a_name_in_the_sheet_does_not_give_its_marks_again(course):
    course.save_sheet(8)
    assert course.mark("one", "tick:proof") == course.hand_in(FIRST, "final") == course.save_sheet(8) == 3.5


@pytest.mark.parametrize("name", ["tarea", "final"])
def test_a_sent_grade_waits_when_an_earlier_version_comes_back(course, name):
    course.mark("one", "all")
    course.hand_in(SECOND, name)
    course.mark("one", "none")
    course.hand_in(FIRST)
    assert course.send()[ANA] == [5]
    assert course.hand_in(SECOND, name) is None


def test_a_review_releases_only_one_correction(course):
    course.mark("one", "all")
    course.send()
    course.hand_in(SECOND)
    course.mark("one", "none")
    assert course.review_and_send() == [2.5]
    course.hand_in(FIRST)
    assert course.review_and_send() == [5]
    assert course.hand_in(SECOND) is None


def test_a_sheet_that_is_saved_after_the_question_was_reworded_waits(course):
    course.reword("When?")
    assert course.save_sheet(9) is None


def test_a_mark_from_a_page_that_shows_an_earlier_wording_waits(course):
    tab = course.pages.marker("Sample assistant").open_answer(course.name)
    course.reword("When?")
    tab.give("all")
    assert course.total() is None


def test_a_mark_for_a_wording_that_was_taken_back_does_not_count(course):
    course.mark("one", "all")
    course.reword("When?")
    course.mark("one", "none")
    assert course.reword("Why?") is None


@pytest.mark.parametrize(
    "sheets",
    [
        [",tarea,8,2", f"{ANA},tarea,8,2"],
        [f"{ANA},tarea,8,2", f"{ANA},tarea,8,\n{ANA},,,2"],
        [f"{ANA},,8,2", "000011,,8,2", f"{ANA},,8,2"],
    ],
    ids=["an ID is filled in", "a second row", "a slip in the ID"],
)
def test_saying_whose_a_row_is_in_another_way_does_not_overrule_the_pages(course, sheets):
    def save(rows):
        course.write({"marks.csv": f"student_id,submission,one,days_late\n{rows}\n"})
        return course.total()

    assert save(sheets[0]) == 2.5
    course.marker.open("/grades").enter("tarea", "days_late", "0")
    assert course.mark("one", "all") == [save(rows) for rows in sheets[1:]][-1] == 5
    course.marker.press("undo", "undo")  # moving on, and then the ticks
    assert course.total() == 4.5
    assert save("") is None


def test_a_sent_grade_waits_when_the_points_in_a_questions_file_change(course):
    assert course.mark("one", "tick:idea") == course.send()[ANA][0] == 4
    course.rules.points = {"idea": 2, "proof": 8}
    course.write_rules(course.rules)
    assert (course.total(), course.send()[ANA], course.review_and_send()) == (None, [], [3])


def set_score(course, more=""):
    course.write({"overrides.toml": f'tarea.score = 4\ntarea.reason = "Shown."\n{more}'})
    return course.total()


def confirmation(course):
    (note,) = (note for note in course.pages.regrader.results.students[0].flags if "keys" in note.values)
    return f'tarea.made_on = "{note.values["made_on"]}"\n'


@pytest.mark.parametrize("on_the_pages", [True, False])
def test_confirming_a_score_does_not_renew_the_review_of_a_sent_grade(course, on_the_pages):
    code = "# To do: full_information_agent"
    course.hand_in(FIRST._replace(code=code))
    course.mark("one", "all")
    assert set_score(course) == course.send()[ANA][0] == 7
    course.hand_in(SECOND._replace(code=code))
    course.mark("one", "none")
    review = "" if on_the_pages else 'tarea.reviewed.sent = "Seen."\n'
    if on_the_pages:
        course.marker.open("/settle").choose("the new totals stand")
    assert set_score(course, review) == course.send()[ANA][0] == 4.5
    course.hand_in(FIRST._replace(code="turns = 5"))
    assert set_score(course, review + confirmation(course)) is None
    assert course.gradebook()[ANA]["status"] == "changed since sent"


@pytest.mark.parametrize("name", ["marks.csv", "overrides.toml"])
def test_a_corrected_value_does_not_come_back_with_an_earlier_version(course, name):
    in_sheet = name == "marks.csv"
    text = f"student_id,adjustment\n{ANA},{{}}\n" if in_sheet else 'tarea.score = {}\ntarea.reason = "Shown."'
    course.mark("one", "all")
    course.write({name: text.format(2)})
    assert course.total() == (7 if in_sheet else 6)
    course.write({name: text.format(4)})
    assert course.hand_in(FIRST._replace(code="turns = 5")) is None
    course.marker.open("/settle").choose("for this work")
    assert course.total() == (9 if in_sheet else 7)
    assert course.hand_in(FIRST) is None


def test_a_line_that_is_deleted_as_the_others_are_confirmed_is_gone(course):
    course.mark("one", "all")
    assert set_score(course, 'tarea.name = "Sample Ana"\n') == 7
    course.hand_in(FIRST._replace(code="turns = 5"))
    course.write({"overrides.toml": f'tarea.name = "Sample Ana"\n{confirmation(course)}'})
    assert course.total() == 5


@pytest.mark.parametrize("path", ["stray/agents.py", "answers.docx"])
def test_a_0_for_nothing_waits_while_some_work_may_be_that_students(course, path):
    course.write_roster([ANA, "000004"])
    course.write({"marks.csv": "student_id,one\n000004,absent\n", f"submissions/{path}": "x = 1"})
    course.grade()
    assert "000004" not in course.exported()
    course.write({"overrides.toml": f'"{path.partition("/")[0]}".counts = false'})
    course.grade()
    assert course.exported()["000004"] == 0
