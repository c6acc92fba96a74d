"""Each student's standing, once the class, the overrides and the marks are taken into account."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from grader.core.records.decisions import Decisions, MarkedRow, Override
from grader.core.records.notes import Kind, Note
from grader.core.records.results import AgentResult, Marks, Match, SubmissionResult, Total
from grader.core.settings import Settings
from grader.engine.scoring.policy import total_waits
from grader.engine.scoring.totals import is_near_jump, total_of

MOST_NAMED = 5  # other submissions, in one note
# A score set for every agent says nothing about these.
NOT_ABOUT_AGENTS = (Kind.CONFLICTING_IDS, Kind.WEAK_ID, Kind.LIBRARY)
NOT_HANDED_IN = (Kind.STUB, Kind.MISSING, Kind.NO_CODE)
ASKS_FOR_ID = (Kind.UNPAIRED, Kind.WEAK_ID)  # settling one of these gives the hand-in its ID


def with_scores(student: SubmissionResult, override: Override) -> SubmissionResult:
    levels = {
        level: replace(agent, score=given[0], reason=given[1], notes=tuple(map(Note.as_settled, agent.notes)))
        if (given := override.scores.get(level))
        else agent
        for level, agent in student.levels.items()
    }
    all_set = all(agent.reason for agent in levels.values())
    notes = tuple(n.as_settled() if all_set and n.kind not in NOT_ABOUT_AGENTS else n for n in student.notes)
    return replace(student, levels=levels, notes=notes)


def final_grades(
    students: Sequence[SubmissionResult], matches: Sequence[Match], decisions: Decisions, settings: Settings
) -> tuple[list[SubmissionResult], list[str]]:
    """The students with their flags and totals, and what is wrong in the marks sheet."""
    by_id = _by_id(students)
    rows, problems = rows_by_submission(students, decisions)
    copies: dict[str, list[str]] = {}
    for match in matches:
        for own, other in ((match.first, match.second), (match.second, match.first)):
            whose = f"{own.function} and {other.function} of" if own.place else "its agents and those of"
            copies.setdefault(own.submission, []).append(f"{whose} {other.submission} {evidence(match)}")
    exam_was_held = any(row.marks.exam is not None for row in decisions.marks.rows)

    settled = []
    for student in students:
        flags = [*_identity_flags(student, by_id[student.student_id], decisions), *student.flags]
        kinds = {note.kind for note in (*student.notes, *flags)}
        counts = kinds.isdisjoint((Kind.DUPLICATE, Kind.SUPERSEDED, Kind.CONFLICTING_IDS))
        if student.submission in copies:
            flags.append(Note(Kind.COPY, {"evidence": some(copies[student.submission], "; ")}))
        others = (
            [s for s in by_id[student.student_id] if s is not student]
            if counts and student.student_id
            else []
        )
        if fuller := [other.submission for other in others if _may_complete(other, student)]:
            flags.append(Note(Kind.SET_ASIDE, {"others": some(fuller)}))
        marked = rows.get(student.submission, [])
        left = _left_behind(
            student, marked, [row for other in others for row in rows.get(other.submission, [])]
        )
        student = _with_total(replace(student, flags=tuple(flags), counts=counts), marked, left, settings)
        reviewed = decisions.override(student.submission).reviewed
        student = _reviewed(student, reviewed)
        if total_waits(student):
            student = replace(student, total=replace(student.total, homework=None, total=None))
        if exam_was_held and student.total.homework is not None and not _has_exam(student.marks):
            flags_now = (*student.flags, Note(Kind.NO_EXAM))
            student = replace(student, flags=flags_now, total=replace(student.total, total=None))
        settled.append(student)
    return settled, problems


def evidence(match: Match) -> str:
    text = f"share {match.overlap:.0%} of their code"
    if match.same_games:
        text += f", and play alike in {match.same_games} of {match.games} games"
    return text + (f", with the same constants ({some(match.constants)})" if match.constants else "")


def _identity_flags(
    student: SubmissionResult, namesakes: list[SubmissionResult], decisions: Decisions
) -> Iterator[Note]:
    standing = decisions.not_set_aside(namesakes if student.student_id else [student])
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


def _by_id(students: Sequence[SubmissionResult]) -> dict[str | None, list[SubmissionResult]]:
    by_id: dict[str | None, list[SubmissionResult]] = {}
    for student in students:
        by_id.setdefault(student.student_id, []).append(student)
    return by_id


def rows_by_submission(
    students: Sequence[SubmissionResult], decisions: Decisions
) -> tuple[dict[str, list[MarkedRow]], list[str]]:
    """The rows of the marks sheet that each submission has, and what is wrong with them."""
    by_id = _by_id(students)
    by_name = {name: student for student in students for name in (student.submission, *student.joined)}
    rows: dict[str, list[MarkedRow]] = {}
    problems: list[str] = []
    for row in decisions.marks.rows:
        named = by_name.get(row.submission) or by_name.get(row.submission.removeprefix("'"))
        owners = [named] if named else by_id.get(row.student_id, []) if row.student_id else []
        found = list(row.problems)
        if named and row.student_id and named.student_id != row.student_id:
            found.append(
                f"the ID of {named.submission} is {named.student_id or 'not known'}, not {row.student_id}."
            )
        only_an_exam = row.student_id in decisions.roster.names and set(row.marks.answers.values()) == {None}
        if not owners and not found and not only_an_exam:
            found.append(f"no submission has the ID {row.student_id}." if row.student_id else "it has no ID.")
        if earlier := next((rows[s.submission] for s in owners if s.submission in rows), None):
            found.append(f"this student has marks in {earlier[0].place} too.")
        row = replace(row, problems=tuple(f"{row.place}: {problem}" for problem in found))
        problems += row.problems
        for owner in owners:
            rows.setdefault(owner.submission, []).append(row)
    return rows, problems


def _may_complete(superseded: SubmissionResult, student: SubmissionResult) -> bool:
    def absent(result: SubmissionResult) -> set[str]:
        return {
            key
            for key, a in result.levels.items()
            if not a.reason and any(n.kind in NOT_HANDED_IN for n in a.notes)
        }

    return bool(absent(student) - absent(superseded)) or any(
        n.kind == Kind.UNPAIRED for n in superseded.notes
    )


def _has_exam(marks: Marks | None) -> bool:
    return marks is not None and (marks.exam is not None or marks.exam_excused)


def _left_behind(student: SubmissionResult, own: list[MarkedRow], superseded: list[MarkedRow]) -> list[str]:
    """What only the rows of its superseded namesakes say."""
    marks, problems = own[0].marks if own else Marks({}), []
    for row in superseded:
        lost = {
            "exam": _has_exam(row.marks) and not _has_exam(marks),
            "adjustment": row.marks.adjustment and not marks.adjustment,
            "days_late": row.marks.days_late and marks.days_late is None,
        }
        if columns := ", ".join(column for column, is_lost in lost.items() if is_lost):
            problems.append(
                f"{row.place}: it gives {columns} for a hand-in that no longer counts. "
                f"Move that to the row of {student.submission}, or clear it."
            )
    return problems


def _with_total(
    student: SubmissionResult, rows: list[MarkedRow], left_behind: list[str], settings: Settings
) -> SubmissionResult:
    if problems := [problem for row in rows for problem in row.problems] + left_behind:
        flag = Note(Kind.BAD_MARKS, {"problem": " ".join(problems)})
        return replace(student, flags=(*student.flags, flag), marks=None, total=Total())
    marks = rows[0].marks if rows else None
    total = total_of(student.agents, marks, settings)
    if not student.counts:
        total = Total(total.answers, total.late_penalty)
    flags = student.flags + tuple(_mark_flags(student, marks, total, settings))
    return replace(student, flags=flags, marks=marks, total=total)


def _mark_flags(
    student: SubmissionResult, marks: Marks | None, total: Total, settings: Settings
) -> Iterator[Note]:
    weight = settings.scoring.agents_weight
    if total.answers is None and weight < 1:
        lacking = [key for key, mark in marks.answers.items() if mark is None] if marks else []
        yield Note(Kind.PARTLY_MARKED, {"questions": ", ".join(lacking)}) if lacking else Note(Kind.UNMARKED)
    if not marks or total.homework is None:
        return
    if marks.days_late is None and any(note.kind == Kind.CANVAS_LATE for note in student.notes):
        yield Note(Kind.DAYS_UNKNOWN)
    margin = weight * (student.margin or 0)
    if marks.exam is not None and is_near_jump(total.homework, margin, marks.exam):
        values = {"homework": f"{total.homework:.2f}", "exam": f"{marks.exam:g}", "margin": f"{margin:.2f}"}
        yield Note(Kind.NEAR_JUMP, values)


def _reviewed(student: SubmissionResult, decisions: Mapping[str, str]) -> SubmissionResult:
    """A review never hides the reason for an empty score."""

    def seen(notes: tuple[Note, ...]) -> tuple[Note, ...]:
        return tuple(note.as_settled() if note.kind in decisions else note for note in notes)

    def agent(result: AgentResult) -> AgentResult:
        return result if result.score is None else replace(result, notes=seen(result.notes))

    unexplained = any(
        a.score is None and not any(n.needs_a_look for n in a.notes) for a in student.levels.values()
    )
    records = (Note(Kind.REVIEWED, {"kind": kind, "decision": text}) for kind, text in decisions.items())
    return replace(
        student,
        levels={level: agent(result) for level, result in student.levels.items()},
        notes=student.notes if unexplained else seen(student.notes),
        flags=(*seen(student.flags), *records),
    )


def some(items: Sequence[str], separator: str = ", ") -> str:
    more = f" and {len(items) - MOST_NAMED} more" if len(items) > MOST_NAMED else ""
    return separator.join(items[:MOST_NAMED]) + more
