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
        self.marker.open_answer(self.name, question).press(*keys)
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
    tab.press("all")
    assert course.total() is None


def test_a_mark_for_a_wording_that_was_taken_back_does_not_count(course):
    course.mark("one", "all")
    course.reword("When?")
    course.mark("one", "none")
    assert course.reword("Why?") is None
