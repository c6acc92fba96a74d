"""Each student's flags and total, once the rest of the class is taken into account.

This module finds what is wrong, and adds a note for it. `policy` says what each note does to a number.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from grader.core.records.decisions import Override
from grader.core.records.entries import ABSENT, DAYS_LATE, EXAM, EXTRAS
from grader.core.records.marks import Marks, exam_mark
from grader.core.records.notes import Kind, Note
from grader.core.records.results import Absence, Results, SubmissionResult, Total
from grader.core.settings import Settings
from grader.core.text import some
from grader.engine.scoring import policy
from grader.engine.scoring.copies import copy_notes
from grader.engine.scoring.lateness import days_by_own_deadline
from grader.engine.scoring.totals import is_near_jump, total_of, with_exam

ASKS_FOR_ID = (Kind.UNPAIRED, Kind.WEAK_ID)  # settling one of these gives the submission its ID


def final_grades(
    results: Results,
    overrides: Mapping[str, Override],
    last_notes: Callable[[SubmissionResult], Sequence[Note]] = lambda member: (),
) -> Results:
    """Results that have their marks, with their flags and totals. `last_notes` may go by a member's total."""
    exams = [m.marks.exam for m in results.members if m.marks] + [
        exam_mark(a.exam) for a in results.absences.values()
    ]
    had_exam = any(exam is not None for exam in exams)
    copies, enrolled = copy_notes(results), {student.student_id for student in results.roster}

    def with_total(member: SubmissionResult) -> SubmissionResult:
        member = _with_total(member, results)
        member = member.flagged(*last_notes(member))
        member = policy.with_reviews(member, overrides.get(member.submission, Override()).reviewed)
        if had_exam and policy.allowed_total(member).homework is not None and not _has_exam(member.marks):
            member = member.flagged(Note(Kind.NO_EXAM))
        return replace(member, total=policy.allowed_total(member))

    students = []
    for student, others in zip(results.students, namesakes(results.students), strict=True):
        flags = (*_identity_flags(student, others, enrolled, results.is_sample), *student.flags)
        counts = not any(note.kind in policy.NOT_THE_STUDENTS_OWN for note in student.notes + flags)
        student = replace(student, flags=flags, counts=counts)
        student = student.flagged(*copies.get(student.submission, ()))
        if student.counts and (fuller := [o.submission for o in others if _may_complete(o, student)]):
            student = student.flagged(Note(Kind.SET_ASIDE, {"others": some(fuller)}))
        members = [with_total(member) for member in student.members]
        students.append(_as_team(student, members) if student.team else members[0])
    absences = {i: _graded(absence, had_exam, results.settings) for i, absence in results.absences.items()}
    return replace(results, students=tuple(students), absences=absences)


def namesakes(students: Sequence[SubmissionResult]) -> list[list[SubmissionResult]]:
    """For each submission, the others that share an ID with it."""
    by_id = defaultdict(list)
    for student in students:
        for student_id in student.ids:
            by_id[student_id].append(student)
    return [list({o.submission: o for i in s.ids for o in by_id[i] if o is not s}.values()) for s in students]


def _with_total(member: SubmissionResult, results: Results) -> SubmissionResult:
    """One student's result with the total that their marks would give, and notes on what is in doubt."""
    marks = member.marks or Marks({})
    if marks.deadline and marks.days_late is None:
        days = days_by_own_deadline(member, marks.deadline, results.settings)
        member = replace(member, marks=marks.with_cells({DAYS_LATE: days}))
    counted = replace(marks, days_late=member.days_late)
    member = replace(member, total=total_of(member.agents, counted, results.settings, results.questions))
    return member.flagged(*_mark_flags(member, marks, results.settings))


def _as_team(team: SubmissionResult, members: Sequence[SubmissionResult]) -> SubmissionResult:
    """The team's result, from which `members` gives each of these again."""
    flags: list[Note] = []
    own = []
    for member, result in zip(team.team, members, strict=True):
        for note in result.flags:
            is_shared = all(note in other.flags for other in members) and note.kind not in policy.ONE_STUDENTS
            note = note if is_shared else note.only_for(member.student_id)
            flags += [] if note in flags else [note]
        cells = result.marks.cells() if result.marks else {}
        own.append(replace(member, extras={k: cells[k] for k in EXTRAS if k in cells}, total=result.total))
    furthest = max(members, key=lambda member: member.total.homework is not None)
    is_shared = len({member.total.total for member in members}) == 1
    total = furthest.total if is_shared else replace(furthest.total, total=None)
    return replace(
        team, levels=furthest.levels, notes=furthest.notes, flags=tuple(flags), total=total, team=tuple(own)
    )


def _graded(absence: Absence, had_exam: bool, settings: Settings) -> Absence:
    if absence.decision != ABSENT:
        return absence
    if had_exam and absence.exam is None:
        return replace(absence, total=Total(homework=0.0), notes=(Note(Kind.NO_EXAM),))
    exam = exam_mark(absence.exam)
    return replace(
        absence, total=Total(homework=0.0, total=with_exam(0.0, exam, settings.exam) if exam else 0.0)
    )


def _identity_flags(
    student: SubmissionResult, others: Sequence[SubmissionResult], enrolled: set[str], is_sample: bool
) -> Iterator[Note]:
    rivals = [other for other in others if not other.is_superseded]
    if student.is_superseded:
        return
    if not student.ids:  # the instructor's own agents, in the sample class, need none
        if not is_sample and all(note.kind not in ASKS_FOR_ID for note in student.notes):
            yield Note(Kind.NO_ID)
    elif rivals:
        shared = [
            student_id for student_id in student.ids if any(student_id in rival.ids for rival in rivals)
        ]
        kind = Kind.DUPLICATE if all(rival.ids == student.ids for rival in rivals) else Kind.TWO_TEAMS
        yield Note(kind, {"id": ", ".join(shared), "others": some([rival.submission for rival in rivals])})
    elif enrolled and (strangers := [student_id for student_id in student.ids if student_id not in enrolled]):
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
    return marks is not None and EXAM in marks.cells()


def _mark_flags(student: SubmissionResult, marks: Marks, settings: Settings) -> Iterator[Note]:
    """Notes on what its marks lack or leave in doubt."""
    total, scoring = student.total, settings.scoring
    if total.answers is None and scoring.needs_answers:
        lacking = [key for key, mark in marks.answers.items() if mark is None]
        yield Note(Kind.PARTLY_MARKED, {"questions": ", ".join(lacking)}) if lacking else Note(Kind.UNMARKED)
    if student.posted and student.days_late is None:
        yield Note(Kind.NO_TIMEZONE)
    if student.counts and marks.days_late is None and any(n.kind == Kind.CANVAS_LATE for n in student.notes):
        yield Note(Kind.DAYS_UNKNOWN)
    luck = student.margin or 0
    margin = luck * scoring.agents_share((student.agents or 0) + luck, total.answers)
    has_both = student.counts and total.homework is not None and marks.exam is not None
    if has_both and is_near_jump(total.homework or 0, margin, marks.exam or 0, settings.exam):
        values = {"homework": f"{total.homework:.2f}", "exam": f"{marks.exam:g}", "margin": f"{margin:.2f}"}
        yield Note(Kind.NEAR_JUMP, values | {"gap": f"{settings.exam.gap:g}"})
