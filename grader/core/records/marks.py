"""What the markers gave a submission."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from grader.core.records.entries import ABSENT, ADJUSTMENT, COMMENT, DAYS_LATE, DEADLINE, EXAM, EXCUSED

TOP = 10.0  # grades and marks run from 0 to this


@dataclass(frozen=True)
class Ticks:
    """How an answer's mark came from its question's rubric. The items that it did not earn, it missed."""

    earned: tuple[str, ...]  # the items' names
    adjustment: float = 0.0  # in the rubric's points


@dataclass(frozen=True)
class Marks:
    """What the markers gave one submission, in the marks sheet or on the marking pages."""

    answers: dict[str, float | None]  # by question
    comments: dict[str, str] = field(default_factory=dict)  # by question
    days_late: float | None = None
    adjustment: float = 0.0
    comment: str = ""
    exam: float | None = None
    exam_excused: bool = False
    exam_absent: bool = False  # and so `exam` is 0
    deadline: str = ""  # the student's own, in ISO 8601
    ticks: dict[str, Ticks] = field(default_factory=dict)  # by question, if it was marked by its rubric

    def cells(self) -> dict[str, Any]:
        """What is filled in, by its column in the marks sheet. The comments on answers are left out."""
        cells: dict[str, Any] = {
            **self.answers,
            DAYS_LATE: self.days_late,
            ADJUSTMENT: self.adjustment or None,
            COMMENT: self.comment or None,
            EXAM: EXCUSED if self.exam_excused else ABSENT if self.exam_absent else self.exam,
            DEADLINE: self.deadline or None,
        }
        return {column: value for column, value in cells.items() if value is not None}

    def with_cells(self, changed: Mapping[str, Any]) -> "Marks":
        """A copy with other values in some columns. None clears one."""
        if not changed:
            return self
        cells = self.cells() | dict(changed)
        exam = cells.get(EXAM)
        return replace(
            self,
            answers={question: cells.get(question) for question in self.answers},
            days_late=cells.get(DAYS_LATE),
            adjustment=cells.get(ADJUSTMENT) or 0.0,
            comment=cells.get(COMMENT) or "",
            exam=exam_mark(exam),
            exam_excused=exam == EXCUSED,
            exam_absent=exam == ABSENT,
            deadline=cells.get(DEADLINE) or "",
        )


def exam_mark(exam: float | str | None) -> float | None:
    """The number that counts for an exam, which may be ABSENT or EXCUSED."""
    return (0.0 if exam == ABSENT else None) if isinstance(exam, str) else exam
