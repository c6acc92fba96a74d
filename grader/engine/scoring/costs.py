"""What each part of a student's work cost them, in points of the grade."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from grader.assignment import Question
from grader.core.records.marks import TOP, Marks
from grader.core.records.results import SubmissionResult
from grader.course.questions import shares
from grader.engine.scoring.totals import weighted_sum


@dataclass(frozen=True)
class Cost:
    """Points that were lost in one place."""

    points: float
    kind: Literal["agent", "answer", "late", "adjustment", "exam"]
    key: str = ""  # the level or the question


def costs_of(
    student: SubmissionResult, agents_weight: float, questions: Mapping[str, Question]
) -> list[Cost]:
    """The costliest first, and none while the total is unknown. With nothing added, they make up its lack."""
    marks, total = student.marks or Marks({}), student.total
    if total.total is None or total.homework is None:
        return []
    costs = [
        Cost(agents_weight * (TOP - agent.score) / len(student.levels), "agent", level)
        for level, agent in student.levels.items()
        if agent.score is not None
    ]
    costs += [
        Cost((1 - agents_weight) * share * (TOP - mark), "answer", key)
        for key, share in shares(questions).items()
        if (mark := marks.answers.get(key)) is not None
    ]
    # Neither lateness nor an adjustment can take more than was left.
    earned = weighted_sum(student.agents, total.answers, agents_weight)
    late = min(total.late_penalty, earned)
    costs += [
        Cost(late, "late"),
        Cost(min(-marks.adjustment, earned - late), "adjustment"),
        Cost(total.homework - total.total, "exam"),
    ]
    return sorted((cost for cost in costs if round(cost.points, 2) > 0), key=lambda cost: -cost.points)
