"""Whose each row of marks is, and what several markers' rows for one submission come to."""

from collections.abc import Sequence
from dataclasses import replace

from grader.core.records.decisions import Decisions, MarkedRow, MarkSheet
from grader.core.records.entries import ABSENCE, ABSENT, COMMENT, EXAM, EXCUSED
from grader.core.records.marks import Marks
from grader.core.records.results import SubmissionResult
from grader.messages import mistake

Rows = dict[str, list[MarkedRow]]  # by submission
ById = dict[str, list[SubmissionResult]]


def by_id(students: Sequence[SubmissionResult]) -> ById:
    """The submissions that have each ID."""
    found: ById = {}
    for student in students:
        for student_id in student.ids:
            found.setdefault(student_id, []).append(student)
    return found


def with_any_of(ids: Sequence[str], namesakes: ById) -> list[SubmissionResult]:
    """Each submission that has one of these IDs, once."""
    return list({s.submission: s for student_id in ids for s in namesakes.get(student_id, ())}.values())


def rows_by_submission(students: Sequence[SubmissionResult], decisions: Decisions) -> tuple[Rows, list[str]]:
    """The rows of marks that each submission has, and what is wrong with them."""
    namesakes, by_name = by_id(students), _by_name(students)
    set_aside = decisions.set_aside(students)
    rows: Rows = {}
    problems: list[str] = []
    without_submission: dict[str | None, list[MarkedRow]] = {}
    for row in decisions.marks.rows:
        named = by_name.get(row.submission)
        owners = [named] if named else namesakes.get(row.student_id or "", [])
        handed_in = [s for s in owners if s.submission not in set_aside]
        found = [*row.problems, *_misfits(row, named, handed_in)]
        has_no_marks = not any(row.marks.answers.values())  # only an exam, or an absence
        is_absent = not owners and row.student_id in decisions.roster.names and has_no_marks
        if not owners and not found and not is_absent:
            found.append(mistake("unknown_id", id=row.student_id) if row.student_id else mistake("lacks_id"))
        lists = [rows.setdefault(owner.submission, []) for owner in owners]
        if is_absent:
            lists = [without_submission.setdefault(row.student_id, [])]
        is_team = any(owner.team for owner in owners)
        found += dict.fromkeys(overlap for earlier in lists for overlap in _overlaps(row, earlier, is_team))
        row = replace(row, problems=tuple(mistake("at", place=row.place, problem=each) for each in found))
        problems += row.problems
        for earlier in lists:
            earlier.append(row)
    for team in (student for student in students if student.team and student.submission in rows):
        rows[team.submission], uneven = _with_adjustment_checked(team, rows[team.submission])
        problems += uneven
    return rows, problems


def _misfits(row: MarkedRow, named: SubmissionResult | None, owners: Sequence[SubmissionResult]) -> list[str]:
    """What in the row cannot hold for the submission that it names, or for what its student handed in."""
    if named and row.student_id and row.student_id not in named.ids:
        wrong = "other_id" if named.ids else "id_unknown"
        return [mistake(wrong, submission=named.submission, ids=", ".join(named.ids), id=row.student_id)]
    if row.absence and owners:
        return [mistake(row.absence, submission=owners[0].submission)]
    if named and named.team and not row.student_id and EXAM in row.marks.cells():
        return [mistake("team_exam", submission=named.submission)]
    return []


def _with_adjustment_checked(
    team: SubmissionResult, rows: list[MarkedRow]
) -> tuple[list[MarkedRow], list[str]]:
    """A team's rows, and their problem if an adjustment may be meant for only some of its members."""
    adjusted = [row for row in rows if row.marks.adjustment]
    ids = {row.student_id for row in adjusted}
    lacking = [member for member in team.ids if member not in ids]
    if not adjusted or None in ids or not lacking:
        return rows, []
    first = adjusted[0]
    problem = mistake("team_adjustment", place=first.place, ids=", ".join(lacking))
    return [replace(r, problems=(*r.problems, problem)) if r is first else r for r in rows], [problem]


def for_member(rows: Sequence[MarkedRow], student_id: str | None) -> list[MarkedRow]:
    """A submission's rows without the exam marks of that student's teammates."""
    return [
        row
        if row.student_id in (None, student_id)
        else replace(row, marks=row.marks.with_cells({EXAM: None}))
        for row in rows
    ]


def absence_in(rows: Sequence[MarkedRow]) -> str | None:
    """What the rows of a student with no submission decide: ABSENT, which marks of 0 say too, or EXCUSED."""
    return next(filter(None, map(_absence, rows)), None)


def _absence(row: MarkedRow) -> str:
    return row.absence or (ABSENT if set(row.marks.answers.values()) - {None} == {0} else "")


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


def _overlaps(row: MarkedRow, earlier: Sequence[MarkedRow], is_team: bool) -> list[str]:
    """A problem for each earlier row of the student's or team's that gives another number for something."""
    problems: list[str] = []
    for other in for_member(earlier, row.student_id) if is_team else earlier:
        theirs = other.marks.cells()
        differing = [key for key, value in row.marks.cells().items() if theirs.get(key, value) != value]
        if (row.absence or other.absence) and {_absence(row), _absence(other)} == {ABSENT, EXCUSED}:
            differing.append(ABSENCE)
        if columns := ", ".join(key for key in differing if key != COMMENT):
            wrong = "team_twice" if is_team else "student_twice"
            problems.append(mistake(wrong, place=other.place, columns=columns))
    return problems


def _both(first: str, second: str) -> str:
    return "\n".join(dict.fromkeys(filter(None, (first, second))))
