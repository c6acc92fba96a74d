"""Whose the entries from the marking pages are, and whether they still fit the work.

Unlike a cell of a sheet, an entry says itself what it was made on, so it needs no ledger.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from grader.assignment import Rubric
from grader.core.records.decisions import CONFIRMATIONS
from grader.core.records.entries import EXAM, AnswerMark, Entries, Entry, Extra, Topic, as_text
from grader.core.records.results import Results, SubmissionResult
from grader.engine.made_on.memory import downloads_of
from grader.engine.scoring.rows import by_id, with_any_of
from grader.engine.scoring.totals import rubric_mark


class Owners:
    """Finds whose a mark or an extra is. What was given to a submission passes to one that replaces it."""

    def __init__(self, students: Sequence[SubmissionResult], set_aside: Collection[str]) -> None:
        self._set_aside = set_aside
        self._by_name = {name: student for student in students for name in downloads_of(student)}
        self._by_id = by_id([student for student in students if student.submission not in set_aside])

    def of(self, entry: Entry) -> Sequence[SubmissionResult]:
        """The submissions that an entry bears on. There are several only while an ID is a duplicate."""
        named = self._by_name.get(entry.key.subject)
        if named and named.submission not in self._set_aside:
            return [named]
        return with_any_of(named.ids if named else [entry.value.student_id], self._by_id)

    def sort(self, entries: Iterable[Entry]) -> dict[tuple[str, str], list[Entry]]:
        """The entries that have a value, by submission and by their key's name."""
        sorted_entries: dict[tuple[str, str], list[Entry]] = {}
        for entry in entries:
            for owner in self.of(entry) if entry.value else ():
                sorted_entries.setdefault((owner.submission, entry.key.name), []).append(entry)
        return sorted_entries


class State(StrEnum):
    """How far the marking of an answer has come. Only the first two have a mark that counts."""

    MARKED = auto()
    IN_SHEET = auto()
    UNMARKED = auto()
    CHANGED = auto()  # the answer has, since it was marked
    NEW_ITEMS = auto()  # the rubric has items that the marker did not see
    LATER = auto()
    CLASH = auto()  # the sheet gives another number


@dataclass(frozen=True)
class MarkedAnswer:
    """An answer's state, with the entry and the sheet's number that it follows from."""

    state: State
    entry: Entry | None = None
    in_sheet: float | None = None
    on_page: float | None = None  # what the entry's ticks come to


def marked_answer(
    student: SubmissionResult, made_on: str, rubric: Rubric, entries: Sequence[Entry], in_sheet: float | None
) -> MarkedAnswer:
    """The state of the answer with the hash `made_on`. `entries` are those that `Owners` gives it."""
    without_entry = State.UNMARKED if in_sheet is None else State.IN_SHEET
    if not entries:
        return MarkedAnswer(without_entry, None, in_sheet)

    def fits(mark: AnswerMark) -> bool:
        # While the files stay the same, a new hash is the grader's doing.
        return mark.made_on == made_on or (mark.source != "" and mark.source == student.sha256)

    entry = max(entries, key=lambda e: (fits(e.value), e.version))
    mark: AnswerMark = entry.value
    on_page = None if mark.earned is None else rubric_mark(rubric, mark.earned, mark.adjustment)
    if not fits(mark):
        is_marked_again = in_sheet is not None and as_text(in_sheet) != entry.overrules
        if on_page is None or is_marked_again:
            return MarkedAnswer(without_entry, None, in_sheet)
        state = State.CHANGED
    elif mark.later:
        state = State.LATER
    elif on_page is None:
        state = without_entry
    elif any(item.name not in mark.judged for item in rubric.items):
        state = State.NEW_ITEMS
    elif entry.clashes(on_page, in_sheet):
        state = State.CLASH
    else:
        state = State.MARKED
    return MarkedAnswer(state, entry, in_sheet, on_page)


class Source(StrEnum):
    """Whose value counts, where the marking pages and one of the instructor's files may both give one."""

    FILE = auto()
    PAGE = auto()  # even if it was cleared there
    NEITHER = auto()  # they clash


def which_counts(entry: Entry | None, on_page: object, in_file: object, is_stale: bool = False) -> Source:
    """Chooses between an entry, which says `on_page`, and a file. `is_stale` if it was for other work."""
    if not entry:
        return Source.FILE
    if on_page is None:  # it clears only the value that the person saw, on the work that they saw
        return Source.PAGE if as_text(in_file) == entry.overrules and not is_stale else Source.FILE
    return Source.NEITHER if entry.clashes(on_page, in_file) else Source.PAGE


def extra_that_counts(student: SubmissionResult, entries: Sequence[Entry]) -> tuple[Entry | None, bool]:
    """Of a submission's entries for one extra, the one that counts, and whether it was for other work."""
    if not entries:
        return None, False
    entry = max(entries, key=lambda e: (e.value.source == student.sha256, e.version))
    extra: Extra = entry.value
    return entry, extra.source != student.sha256


def left_over(results: Results, entries: Entries) -> list[Entry]:
    """The entries that would bear on a grade, but whose submission or student is no longer there."""
    students = results.students
    owners = Owners(students, {s.submission for s in students if s.is_superseded})
    downloads = {name for student in students for name in downloads_of(student)}
    parts = {name for student in students for name in student.joined}
    ids = {i for s in students for i in s.ids} | {enrolled.student_id for enrolled in results.roster}
    found = []
    for (topic, subject, name), entry in entries.items():
        if entry.value is None or name in CONFIRMATIONS:
            continue
        if topic == Topic.EXTRA:
            is_left = bool(entry.value.value) and subject not in downloads and not owners.of(entry)
        elif topic == Topic.DECISION:
            names_what_is_gone = subject not in downloads or (
                name == "part_of" and entry.value not in downloads
            )
            is_left = names_what_is_gone or (subject in parts and name.partition(".")[0] in results.ladders)
        else:
            is_left = topic == Topic.STUDENT and name == EXAM and subject not in ids
        if is_left:
            found.append(entry)
    return found
