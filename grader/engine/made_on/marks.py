"""Which marks were given to an answer that has changed since."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from grader.core.records.decisions import Decisions, MarkedRow
from grader.core.records.notes import Kind, Note
from grader.core.records.results import SubmissionResult
from grader.engine.made_on.inventory import Inventory, Version
from grader.engine.made_on.ledger import SHORT, Content, digest
from grader.engine.made_on.record import Record, Shown
from grader.engine.scoring.final_grades import rows_by_submission

Answers = Mapping[str, Mapping[str, str]]  # their hashes, by submission and question


def check_marks(
    record: Record,
    present: Inventory,
    students: Sequence[SubmissionResult],
    answers: Answers,
    decisions: Decisions,
) -> dict[str, list[Note]]:
    """Binds the marks that are new, and gives a note for each submission that has stale ones."""
    check, rows = _MarksCheck(record, present, answers, decisions), rows_by_submission(students, decisions)[0]
    owners: dict[str, list[SubmissionResult]] = {}  # a row with only an ID may have several
    for student in students:
        for row in rows.get(student.submission, []):
            owners.setdefault(row.place, []).append(student)
    for row in decisions.marks.rows:
        if row.place in owners:
            check.bind_new(row, decisions.not_set_aside(owners[row.place]))
    return {s.submission: check.notes(s, rows[s.submission]) for s in students if s.submission in rows}


@dataclass(frozen=True)
class _MarksCheck:
    record: Record
    present: Inventory
    answers: Answers
    decisions: Decisions

    def bind_new(self, row: MarkedRow, owners: Sequence[SubmissionResult]) -> None:
        for question, mark in self._marks(row).items():
            if owners and not self.record.ledger.knows(mark):
                self.record.ledger.bind(
                    mark, [c for owner in owners for c in self._seen(owner, row, question)]
                )

    def notes(self, student: SubmissionResult, rows: Sequence[MarkedRow]) -> list[Note]:
        ledger, stale = self.record.ledger, []
        made_on = digest(self.answers[student.submission])[:SHORT]
        is_confirmed = any(self.decisions.override(name).marks_made_on == made_on for name in _names(student))
        for row in rows:
            for question, mark in self._marks(row).items():
                if not ledger.knows(mark):  # its hand-in is set aside
                    continue
                now = self._now(student, question)
                if is_confirmed or ledger.holds(mark, now):
                    ledger.bind(mark, [now])  # one of its two hashes may be new
                elif question not in stale:
                    stale.append(question)
        return [Note(Kind.STALE_MARKS, {"questions": ", ".join(stale), "made_on": made_on})] if stale else []

    def _marks(self, row: MarkedRow) -> dict[str, str]:
        """The ledger's name for each mark in the row, by question."""
        whose = self._name_in(row) or row.student_id
        given = {question: value for question, value in row.marks.answers.items() if value is not None}
        return {question: digest("mark", whose, question, float(value)) for question, value in given.items()}

    def _name_in(self, row: MarkedRow) -> str | None:
        names = (row.submission, row.submission.removeprefix("'"))
        return next(
            (name for name in names if name in self.present.entries or name in self.record.entries), None
        )

    def _now(self, student: SubmissionResult, question: str) -> Content:
        versions = {name: self.present.entries[name] for name in _names(student)}
        return Content(self.answers[student.submission][question], _source(versions))

    def _seen(self, student: SubmissionResult, row: MarkedRow, question: str) -> list[Content]:
        """What a mark that is seen for the first time was made on."""
        record, names, value = self.record, _names(student), row.marks.answers[question]
        now = self._now(student, question)
        if any(name in record.entries for name in names):
            shown = [record.hand_ins[name] for name in names if name in record.hand_ins]
            joined_by_hand = [name for name in names if self.decisions.override(name).part_of]
            source = _source(record.as_shown(names, self.present, joined_by_hand))
        elif replaced := self._replaced(student, row):
            if self._name_in(row) in names and replaced.marks.get(question) != value:
                return [now]  # not carried over, but given to the new file by name
            shown, source = [replaced], _source({name: record.entries[name] for name in replaced.entries})
        else:
            return [now]
        if any(question in s.stale_marks and s.marks.get(question) == value for s in shown):
            return []  # the mark that was shown as stale, only in another row or with its record lost
        seen = [Content(s.answers.get(question, ""), source) for s in shown] or [Content("", source)]
        return [now] if any(content.covers(now) for content in seen) else seen

    def _replaced(self, student: SubmissionResult, row: MarkedRow) -> Shown | None:
        """What was last shown for a student whose hand-in has a new name."""
        if named := self.record.hand_ins.get(self._name_in(row) or ""):
            return named
        latest_first = reversed(self.record.hand_ins.values())
        return next((s for s in latest_first if s.student_id and s.student_id == student.student_id), None)


def _names(student: SubmissionResult) -> tuple[str, ...]:
    return student.submission, *student.joined


def _source(versions: Mapping[str, Version]) -> str:
    return digest(sorted(version.sha256 for version in versions.values()))
