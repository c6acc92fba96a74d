"""What a student's feedback says first, and its arithmetic."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from grader.core.records.faults import Fault
from grader.core.records.marks import Marks, Ticks
from grader.core.records.results import AgentResult, Forfeit, Habit
from grader.course.questions import shipped_questions
from grader.engine.reporting.feedback import Feedback, digits_that_add_up
from grader.engine.reporting.store import load_results
from grader.engine.scoring.costs import costs_of
from grader.engine.scoring.totals import total_of

STORED = load_results(Path(__file__).parent / "format_1")
QUESTIONS = shipped_questions(STORED.settings)
RESULTS = replace(STORED, questions=QUESTIONS, games=None)
PERFECT = dict.fromkeys(QUESTIONS, 10.0)
PLAYED = next(agent for agent in STORED.students[0].levels.values() if agent.play)

grades = st.integers(0, 100_000).map(lambda number: number / 10_000)


def student_with(marks, questions=QUESTIONS, **agents):
    levels = {level: agents.get(level, AgentResult(10)) for level in STORED.ladders}
    student = replace(STORED.students[0], levels=levels, marks=marks, notes=())
    return replace(student, total=total_of(student.agents, marks, STORED.settings, questions))


def opening(student, language="en"):
    return list(Feedback(RESULTS, language).opening(student))[1:]


def test_it_opens_with_the_grade_the_three_largest_costs_and_what_was_missed():
    marks = Marks(
        PERFECT | {"fixed_random": 3, "dynamic_random": 9},
        comments={"fixed_random": "See the notes.", "fixed_constant": "Well put."},
        ticks={"fixed_random": Ticks(("weights", "fades", "timid"))},
        comment="Come and see me.",
        adjustment=-0.5,
    )
    student = student_with(marks, full=AgentResult(4, reason="Run by hand."))
    assert opening(student) == [
        "Grade: 7.90 out of 10",
        "",
        "COMMENT",
        "  Come and see me.",
        "",
        "WHAT COST YOU MOST, in points of the grade",
        "1. Full information (your agent scored 4.00 of 10): −1.20",
        "   Set by the instructor: Run by hand.",
        "2. The instructor's adjustment: −0.50",
        "3. Fixed, random T (marked 3 of 10): −0.35",
        "",
        "WHAT YOUR ANSWERS MISSED, and comments on them",
        "Fixed, constant T (marked 10 of 10)",
        "  Well put.",
        "Fixed, random T (marked 3 of 10)",
        "  Missed (2): Finds the optimal policy by backward induction (dynamic programming)",
        "  Missed (3): Judges how much to explore at first by the game's expected length",
        "  Taken off (-2): Claims that not knowing T is a reason to explore less from the start",
        "  See the notes.",
    ]
    assert len(opening(student, "es")) == len(opening(student))


@pytest.mark.parametrize(
    ("forfeits", "habits", "why"),
    [
        (
            (Forfeit(Fault("exception", "KeyError"), 1), Forfeit(Fault("exception", "IndexError"), 5)),
            (),
            "IndexError",
        ),
        ((), (Habit("one_arm", 2, {}, None, 0),), "It never tries the other arm. What is an untried arm"),
        ((), (), "It lost most in these games: "),
    ],
)
def test_an_agents_cost_comes_with_its_cause(forfeits, habits, why):
    agent = replace(PLAYED, score=5, reason="", play=replace(PLAYED.play, forfeits=forfeits, habits=habits))
    assert why in opening(student_with(Marks(PERFECT), full=agent))[-1]


def test_a_cause_that_two_agents_share_is_given_once():
    agent = AgentResult(5, reason="Run by hand.")
    lines = opening(student_with(Marks(PERFECT), full=agent, partial=agent))
    assert (lines[-3], lines[-1]) == ("   Set by the instructor: Run by hand.", "   As above.")


def test_no_cost_is_named_for_full_marks_or_before_there_is_a_total():
    assert opening(student_with(Marks(PERFECT))) == ["Grade: 10.00 out of 10"]
    assert opening(student_with(Marks({}), full=AgentResult(0))) == ["Grade: pending"]


def test_a_missed_exam_is_the_cost_and_not_a_mark_of_0():
    student = student_with(Marks(PERFECT, exam=0, exam_absent=True))
    assert opening(student)[-1] == "1. Missing the exam: −10.00"


@given(grades, st.lists(grades, min_size=8, max_size=8), st.integers(0, 9), grades, st.none() | grades)
def test_the_costs_add_up_to_what_the_grade_lacks(score, given_marks, days, taken, exam):
    questions = {key: replace(each, weight=n) for n, (key, each) in enumerate(QUESTIONS.items())}
    marks = Marks(
        dict(zip(questions, given_marks, strict=True)), days_late=days, adjustment=-taken, exam=exam
    )
    student = student_with(marks, questions, partial=AgentResult(score))
    costs = [cost.points for cost in costs_of(student, STORED.settings.scoring.agents_weight, questions)]
    assert costs == sorted(costs, reverse=True)
    assert sum(costs) == pytest.approx(10 - min(student.total.total, student.total.homework), abs=0.05)


@settings(derandomize=True, max_examples=50)
@given(grades, grades)
@example(8.706, 8.0)
def test_the_printed_parts_give_the_printed_sum(agents, answers):
    digits = digits_that_add_up(agents, answers, 0.6)
    by_hand = 0.6 * float(f"{agents:.{digits}f}") + 0.4 * float(f"{answers:.{digits}f}")
    assert f"{by_hand:.2f}" == f"{0.6 * agents + 0.4 * answers:.2f}"


def test_two_decimals_are_enough_where_they_add_up():
    assert (digits_that_add_up(4.8381, 7, 0.6), digits_that_add_up(8.706, 8, 0.6)) == (2, 3)
