"""What Canvas's export and Moodle's worksheet say about where a grade goes, and in what form."""

from dataclasses import dataclass

from grader.core.records.marks import TOP


@dataclass(frozen=True)
class Scale:
    """What an assignment is worth, and how its site writes a number."""

    points: float = TOP
    has_decimal_comma: bool = False

    def text(self, total: float) -> str:
        """A total from 0 to 10, as it is written on this scale."""
        text = f"{total * self.points / TOP:.2f}"
        return text.replace(".", ",") if self.has_decimal_comma else text


@dataclass(frozen=True)
class CanvasColumn:
    """An assignment in Canvas's gradebook export."""

    heading: str  # "Title (98765)"
    scale: Scale | None  # None if the export gives it no points
    has_grades: bool


@dataclass(frozen=True)
class Participant:
    """A row of Moodle's worksheet."""

    number: str  # which is also in the name of their folder
    name: str
    student_id: str | None
    cells: tuple[str, ...]  # as they came


@dataclass(frozen=True)
class Worksheet:
    """Moodle's grading worksheet."""

    header: tuple[str, ...]
    participants: tuple[Participant, ...]
    grade_column: int
    scale: Scale
    separator: str
    exact_columns: frozenset[int]  # Moodle's import may read them, and no student wrote in them
