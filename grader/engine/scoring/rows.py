"""Whose each row of marks is, and what several markers' rows for one student come to."""

from collections.abc import Sequence
from dataclasses import replace

from grader.core.records.decisions import Decisions, MarkedRow, MarkSheet
from grader.core.records.entries import COMMENT
from grader.core.records.results import Marks, SubmissionResult

Rows = dict[str, list[MarkedRow]]  # by submission


def by_id(students: Sequence[SubmissionResult]) -> dict[str | None, list[SubmissionResult]]:
    """The submissions that have each ID, and under None those that have none."""
    found: dict[str | None, list[SubmissionResult]] = {}
    for student in students:
        found.setdefault(student.student_id, []).append(student)
    return found


def rows_by_submission(students: Sequence[SubmissionResult], decisions: Decisions) -> tuple[Rows, list[str]]:
    """The rows of marks that each submission has, and what is wrong with them."""
    namesakes, by_name = by_id(students), _by_name(students)
    rows: Rows = {}
    problems: list[str] = []
    without_submission: dict[str | None, list[MarkedRow]] = {}
    for row in decisions.marks.rows:
        named = by_name.get(row.submission)
        owners = [named] if named else namesakes.get(row.student_id or "", [])
        found = list(row.problems)
        if named and row.student_id and named.student_id != row.student_id:
            found.append(
                f"the ID of {named.submission} is {named.student_id or 'not known'}, not {row.student_id}."
            )
        only_an_exam = row.student_id in decisions.roster.names and set(row.marks.answers.values()) <= {None}
        if not owners and not found and not only_an_exam:
            found.append(f"no submission has the ID {row.student_id}." if row.student_id else "it has no ID.")
        lists = [rows.setdefault(owner.submission, []) for owner in owners]
        if only_an_exam and not owners:
            lists = [without_submission.setdefault(row.student_id, [])]
        found += dict.fromkeys(overlap for earlier in lists for overlap in _overlaps(row, earlier))
        row = replace(row, problems=tuple(f"{row.place}: {problem}" for problem in found))
        problems += row.problems
        for earlier in lists:
            earlier.append(row)
    return rows, problems


def marking_order(students: Sequence[SubmissionResult], sheet: MarkSheet) -> tuple[str, ...]:
    """The submissions in the order of the sheet's rows. Those without a row follow, by ID."""
    namesakes, by_name = by_id(students), _by_name(students)
    listed = []
    for name, student_id in sheet.listed:
        named = by_name.get(name)
        listed += [named] if named else namesakes.get(student_id or "", [])
    listed += sorted(students, key=lambda student: (not student.student_id, student.student_id or ""))
    return tuple(dict.fromkeys(student.submission for student in listed))


def merged(rows: Sequence[MarkedRow]) -> Marks:
    """The marks of one student's rows together. Different comments are all kept."""
    if not rows:
        return Marks({})
    marks = rows[0].marks
    for other in (row.marks for row in rows[1:]):
        comments = {key: _both(marks.comments.get(key, ""), text) for key, text in other.comments.items()}
        marks = replace(
            marks.with_cells(other.cells()),
            comment=_both(marks.comment, other.comment),
            comments=marks.comments | comments,
            ticks=marks.ticks | other.ticks,
        )
    return marks


def _by_name(students: Sequence[SubmissionResult]) -> dict[str, SubmissionResult]:
    """Each download's submission. In a sheet, a name that looks like a formula has a quote in front."""
    by_name = {name: student for student in students for name in (student.submission, *student.joined)}
    return {f"'{name}": student for name, student in by_name.items()} | by_name


def _overlaps(row: MarkedRow, earlier: Sequence[MarkedRow]) -> list[str]:
    """A problem for each earlier row of the student's that gives another number for something."""
    problems = []
    for other in earlier:
        theirs = other.marks.cells()
        differing = [key for key, value in row.marks.cells().items() if theirs.get(key, value) != value]
        if columns := ", ".join(key for key in differing if key != COMMENT):
            problems.append(f"this student has marks in {other.place} too, which differ in {columns}.")
    return problems


def _both(first: str, second: str) -> str:
    return "\n".join(dict.fromkeys(filter(None, (first, second))))
