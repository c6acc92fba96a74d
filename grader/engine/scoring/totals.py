"""From the agents' grade and the marks to the total."""

from collections.abc import Collection, Mapping

from grader.assignment import Question, Rubric
from grader.core.records.marks import TOP, Marks
from grader.core.records.results import Total
from grader.core.settings import Exam, Late, Settings


def total_of(
    agents: float | None, marks: Marks | None, settings: Settings, questions: Mapping[str, Question]
) -> Total:
    """The grades that follow from the agents' grade and the marks. None where a needed part is unknown."""
    marks = marks or Marks({})
    answers = _mean_mark(marks, questions)
    penalty = late_penalty(marks.days_late or 0, settings.late)
    scoring = settings.scoring
    if (scoring.needs_agents and agents is None) or (scoring.needs_answers and answers is None):
        return Total(answers, penalty)
    earned = weighted_sum(agents, answers, scoring.agents_share(agents, answers))
    # Lateness cannot take more than was earned, so it never eats into an adjustment.
    adjusted = max(earned - penalty, 0) + marks.adjustment
    homework = round(min(max(adjusted, 0), TOP), 2)  # the exam rule goes by the figure that the student sees
    total = homework if marks.exam is None else with_exam(homework, marks.exam, settings.exam)
    return Total(answers, penalty, homework, total)


def rubric_points(rubric: Rubric, earned: Collection[str], adjustment: float) -> float:
    """The points of the items of these names, plus an adjustment."""
    return sum(item.points for item in rubric.items if item.name in earned) + adjustment


def rubric_mark(rubric: Rubric, earned: Collection[str], adjustment: float) -> float:
    """The mark, from 0 to 10, of an answer that earned the items of these names and an adjustment."""
    share = rubric_points(rubric, earned, adjustment) / rubric.out_of
    return round(TOP * min(max(share, 0), 1), 2)


def _mean_mark(marks: Marks, questions: Mapping[str, Question]) -> float | None:
    """The marks' mean by the questions' weights. A question of weight 0 need not be marked."""
    weights = {key: question.weight for key, question in questions.items() if question.weight}
    given = {key: mark for key in weights if (mark := marks.answers.get(key)) is not None}
    if not weights or len(given) < len(weights):
        return None
    return sum(weights[key] * mark for key, mark in given.items()) / sum(weights.values())


def weighted_sum(agents: float | None, answers: float | None, agents_weight: float) -> float:
    """The homework grade before lateness and adjustments. An unknown part counts as 0."""
    return agents_weight * (agents or 0) + (1 - agents_weight) * (answers or 0)


def late_penalty(days: float, late: Late) -> float:
    """The points lost for being `days` late."""
    return min(max(days - late.grace_days, 0) * late.points_per_day, late.max_points)


def with_exam(homework: float, mark: float, exam: Exam) -> float:
    """The total that the course's exam rule makes of the homework grade and an exam mark."""
    if exam.rule == "weighted":
        return round(exam.weight * mark + (1 - exam.weight) * homework, 2)
    if exam.rule == "higher" or _gap(homework, mark) < exam.gap:
        return max(homework, mark)
    return min(homework, mark)


def is_near_jump(homework: float, margin: float, mark: float, exam: Exam) -> bool:
    """Whether moving the homework grade by `margin` could change which grade `with_exam` takes."""
    return exam.jumps and margin > 0 and abs(_gap(homework, mark) - exam.gap) <= margin


def _gap(homework: float, exam: float) -> float:
    return round(abs(homework - exam), 9)  # in floating point, 8.2 - 7.2 is less than 1
