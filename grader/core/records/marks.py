"""What the markers gave a submission."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from grader.core.records.entries import ADJUSTMENT, COMMENT, DAYS_LATE, EXAM, EXCUSED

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
    ticks: dict[str, Ticks] = field(default_factory=dict)  # by question, if it was marked by its rubric

    def cells(self) -> dict[str, Any]:
        """What is filled in, by its column in the marks sheet. The comments on answers are left out."""
        cells: dict[str, Any] = {
            **self.answers,
            DAYS_LATE: self.days_late,
            ADJUSTMENT: self.adjustment or None,
            COMMENT: self.comment or None,
            EXAM: EXCUSED if self.exam_excused else self.exam,
        }
        return {column: value for column, value in cells.items() if value is not None}

    def with_cells(self, changed: Mapping[str, Any]) -> "Marks":
        """A copy with other values in some columns. None clears one."""
        if not changed:
            return self
        cells = self.cells() | dict(changed)
        is_excused = cells.get(EXAM) == EXCUSED
        return replace(
            self,
            answers={question: cells.get(question) for question in self.answers},
            days_late=cells.get(DAYS_LATE),
            adjustment=cells.get(ADJUSTMENT) or 0.0,
            comment=cells.get(COMMENT) or "",
            exam=None if is_excused else cells.get(EXAM),
            exam_excused=is_excused,
        )
