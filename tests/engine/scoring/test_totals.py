import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.assignment import Question
from grader.core.records.decisions import Decisions, MarkedRow, MarkSheet, Override, Roster
from grader.core.records.entries import added
from grader.core.records.marks import Marks
from grader.core.records.notes import Kind, Note
from grader.core.records.results import AgentResult, Enrolled, Results, SubmissionResult
from grader.core.records.work import Work
from grader.core.settings import Settings
from grader.engine.decisions.grades import Played, grade
from grader.engine.decisions.take_in import take_in
from grader.engine.reporting.wording import status
from grader.engine.scoring.policy import with_scores
from grader.engine.scoring.totals import is_near_jump, total_of, with_exam

SETTINGS = Settings()
ANSWERS = {"a": 10.0, "b": 8.0}
QUESTIONS = {key: Question(key, "") for key in ANSWERS}
grades = st.floats(0, 10)


def student(name, student_id, score=7.0, notes=()):
    return SubmissionResult(name, student_id, None, {"only": AgentResult(score)}, notes)


def row(number, student_id, submission="", **cells):
    return MarkedRow(f"marks.csv, row {number}", student_id, submission, ANSWERS | cells)


def graded(students, rows=(), roster=(), **overrides):
    results = Results(SETTINGS, {}, "", True, None, {}, tuple(students), QUESTIONS, roster)
    files = Decisions(Roster(roster), overrides, MarkSheet("marks.csv", tuple(rows)))
    answers = dict.fromkeys(ANSWERS, "the same")
    works = {s.submission: Work({s.submission: s.submission}, s.ids, answers=answers) for s in students}
    _, entries, problems = take_in(files, {}, list(works.values()))
    return grade(Played(results, works), added({}, entries)).students, problems


def standing(*arguments, **overrides):
    students, problems = graded(*arguments, **overrides)
    return [(status(s), s.total.total) for s in students], problems


@pytest.mark.parametrize(
    ("extras", "late", "total"),
    [
        ({}, {}, 7.8),
        ({"days_late": 2}, {}, 5.8),
        ({"days_late": 3}, {"grace_days": 1, "points_per_day": 0.5}, 6.8),
        ({"days_late": 9}, {"max_points": 2}, 5.8),
        ({"days_late": 30}, {}, 0),
        ({"adjustment": -1.25}, {}, 6.55),
        ({"adjustment": 5}, {}, 10),
        ({"exam": 8.5}, {}, 8.5),
        ({"exam": 9}, {}, 7.8),
        ({"exam": 0}, {}, 0),
    ],
)
def test_the_total_follows_the_courses_rules(extras, late, total):
    assert total_of(7.0, Marks(ANSWERS, **extras), Settings(late=late), QUESTIONS).total == total


def test_a_gap_of_exactly_one_gives_the_lower():
    pairs = [(7.2, 8.2), (7.21, 8.2), (8.2, 7.2)]
    assert [with_exam(*pair, SETTINGS.exam) for pair in pairs] == [7.2, 8.2, 7.2]


@pytest.mark.parametrize(
    ("exam", "totals", "is_near"),
    [
        ({"gap": 0}, [7, 5], False),
        ({"gap": 2}, [7.5, 5], True),
        ({"rule": "higher", "gap": 2}, [7.5, 7], False),
        ({"rule": "weighted", "weight": 0.25, "gap": 2}, [7.12, 6.5], False),
    ],
)
def test_the_exam_rule_is_a_setting(exam, totals, is_near):
    rule = Settings(exam=exam).exam
    assert [with_exam(7, mark, rule) for mark in (7.5, 5)] == totals
    assert is_near_jump(7, 0.05, 5, rule) == is_near


def test_answers_count_by_their_weights_and_one_of_no_weight_needs_no_mark():
    questions = {"a": Question("", "", 3), "b": Question("", "", 1), "c": Question("", "", 0)}
    assert total_of(7.0, Marks(ANSWERS | {"c": None}), SETTINGS, questions).answers == 9.5


def test_only_a_gap_within_the_margin_of_one_is_near_the_jump():
    assert [is_near_jump(7.05, 0.06, exam, SETTINGS.exam) for exam in (8, 6, 8.2, 7)] == [
        True,
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("agents", "marks"), [(None, Marks(ANSWERS)), (7, None), (7, Marks({"a": 9, "b": None}))]
)
def test_what_is_unknown_leaves_the_total_empty(agents, marks):
    assert total_of(agents, marks, SETTINGS, QUESTIONS).total is None


@pytest.mark.parametrize(
    ("agents", "marks", "total"),
    [
        (0, Marks(ANSWERS), 9),
        (9.5, Marks({"a": 0, "b": 0}), 9.5),
        (7, Marks(ANSWERS, days_late=2), 7),
        (None, Marks(ANSWERS), None),
        (7, None, None),
    ],
)
@pytest.mark.parametrize("weight", [0, 0.6, 1])
def test_the_better_part_counts_alone_once_both_are_known(agents, marks, total, weight):
    settings = Settings(scoring={"parts": "better", "agents_weight": weight})
    assert total_of(agents, marks, settings, QUESTIONS).total == total


def test_a_course_without_written_answers_needs_no_marks():
    assert total_of(7.0, None, Settings(scoring={"agents_weight": 1}), {}).total == 7


@given(grades, grades, st.floats(0, 30), st.floats(-10, 10))
def test_homework_stays_on_the_scale_and_never_gains_from_lateness(agents, mark, days, adjustment):
    late, prompt = (
        total_of(agents, Marks({"a": mark, "b": mark}, {}, d, adjustment), SETTINGS, QUESTIONS).total
        for d in (days, 0)
    )
    assert 0 <= late <= prompt <= 10


def test_neither_duplicate_has_a_total_until_one_is_chosen():
    pair, rows = [student("a", "000001"), student("b", "000001", 2.0)], [row(2, "000001")]
    assert standing(pair, rows) == ([("duplicate ID", None)] * 2, [])
    for chosen in ({"a": Override(counts=True)}, {"b": Override(counts=False)}):
        assert standing(pair, rows, **chosen) == ([("ok", 7.8), ("ok", None)], [])


@pytest.mark.parametrize(
    ("rows", "problem", "held"),
    [
        ([row(2, "000009")], "row 2: no submission has the ID 000009.", ""),
        (
            [row(2, "000001", days_late=1), row(3, "000001", days_late=2)],
            "row 3: this student has marks in marks.csv, row 2",
            "a",
        ),
        ([row(2, "000003", "a")], "row 2: the ID of a is 000001, not 000003.", "a"),
        ([row(2, None)], "row 2: it has no ID.", ""),
    ],
)
def test_a_bad_row_is_named_with_the_work_that_it_holds_back(rows, problem, held):
    settled, problems = standing([student("a", "000001"), student("b", "000002")], [*rows, row(9, "000002")])
    assert [total for _, total in settled] == [None, 7.8]
    assert [(key, problem in text) for key, text in problems] == [(held, True)]


def test_rows_of_two_markers_merge_where_they_do_not_differ():
    first = MarkedRow("row 2", "000001", "", {"a": 10.0, "comment": "Good", "days_late": 1.0})
    second = MarkedRow("row 3", None, "a", {"a": 10.0, "b": 8.0, "comment": "Clear"})
    (result,), problems = graded([student("a", "000001")], [first, second])
    assert (result.total.total, result.marks.comment, problems) == (6.8, "Good\nClear", [])


def test_marks_given_before_the_id_was_known_still_count():
    assert standing([student("a", "000001")], [row(2, None, "a")]) == ([("ok", 7.8)], [])


def test_an_id_that_is_not_on_the_roster_needs_a_look():
    assert standing([student("a", "000001")], roster=(Enrolled("000002", "B"),))[0] == [
        ("ID not on roster", None)
    ]


def test_what_canvas_calls_late_needs_its_days():
    late = [student("a", "000001", notes=(Note(Kind.CANVAS_LATE),))]
    assert standing(late, [row(2, "000001")])[0] == [("late", 7.8)]
    assert standing(late, [row(2, "000001", days_late=0)])[0] == [("ok", 7.8)]


def test_a_review_does_not_hide_why_a_score_is_empty_and_a_score_settles_it():
    refused = student("a", "000001", None, (Note(Kind.TOO_LARGE, {"limit": "1"}),))
    assert standing([refused], a=Override(reviewed={"too_large": "seen"}))[0] == [("refused", None)]
    scored = with_scores(refused, Override(scores={"only": (7.0, "Seen in person")}))
    assert standing([scored], [row(2, "000001")])[0] == [("ok", 7.8)]


def test_an_exam_in_the_row_of_a_superseded_hand_in_is_still_the_students():
    students, old = [student("old", "111111"), student("new", "111111")], row(2, "111111", "old", exam=5)
    assert standing(students, [old, row(3, "111111", "new")], new=Override(counts=True))[0][1] == ("ok", 5)


def test_days_late_in_the_row_of_a_superseded_hand_in_are_a_question():
    students, old = [student("old", "111111"), student("new", "111111")], row(2, "111111", "old", days_late=2)
    settled, _ = standing(students, [old, row(3, "111111", "new")], new=Override(counts=True))
    assert settled[1] == ("changed since marked", None)


def test_setting_aside_what_the_counted_hand_in_lacks_needs_a_look():
    lacking = SubmissionResult("a", "111111", None, {"only": AgentResult(0.0, (Note(Kind.MISSING),))})
    answers = student("b", "111111", None, (Note(Kind.UNPAIRED),))
    for pair in ([lacking, student("b", "111111")], [student("a", "111111"), answers]):
        assert standing(pair, a=Override(counts=True))[0][0][0] == "may be incomplete"


@pytest.mark.parametrize(
    ("own", "expected"),
    [({}, ("no exam mark", None)), ({"exam": 0}, ("ok", 0)), ({"exam": "excused"}, ("ok", 7.8))],
)
def test_once_anyone_has_an_exam_mark_a_blank_one_holds_back_the_total(own, expected):
    students = [student("a", "000001"), student("b", "000002"), student("unmarked", "000003")]
    settled, _ = standing(students, [row(2, "000001", **own), row(3, "000002", exam=3)])
    assert settled == [expected, ("ok", 3), ("ok", None)]


def test_an_excuse_alone_does_not_show_that_the_exam_was_held():
    students = [student("a", "000001"), student("b", "000002")]
    assert standing(students, [row(2, "000001"), row(3, "000002", exam="excused")])[0] == [("ok", 7.8)] * 2


def test_an_id_that_is_not_certain_is_asked_for_once():
    unsure = student("a", None, notes=(Note(Kind.WEAK_ID, {"ids": "000001", "source": "its name"}),))
    assert standing([unsure])[0] == [("ID not certain", None)]
