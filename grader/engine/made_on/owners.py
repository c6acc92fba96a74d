"""Whose a row of the marks sheet is, when it names a submission and gives no ID."""

from collections.abc import Sequence
from dataclasses import replace

from grader.core.records.decisions import MarkSheet
from grader.core.records.results import SubmissionResult
from grader.engine.made_on.ledger import JudgedWork, digest
from grader.engine.made_on.memory import CourseMemory, downloads_of
from grader.engine.made_on.versions import CurrentDownloads
from grader.messages import mistake

OTHER_OWNER = "may have been filled in for another student"  # by which stored results show that problem


def with_owners_checked(
    sheet: MarkSheet, students: Sequence[SubmissionResult], memory: CourseMemory, current: CurrentDownloads
) -> MarkSheet:
    """The sheet, with a problem in each row without an ID whose submission has changed hands."""
    ids = {name: student.student_id for student in students for name in downloads_of(student)}
    rows = []
    for row in sheet.rows:
        name = row.submission if row.submission in ids else row.submission.removeprefix("'")
        if not row.student_id and name in ids and _has_changed_hands(name, ids[name], memory, current):
            problem = mistake("other_owner", submission=name, id=ids[name])
            row = replace(row, problems=(*row.problems, problem))
        rows.append(row)
    return replace(sheet, rows=tuple(rows))


def owner_judgement(download: str) -> str:
    """The ledger's name for whose the row is that names this download."""
    return digest("owner", download)


def _has_changed_hands(
    name: str, student_id: str | None, memory: CourseMemory, current: CurrentDownloads
) -> bool:
    ledger, judgement, sha256 = memory.ledger, owner_judgement(name), current.versions[name].sha256
    if not ledger.knows(judgement):
        shown = [
            [_owner(folder.id_of(name), folder.versions[name].sha256)]
            for folder in memory.folders.values()
            if name in folder.versions
        ]
        ledger.bind_as_shown(judgement, _owner(student_id, sha256), shown)
    if not student_id:  # it needs a look for that, and is checked once it has one
        return False
    if not ledger.holds(judgement, JudgedWork(student_id, source=sha256)):
        return True
    ledger.bind(judgement, [_owner(student_id, sha256)])
    return False


def _owner(student_id: str | None, sha256: str) -> JudgedWork:
    """A student is known by their ID. Until they have one, they are whoever sent these files."""
    return JudgedWork(student_id) if student_id else JudgedWork(sha256, source=sha256)
