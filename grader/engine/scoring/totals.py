"""From the agents' grade and the marks to the total."""

from grader.core.records.results import TOP, Marks, Total
from grader.core.settings import Late, Settings

EXAM_GAP = 1.0  # where exam and homework differ by less, the higher counts; otherwise the lower


def total_of(agents: float | None, marks: Marks | None, settings: Settings) -> Total:
    """The grades that follow from the agents' grade and the marks. None where a needed part is unknown."""
    marks = marks or Marks({})
    given = [mark for mark in marks.answers.values() if mark is not None]
    answers = sum(given) / len(given) if given and len(given) == len(marks.answers) else None
    penalty = late_penalty(marks.days_late or 0, settings.late)
    weight = settings.scoring.agents_weight
    if (weight > 0 and agents is None) or (weight < 1 and answers is None):
        return Total(answers, penalty)
    earned = weighted_sum(agents, answers, weight)
    # Lateness cannot take more than was earned, so it never eats into an adjustment.
    adjusted = max(earned - penalty, 0) + marks.adjustment
    homework = round(min(max(adjusted, 0), TOP), 2)  # the exam rule goes by the figure that the student sees
    total = homework if marks.exam is None else with_exam(homework, marks.exam)
    return Total(answers, penalty, homework, total)


def weighted_sum(agents: float | None, answers: float | None, agents_weight: float) -> float:
    """The homework grade before lateness and adjustments. An unknown part counts as 0."""
    return agents_weight * (agents or 0) + (1 - agents_weight) * (answers or 0)


def late_penalty(days: float, late: Late) -> float:
    """The points lost for being `days` late."""
    return min(max(days - late.grace_days, 0) * late.points_per_day, late.max_points)


def with_exam(homework: float, exam: float) -> float:
    """The total: the higher of the two grades if they are within EXAM_GAP, and otherwise the lower."""
    return max(homework, exam) if _gap(homework, exam) < EXAM_GAP else min(homework, exam)


def is_near_jump(homework: float, margin: float, exam: float) -> bool:
    """Whether moving the homework grade by `margin` could change which grade `with_exam` takes."""
    return margin > 0 and abs(_gap(homework, exam) - EXAM_GAP) <= margin


def _gap(homework: float, exam: float) -> float:
    return round(abs(homework - exam), 9)  # in floating point, 8.2 - 7.2 is less than 1
