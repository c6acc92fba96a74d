"""The boxes for days late, the adjustment, the comment, the exam and an absence."""

from dataclasses import dataclass, replace

from grader.core.records.entries import ABSENCE, EXAM, EXTRAS, Entry, Key, Topic, as_text
from grader.core.records.results import Enrolled, Marks, SubmissionResult
from grader.engine.made_on.entries import extra_that_counts
from grader.engine.scoring.rows import merged
from grader.marking.live_class import Moment
from grader.marking.snapshot import address_of


@dataclass(frozen=True)
class Cell:
    """One box. `owner` is a submission's address, or a student's ID."""

    owner: str
    name: str
    value: float | str | None
    in_sheet: str  # `as_text` of the sheet's value, if a value that is typed here replaces it
    source: str = ""  # the hash of the submission's files
    is_doubted: bool = False

    @property
    def text(self) -> str:
        """The value as it is typed."""
        return f"{self.value:g}" if isinstance(self.value, float) else self.value or ""


class Cells:
    """Makes the boxes of the class at one moment."""

    def __init__(self, now: Moment) -> None:
        self._now, self._snapshot = now, now.snapshot
        self._extras = now.snapshot.owners.sort(e for e in now.entries.values() if e.key.topic == Topic.EXTRA)

    def of(self, student: SubmissionResult) -> dict[str, Cell]:
        """A submission's boxes, by name. It has none for the exam until it has an ID."""
        in_sheet, cells = self._snapshot.in_sheet(student.submission), {}
        for name in EXTRAS:
            entry, is_stale = extra_that_counts(student, self._extras.get((student.submission, name), []))
            on_page = entry.value.value if entry else None
            cell = _cell(address_of(student.submission), name, entry, on_page, in_sheet)
            is_doubted = cell.is_doubted or (is_stale and on_page is not None)
            cells[name] = replace(cell, source=student.sha256, is_doubted=is_doubted)
        if student.student_id:
            cells[EXAM] = self._of_student(student.student_id, EXAM, in_sheet)
        return cells

    def of_absent(self, absent: Enrolled) -> dict[str, Cell]:
        """The boxes of a student who handed nothing in, by name."""
        rows = [row for row in self._snapshot.in_files.marks.rows if row.student_id == absent.student_id]
        return {name: self._of_student(absent.student_id, name, merged(rows)) for name in (ABSENCE, EXAM)}

    def _of_student(self, student_id: str, name: str, in_sheet: Marks) -> Cell:
        entry = self._now.entries.get(Key(Topic.STUDENT, student_id, name))
        return _cell(student_id, name, entry, entry.value if entry else None, in_sheet)


def _cell(owner: str, name: str, entry: Entry | None, on_page: float | str | None, in_sheet: Marks) -> Cell:
    written = in_sheet.cells().get(name)
    if not entry or (on_page is None and as_text(written) != entry.overrules):
        return Cell(owner, name, written, as_text(written))
    if entry.clashes(on_page, written):  # the box does not show the sheet's value, so it cannot overrule it
        return Cell(owner, name, on_page, "", is_doubted=True)
    return Cell(owner, name, on_page, as_text(written))
