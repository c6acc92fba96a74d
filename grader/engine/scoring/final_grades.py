"""Each student's flags and total, once the class, the overrides and the marks are taken into account.

This module finds what is wrong, and adds a note for it. `policy` says what each note does to a number.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from grader.core.records.decisions import Decisions, MarkedRow, Roster
from grader.core.records.entries import ABSENT, EXAM
from grader.core.records.marks import Marks
from grader.core.records.notes import Kind, Note, translated
from grader.core.records.results import Absence, Results, SubmissionResult, Total
from grader.core.settings import Settings
from grader.core.text import some
from grader.engine.scoring import policy
from grader.engine.scoring.copies import copy_notes
from grader.engine.scoring.rows import Rows, by_id, for_member, merged, rows_by_submission, with_any_of
from grader.engine.scoring.totals import is_near_jump, total_of, with_exam
from grader.messages import in_language, mistake

ASKS_FOR_ID = (Kind.UNPAIRED, Kind.WEAK_ID)  # settling one of these gives the submission its ID
ABOUT_THE_EXAM = (Kind.NO_EXAM, Kind.NEAR_JUMP)  # and so about one member of a team


def final_grades(results: Results, decisions: Decisions) -> tuple[list[SubmissionResult], list[str]]:
    """The students with their flags and totals, and what is wrong in the marks sheet."""
    students = results.students
    with_id, set_aside = by_id(students), decisions.set_aside(students)
    copies = copy_notes(results, set_aside)
    rows, problems = rows_by_submission(students, decisions)

    settled = []
    for student in students:
        others = [other for other in with_any_of(student.ids, with_id) if other is not student]
        student = policy.with_accepted(student, decisions.override(student.submission).reviewed)
        flags = (*_identity_flags(student, others, set_aside, decisions.roster), *student.flags)
        student = replace(student, flags=flags, counts=policy.counts(student.notes + flags))
        if student.submission in copies:
            student = _flagged(student, copies[student.submission])
        replaced = others if student.counts else []
        if fuller := [other.submission for other in replaced if _may_complete(other, student)]:
            student = _flagged(student, Note(Kind.SET_ASIDE, {"others": some(fuller)}))
        members = [_with_total(member, rows, replaced, results, decisions) for member in student.members]
        settled.append(_as_team(student, members) if student.team else members[0])
    return settled, problems


def _with_total(
    member: SubmissionResult,
    rows: Rows,
    replaced: Sequence[SubmissionResult],
    results: Results,
    decisions: Decisions,
) -> SubmissionResult:
    """One student's result with their marks, their reviews, and as much of the total as their notes allow."""
    member = _with_marks(member, rows, replaced, results)
    member = policy.with_reviews(member, decisions.override(member.submission).reviewed)
    has_homework = policy.allowed_total(member).homework is not None
    if decisions.marks.has_exam and has_homework and not _has_exam(member.marks):
        member = _flagged(member, Note(Kind.NO_EXAM))
    return replace(member, total=policy.allowed_total(member))


def _as_team(team: SubmissionResult, members: Sequence[SubmissionResult]) -> SubmissionResult:
    """The team's result, from which `members` gives each of these again."""
    flags: list[Note] = []
    own = []
    for member, result in zip(team.team, members, strict=True):
        for note in result.flags:
            note = note.only_for(member.student_id) if note.kind in ABOUT_THE_EXAM else note
            if note not in flags:
                flags.append(note)
        exam = result.marks.cells().get(EXAM) if result.marks else None
        own.append(replace(member, exam=exam, total=result.total))
    furthest = max(members, key=lambda m: (m.total.homework is not None, m.marks is not None))
    is_shared = len({member.total.total for member in members}) == 1
    return replace(
        furthest,
        student_id=team.student_id,
        name=team.name,
        flags=tuple(flags),
        marks=furthest.marks and furthest.marks.with_cells({EXAM: None}),
        total=furthest.total if is_shared else replace(furthest.total, total=None),
        team=tuple(own),
    )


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
    student: SubmissionResult, others: Sequence[SubmissionResult], set_aside: Collection[str], roster: Roster
) -> Iterator[Note]:
    """`others` are the submissions that share an ID with it."""
    rivals = [other for other in others if other.submission not in set_aside]
    shared = [student_id for student_id in student.ids if any(student_id in rival.ids for rival in rivals)]
    if student.submission in set_aside:
        yield Note(Kind.SUPERSEDED)
    elif not student.ids:
        if all(note.kind not in ASKS_FOR_ID for note in student.notes):
            yield Note(Kind.NO_ID)
    elif rivals:
        kind = Kind.DUPLICATE if all(rival.ids == student.ids for rival in rivals) else Kind.TWO_TEAMS
        yield Note(kind, {"id": ", ".join(shared), "others": some([rival.submission for rival in rivals])})
    elif roster.students:
        strangers = [student_id for student_id in student.ids if student_id not in roster.names]
        if strangers:
            yield Note(Kind.NOT_ENROLLED, {"id": ", ".join(strangers)})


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
    problems: list[str] = []
    for row in superseded:
        lost = {
            "exam": _has_exam(row.marks) and not _has_exam(marks),
            "adjustment": row.marks.adjustment and not marks.adjustment,
            "days_late": row.marks.days_late and marks.days_late is None,
        }
        if columns := ", ".join(column for column, is_lost in lost.items() if is_lost):
            problems.append(
                mistake("left_behind", place=row.place, columns=columns, submission=student.submission)
            )
    return problems


def _with_marks(
    student: SubmissionResult, rows: Rows, set_aside: Sequence[SubmissionResult], results: Results
) -> SubmissionResult:
    """The student with their marks and the total that those would give, or else a note on a bad row."""
    own = for_member(rows.get(student.submission, []), student.student_id)
    marks = merged(own) if own else None
    superseded = [
        row
        for other in set_aside
        if student.student_id in other.ids
        for row in for_member(rows.get(other.submission, []), student.student_id)
    ]
    problems = [problem for row in own for problem in row.problems]
    problems += _left_behind(student, marks or Marks({}), superseded)
    if problems:
        values = translated("problem", lambda language: " ".join(in_language(p, language) for p in problems))
        return _flagged(student, Note(Kind.BAD_MARKS, values))
    student = replace(student, marks=marks)
    counted = replace(marks or Marks({}), days_late=student.days_late)
    student = replace(student, total=total_of(student.agents, counted, results.settings, results.questions))
    return _flagged(student, *_mark_flags(student, results.settings))


def _mark_flags(student: SubmissionResult, settings: Settings) -> Iterator[Note]:
    """Notes on what its marks lack or leave in doubt."""
    marks, total, weight = student.marks, student.total, settings.scoring.agents_weight
    if total.answers is None and weight < 1:
        lacking = [key for key, mark in marks.answers.items() if mark is None] if marks else []
        yield Note(Kind.PARTLY_MARKED, {"questions": ", ".join(lacking)}) if lacking else Note(Kind.UNMARKED)
    if student.posted and student.days_late is None:
        yield Note(Kind.NO_TIMEZONE)
    if not marks or not student.counts or total.homework is None:
        return
    if marks.days_late is None and any(note.kind == Kind.CANVAS_LATE for note in student.notes):
        yield Note(Kind.DAYS_UNKNOWN)
    margin = weight * (student.margin or 0)
    if marks.exam is not None and is_near_jump(total.homework, margin, marks.exam, settings.exam):
        values = {"homework": f"{total.homework:.2f}", "exam": f"{marks.exam:g}", "margin": f"{margin:.2f}"}
        yield Note(Kind.NEAR_JUMP, values | {"gap": f"{settings.exam.gap:g}"})
