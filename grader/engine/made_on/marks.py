"""Which marks were given to work that has changed since."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from grader.core.records.decisions import Decisions, MarkedRow
from grader.core.records.entries import ADJUSTMENT, DAYS_LATE
from grader.core.records.notes import Kind, Note
from grader.core.records.results import SubmissionResult
from grader.engine.made_on.answers import AnswerHashes
from grader.engine.made_on.ledger import SHORT, JudgedWork, digest
from grader.engine.made_on.memory import (
    CourseMemory,
    ShownClass,
    ShownSubmission,
    downloads_of,
    is_late,
    numbers_in,
)
from grader.engine.made_on.versions import CurrentDownloads, DownloadVersion
from grader.engine.scoring.rows import absence_in, rows_by_submission


@dataclass(frozen=True)
class MarksCheck:
    """Compares the marks sheet with the work as it is now."""

    memory: CourseMemory
    current: CurrentDownloads
    answers: AnswerHashes
    decisions: Decisions

    def notes(self, students: Sequence[SubmissionResult], absent: Collection[str]) -> dict[str, list[Note]]:
        """Binds the marks that are new, and gives a note for each submission that has stale ones.

        `absent` are the IDs of the students who have no submission that counts.
        """
        rows, _ = rows_by_submission(students, self.decisions)
        owners: dict[str, list[SubmissionResult]] = {}  # a row with only an ID may have several
        for student in students:
            for row in rows.get(student.submission, []):
                owners.setdefault(row.place, []).append(student)
        for row in self.decisions.marks.rows:
            self._bind_new(row, self.decisions.not_set_aside(owners.get(row.place, [])))
            if row.student_id in absent and absence_in([row]):
                for judgement in self._judgements(row).values():  # a 0 for nothing is no mark for late work
                    self.memory.ledger.bind(judgement, [])
        return {s.submission: self._notes(s, rows.get(s.submission, [])) for s in students}

    def _bind_new(self, row: MarkedRow, owners: Sequence[SubmissionResult]) -> None:
        ledger = self.memory.ledger
        for column, judgement in self._judgements(row).items():
            if ledger.knows(judgement):
                continue
            for owner in owners:
                shown = (
                    self._as_shown(folder, owner, row, column) for folder in self.memory.folders.values()
                )
                ledger.bind_as_shown(judgement, self._now(owner, column), [s for s in shown if s is not None])

    def _notes(self, student: SubmissionResult, rows: Sequence[MarkedRow]) -> list[Note]:
        ledger, stale = self.memory.ledger, []
        whole = self._now(student, DAYS_LATE)
        made_on = digest(self.answers[student.submission], whole.subject, whole.others)[:SHORT]
        confirmed = {h for name in downloads_of(student) for h in self.decisions.override(name).marks_made_on}
        for row in rows:
            for column, judgement in self._judgements(row).items():
                if not ledger.knows(judgement):  # its submission is set aside
                    continue
                now = self._now(student, column)
                if made_on in confirmed or ledger.holds(judgement, now):
                    ledger.bind(judgement, [now])  # one of its two hashes may be new
                elif column not in stale:
                    stale.append(column)
        return [Note(Kind.STALE_MARKS, {"questions": ", ".join(stale), "made_on": made_on})] if stale else []

    def _judgements(self, row: MarkedRow) -> dict[str, str]:
        """The ledger's name for each number in the row, by column."""
        whose = self._download_in(row) or row.student_id
        return {
            column: digest("mark", whose, column, value) for column, value in numbers_in(row.marks).items()
        }

    def _download_in(self, row: MarkedRow) -> str | None:
        """The download that the row names, if any run has had one of that name."""
        for name in (row.submission, row.submission.removeprefix("'")):
            was_shown = any(name in folder.versions for folder in self.memory.folders.values())
            if was_shown or name in self.current.versions:
                return name
        return None

    def _now(self, student: SubmissionResult, column: str) -> JudgedWork:
        versions = [self.current.versions[name] for name in downloads_of(student)]
        return _marked_work(column, versions, self.answers[student.submission], is_late(student))

    def _as_shown(
        self, folder: ShownClass, student: SubmissionResult, row: MarkedRow, column: str
    ) -> list[JudgedWork] | None:
        """What a reader of the folder would have made a new mark on. None if it never showed this student."""
        names, value = downloads_of(student), numbers_in(row.marks)[column]
        if any(name in folder.versions for name in names):
            shown = [folder.submissions[name] for name in names if name in folder.submissions]
            joined_by_hand = [name for name in names if self.decisions.override(name).part_of]
            versions = list(folder.versions_of(names, self.current, joined_by_hand).values())
        elif replaced := self._replaced(folder, student, row):
            if self._download_in(row) in names and replaced.marks.get(column) != value:
                return None  # not carried over, but given to the new file by name
            shown, versions = [replaced], [folder.versions[name] for name in replaced.downloads]
        else:
            return None
        if any(column in s.stale_marks and s.marks.get(column) == value for s in shown):
            return []  # the mark that was shown as stale, only in another row or with the memory lost
        late = any(s.is_late for s in shown)
        all_answers = [s.answers for s in shown] or [{}]  # none, if it was shown only as part of another
        return [_marked_work(column, versions, answers, late) for answers in all_answers]

    def _replaced(
        self, folder: ShownClass, student: SubmissionResult, row: MarkedRow
    ) -> ShownSubmission | None:
        """What the folder last showed for a student whose submission has a new name."""
        if named := folder.submissions.get(self._download_in(row) or ""):
            return named
        latest_first = reversed(folder.submissions.values())
        return next((s for s in latest_first if s.student_id in student.ids), None)


def _marked_work(
    column: str, versions: Collection[DownloadVersion], answers: Mapping[str, str], late: bool
) -> JudgedWork:
    """What the number in that column is about, in a submission of these downloads and answers."""
    source = digest(sorted(version.sha256 for version in versions))
    if column not in (DAYS_LATE, ADJUSTMENT):
        return JudgedWork(answers.get(column, ""), source)
    whole = digest(sorted(version.content_hash for version in versions))
    return JudgedWork(whole, source, others=("late",) if late and column == DAYS_LATE else ())
