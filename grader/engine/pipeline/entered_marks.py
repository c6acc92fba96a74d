"""The marks from the marking pages, as rows that go with those of the marks sheet."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from grader.core.records.decisions import Decisions, MarkedRow, MarkSheet
from grader.core.records.entries import ABSENCE, EXAM, EXTRAS, Entries, Entry, Key, Topic
from grader.core.records.marks import Marks, Ticks
from grader.core.records.notes import Kind, Note
from grader.core.records.results import Results, SubmissionResult
from grader.engine.made_on.answers import AnswerHashes
from grader.engine.made_on.entries import (
    Owners,
    Source,
    State,
    extra_that_counts,
    left_over,
    marked_answer,
    which_counts,
)
from grader.engine.pipeline.entered_decisions import clash_note
from grader.engine.scoring.rows import absence_in, merged, rows_by_submission
from grader.messages import mistake, say

PLACE = mistake("pages")


@dataclass
class _Row:
    """What the entries give one student. `replaced` are the sheet's columns that they stand in for."""

    cells: dict[str, object] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    ticks: dict[str, Ticks] = field(default_factory=dict)
    replaced: set[str] = field(default_factory=set)
    changed: list[str] = field(default_factory=list)
    clashes: list[Note] = field(default_factory=list)


class EnteredMarks:
    """The entries as `rows`, the `sheet` without the cells that those replace, and `notes` by submission.

    The answers to the questions in `undecided` get no mark from an entry, since their rubric is in doubt.
    """

    def __init__(
        self,
        results: Results,
        decisions: Decisions,
        entries: Entries,
        answers: AnswerHashes,
        undecided: Collection[str],
    ) -> None:
        self._questions, self._entries, self._answers = results.questions, entries, answers
        self._undecided, self._file = undecided, decisions.marks.file
        set_aside = decisions.set_aside(results.students)
        self._owners = Owners(results.students, set_aside)
        self._marks, self._extras = (
            self._owners.sort(entry for entry in entries.values() if entry.key.topic == topic)
            for topic in (Topic.MARK, Topic.EXTRA)
        )
        self.rows: list[MarkedRow] = []
        self.notes: dict[str, list[Note]] = {}
        self._replaced: dict[str, set[str]] = {}  # by a row's place

        in_sheet, _ = rows_by_submission(results.students, decisions)
        for student in results.students:
            name, rows = student.submission, in_sheet.get(student.submission, [])
            row = self._row_of(student, merged(rows))
            self._add(row, rows, None, name)
            self.notes[name] = [*row.clashes, *self._take_exams(student, rows)]
            if row.changed:
                self.notes[name].append(self._to_mark_again(row.changed))
        self.absences: dict[str, tuple[str, list[Note]]] = {}  # by ID, what is decided and the clashes
        for absent in results.absent_without(set_aside):
            rows = [row for row in decisions.marks.rows if row.student_id == absent.student_id]
            self.absences[absent.student_id] = self._take_absent(absent.student_id, rows)
        self.sheet = self._without_replaced(decisions.marks)

    def _to_mark_again(self, columns: Sequence[str]) -> Note:
        in_spanish = (
            say(f"instructor/marking.cell.{key}", "es")
            if key in EXTRAS
            else f"«{self._questions[key].title}»"
            for key in columns
        )
        return Note(Kind.MARK_AGAIN, {"questions": ", ".join(columns), "questions.es": ", ".join(in_spanish)})

    def _row_of(self, student: SubmissionResult, in_sheet: Marks) -> _Row:
        row = _Row()
        for question in self._questions:
            self._take_answer(row, student, question, in_sheet.answers.get(question))
        for name in EXTRAS:
            self._take_extra(row, student, name, in_sheet.cells().get(name))
        return row

    def _take_answer(self, row: _Row, student: SubmissionResult, key: str, in_sheet: float | None) -> None:
        made_on, rubric = self._answers[student.submission].get(key, ""), self._questions[key].rubric
        answer = marked_answer(
            student, made_on, rubric, self._marks.get((student.submission, key), []), in_sheet
        )
        if not answer.entry:
            return
        mark = answer.entry.value
        if answer.state not in (State.IN_SHEET, State.UNMARKED):
            row.replaced.add(key)
        if answer.state == State.CHANGED:
            row.changed.append(key)
        elif mark.comments:
            row.comments[key] = "\n".join(mark.comments)
        if answer.state == State.CLASH:
            row.clashes.append(clash_note(answer.entry, answer.on_page, in_sheet, self._file))
        if answer.state == State.MARKED and key not in self._undecided:
            row.cells[key] = answer.on_page
            earned = tuple(item.name for item in rubric.items if item.name in mark.earned)
            row.ticks[key] = Ticks(earned, mark.adjustment)

    def _take_extra(self, row: _Row, student: SubmissionResult, name: str, in_sheet: object) -> None:
        entry, is_stale = extra_that_counts(student, self._extras.get((student.submission, name), []))
        if entry:
            self._take_cell(row, entry, entry.value.value, in_sheet, is_stale)

    def _take_cell(
        self, row: _Row, entry: Entry, on_page: object, in_sheet: object, is_stale: bool = False
    ) -> None:
        name, source = entry.key.name, which_counts(entry, on_page, in_sheet, is_stale)
        if source == Source.FILE:
            return
        row.replaced.add(name)
        if is_stale:
            row.changed.append(name)
        elif source == Source.NEITHER:
            row.clashes.append(clash_note(entry, on_page, in_sheet, self._file))
        elif on_page is not None:
            row.cells[name] = on_page

    def _take_exams(self, student: SubmissionResult, rows: Sequence[MarkedRow]) -> Iterator[Note]:
        """Adds each member's exam mark, and yields the clashes."""
        for student_id in student.ids:
            own = [row for row in rows if row.student_id in (None, student_id)]
            row = self._personal(student_id, EXAM, merged(own).cells().get(EXAM))
            self._add(row, own, student_id, student.submission)
            yield from (note.only_for(student_id) if student.team else note for note in row.clashes)

    def _take_absent(self, student_id: str, rows: Sequence[MarkedRow]) -> tuple[str, list[Note]]:
        exam = self._personal(student_id, EXAM, merged(rows).cells().get(EXAM))
        self._add(exam, rows, student_id, "")
        absence = self._personal(student_id, ABSENCE, written := absence_in(rows))
        decision = absence.cells.get(ABSENCE) if absence.replaced else written
        return str(decision or ""), exam.clashes + absence.clashes

    def _personal(self, student_id: str, name: str, written: object) -> _Row:
        """What was entered as a student's EXAM or ABSENCE, where the sheet says `written`."""
        row = _Row()
        if entry := self._entries.get(Key(Topic.STUDENT, student_id, name)):
            self._take_cell(row, entry, entry.value, written)
        return row

    def _add(self, row: _Row, in_sheet: Sequence[MarkedRow], student_id: str | None, submission: str) -> None:
        for written in in_sheet:
            self._replaced.setdefault(written.place, set()).update(row.replaced)
        if row.cells or row.comments:
            blank = Marks(dict.fromkeys(self._questions), row.comments, ticks=row.ticks)
            self.rows.append(MarkedRow(PLACE, student_id, submission, blank.with_cells(row.cells)))

    def _without_replaced(self, sheet: MarkSheet) -> MarkSheet:
        rows = (
            replace(row, marks=row.marks.with_cells(dict.fromkeys(self._replaced.get(row.place, ()))))
            for row in sheet.rows
        )
        return replace(sheet, rows=tuple(rows))


def bad_cell_key(row: MarkedRow, cell: str) -> Key:
    """The key of the entry that leaves out one of a row's `bad_cells`, for as long as it reads the same."""
    return Key(Topic.BAD_CELL, row.student_id or row.submission, cell)


def is_left_out(entries: Entries, row: MarkedRow, cell: str) -> bool:
    """Whether one of a row's `bad_cells` is to be taken for empty."""
    entry = entries.get(bad_cell_key(row, cell))
    return bool(entry and entry.value)


def without_left_out(sheet: MarkSheet, entries: Entries) -> MarkSheet:
    """The sheet without the problems of the cells that were left out on the marking pages."""
    rows = []
    for row in sheet.rows:
        settled = [problem for cell, problem in row.bad_cells if is_left_out(entries, row, cell)]
        rows.append(replace(row, problems=tuple(each for each in row.problems if each not in settled)))
    return replace(sheet, rows=tuple(rows))


def entry_problems(results: Results, entries: Entries, undecided: Collection[str]) -> Iterator[str]:
    """A message for each rubric in doubt, and for each entry that would count but has lost its student."""
    for question in undecided:
        yield mistake("two_rubrics", question=question)
    for entry in left_over(results, entries):
        if entry.key.topic != Topic.DECISION:  # whom those may be about is in the notes
            yield mistake("left_over", name=entry.key.name, subject=entry.key.subject)
