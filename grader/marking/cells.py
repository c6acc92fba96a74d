"""The boxes for days late, the adjustment, the comment, the exam and an absence."""

from dataclasses import dataclass, replace

from grader.core.records.entries import ABSENCE, DAYS_LATE, EXAM, EXTRAS, Entry, Key, Topic, as_text
from grader.core.records.results import Enrolled, SubmissionResult
from grader.engine.made_on.entries import Source, extra_that_counts, which_counts
from grader.engine.scoring.rows import absence_in, for_member, merged
from grader.marking.live_class import Moment
from grader.marking.snapshot import address_of

Value = float | str | None


@dataclass(frozen=True)
class Cell:
    """One box. `owner` is a submission's address, or a student's ID."""

    owner: str
    name: str
    value: Value
    in_sheet: str  # `as_text` of the sheet's value, if a value that is typed here replaces it
    source: str = ""  # the hash of the submission's files
    is_doubted: bool = False
    if_empty: str = ""  # what counts while nothing is typed

    @property
    def text(self) -> str:
        """The value as it is typed."""
        return f"{self.value:g}" if isinstance(self.value, float) else self.value or ""


class Cells:
    """Makes the boxes of the class at one moment."""

    def __init__(self, now: Moment) -> None:
        self._now, self._snapshot = now, now.snapshot
        self._extras = now.snapshot.owners.sort(e for e in now.entries.values() if e.key.topic == Topic.EXTRA)

    def of(self, student: SubmissionResult) -> list[Cell]:
        """A submission's boxes, with one for the exam of each of its students."""
        in_sheet, cells = self._snapshot.in_sheet(student.submission).cells(), []
        for name in EXTRAS:
            entry, is_stale = extra_that_counts(student, self._extras.get((student.submission, name), []))
            on_page = entry.value.value if entry else None
            cell = _cell(address_of(student.submission), name, entry, on_page, in_sheet.get(name), is_stale)
            if name == DAYS_LATE and student.days_by_posts is not None:
                cell = replace(cell, if_empty=f"{student.days_by_posts:g}")
            cells.append(replace(cell, source=student.sha256))
        for student_id in student.ids:
            own = merged(for_member(self._snapshot.rows.get(student.submission, []), student_id))
            cells.append(self._of_student(student_id, EXAM, own.cells().get(EXAM)))
        return cells

    def of_absent(self, absent: Enrolled) -> dict[str, Cell]:
        """The boxes of a student who handed nothing in, by name."""
        rows = [row for row in self._snapshot.in_files.marks.rows if row.student_id == absent.student_id]
        in_sheet = {ABSENCE: absence_in(rows), EXAM: merged(rows).cells().get(EXAM)}
        return {name: self._of_student(absent.student_id, name, value) for name, value in in_sheet.items()}

    def _of_student(self, student_id: str, name: str, written: Value) -> Cell:
        entry = self._now.entries.get(Key(Topic.STUDENT, student_id, name))
        return _cell(student_id, name, entry, entry.value if entry else None, written)


def _cell(
    owner: str, name: str, entry: Entry | None, on_page: Value, written: Value, is_stale: bool = False
) -> Cell:
    source = which_counts(entry, on_page, written, is_stale)
    if source == Source.FILE:
        return Cell(owner, name, written, as_text(written))
    if source == Source.NEITHER:  # the box does not show the sheet's value, so it cannot overrule it
        return Cell(owner, name, on_page, "", is_doubted=True)
    return Cell(owner, name, on_page, as_text(written), is_doubted=is_stale)
