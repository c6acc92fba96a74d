"""Each student's flags and total, once the class, the overrides and the marks are taken into account.

This module finds what is wrong, and adds a note for it. `policy` says what each note does to a number.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from grader.core.records.decisions import Decisions, MarkedRow
from grader.core.records.entries import ABSENT, EXAM
from grader.core.records.notes import Kind, Note
from grader.core.records.results import Absence, Marks, Results, SubmissionResult, Total
from grader.core.settings import Settings
from grader.core.text import some
from grader.engine.scoring import policy
from grader.engine.scoring.copies import copy_notes
from grader.engine.scoring.rows import Rows, by_id, merged, rows_by_submission
from grader.engine.scoring.totals import is_near_jump, total_of, with_exam

ASKS_FOR_ID = (Kind.UNPAIRED, Kind.WEAK_ID)  # settling one of these gives the submission its ID


def final_grades(results: Results, decisions: Decisions) -> tuple[list[SubmissionResult], list[str]]:
    """The students with their flags and totals, and what is wrong in the marks sheet."""
    students = results.students
    with_id, copies = by_id(students), copy_notes(results, decisions.set_aside(students))
    rows, problems = rows_by_submission(students, decisions)
    exam_was_held = decisions.marks.has_exam

    settled = []
    for student in students:
        namesakes = with_id[student.student_id] if student.student_id else [student]
        flags = (*_identity_flags(student, namesakes, decisions), *student.flags)
        student = replace(student, flags=flags, counts=policy.counts(student.notes + flags))
        if student.submission in copies:
            student = _flagged(student, copies[student.submission])
        set_aside = [
            other for other in namesakes if student.counts and other.submission != student.submission
        ]
        if fuller := [other.submission for other in set_aside if _may_complete(other, student)]:
            student = _flagged(student, Note(Kind.SET_ASIDE, {"others": some(fuller)}))
        student = _with_marks(student, rows, set_aside, results)
        student = policy.with_reviews(student, decisions.override(student.submission).reviewed)
        has_homework = policy.allowed_total(student).homework is not None
        if exam_was_held and has_homework and not _has_exam(student.marks):
            student = _flagged(student, Note(Kind.NO_EXAM))
        settled.append(replace(student, total=policy.allowed_total(student)))
    return settled, problems


def absence_of(
    student_id: str, decision: str, clashes: Sequence[Note], decisions: Decisions, settings: Settings
) -> Absence:
    """The grade of a student who has no submission. `decision` is ABSENT, EXCUSED or empty."""
    rows = [row for row in decisions.marks.rows if row.student_id == student_id]
    marks = merged(rows)
    exams = {row.marks.cells().get(EXAM) for row in rows} - {None}
    if decision != ABSENT or clashes or len(exams) > 1 or any(row.problems for row in rows):
        return Absence(decision, marks.exam, notes=tuple(clashes))
    if decisions.marks.has_exam and not _has_exam(marks):
        return Absence(decision, total=Total(homework=0.0), notes=(Note(Kind.NO_EXAM),))
    total = 0.0 if marks.exam is None else with_exam(0.0, marks.exam, settings.exam)
    return Absence(decision, marks.exam, Total(homework=0.0, total=total))


def _flagged(student: SubmissionResult, *notes: Note) -> SubmissionResult:
    return replace(student, flags=student.flags + notes)


def _identity_flags(
    student: SubmissionResult, namesakes: list[SubmissionResult], decisions: Decisions
) -> Iterator[Note]:
    standing = decisions.not_set_aside(namesakes)
    others = [other.submission for other in standing if other is not student]
    if len(others) == len(standing):
        yield Note(Kind.SUPERSEDED)
    elif not student.student_id:
        if all(note.kind not in ASKS_FOR_ID for note in student.notes):
            yield Note(Kind.NO_ID)
    elif others:
        yield Note(Kind.DUPLICATE, {"id": student.student_id, "others": some(others)})
    elif decisions.roster.students and student.student_id not in decisions.roster.names:
        yield Note(Kind.NOT_ENROLLED, {"id": student.student_id})


def _may_complete(set_aside: SubmissionResult, student: SubmissionResult) -> bool:
    """Whether the one that does not count may hold work that the other lacks."""
    is_unpaired = any(note.kind == Kind.UNPAIRED for note in set_aside.notes)
    return is_unpaired or bool(_absent_agents(student) - _absent_agents(set_aside))


def _absent_agents(student: SubmissionResult) -> set[str]:
    return {
        level
        for level, agent in student.levels.items()
        if not agent.reason and any(note.kind in policy.NOT_HANDED_IN for note in agent.notes)
    }


def _has_exam(marks: Marks | None) -> bool:
    return marks is not None and (marks.exam is not None or marks.exam_excused)


def _left_behind(student: SubmissionResult, marks: Marks, superseded: list[MarkedRow]) -> list[str]:
    """A problem for each row of a submission that was set aside, if it says something that `marks` do not."""
    problems = []
    for row in superseded:
        lost = {
            "exam": _has_exam(row.marks) and not _has_exam(marks),
            "adjustment": row.marks.adjustment and not marks.adjustment,
            "days_late": row.marks.days_late and marks.days_late is None,
        }
        if columns := ", ".join(column for column, is_lost in lost.items() if is_lost):
            problems.append(
                f"{row.place}: it gives {columns} for a submission that no longer counts. "
                f"Move that to the row of {student.submission}, or clear it."
            )
    return problems


def _with_marks(
    student: SubmissionResult, rows: Rows, set_aside: Sequence[SubmissionResult], results: Results
) -> SubmissionResult:
    """The student with their marks and the total that those would give, or else a note on a bad row."""
    own = rows.get(student.submission, [])
    marks = merged(own) if own else None
    superseded = [row for other in set_aside for row in rows.get(other.submission, [])]
    problems = [problem for row in own for problem in row.problems]
    problems += _left_behind(student, marks or Marks({}), superseded)
    if problems:
        return _flagged(student, Note(Kind.BAD_MARKS, {"problem": " ".join(problems)}))
    student = replace(
        student, marks=marks, total=total_of(student.agents, marks, results.settings, results.questions)
    )
    return _flagged(student, *_mark_flags(student, results.settings))


def _mark_flags(student: SubmissionResult, settings: Settings) -> Iterator[Note]:
    """Notes on what its marks lack or leave in doubt."""
    marks, total, weight = student.marks, student.total, settings.scoring.agents_weight
    if total.answers is None and weight < 1:
        lacking = [key for key, mark in marks.answers.items() if mark is None] if marks else []
        yield Note(Kind.PARTLY_MARKED, {"questions": ", ".join(lacking)}) if lacking else Note(Kind.UNMARKED)
    if not marks or not student.counts or total.homework is None:
        return
    if marks.days_late is None and any(note.kind == Kind.CANVAS_LATE for note in student.notes):
        yield Note(Kind.DAYS_UNKNOWN)
    margin = weight * (student.margin or 0)
    if marks.exam is not None and is_near_jump(total.homework, margin, marks.exam, settings.exam):
        values = {"homework": f"{total.homework:.2f}", "exam": f"{marks.exam:g}", "margin": f"{margin:.2f}"}
        yield Note(Kind.NEAR_JUMP, values | {"gap": f"{settings.exam.gap:g}"})
