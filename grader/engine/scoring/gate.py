"""The one place that decides which totals may leave the course folder, for Canvas, Moodle or Discord."""

from grader.core.records.entries import EXCUSED
from grader.core.records.notes import Kind
from grader.core.records.results import Absence, Results

ID_IN_QUESTION = (
    Kind.NO_ID,
    Kind.WEAK_ID,
    Kind.UNPAIRED,
    Kind.OTHER_ID,
    Kind.NOT_ENROLLED,
    Kind.CONFLICTING_IDS,
    Kind.TOO_MANY_IDS,
    Kind.MISTYPED_MEMBER,
    Kind.DUPLICATE,
    Kind.TWO_TEAMS,
)


def released_totals(results: Results) -> dict[str, float]:
    """By ID, each total about which no question is open."""
    if not _is_final(results):
        return {}
    totals = {m.student_id: m.total.total for m in results.members if m.counts and not m.open_notes()}
    totals |= {student_id: absence.total.total for student_id, absence in _sure_absences(results).items()}
    return {student_id: total for student_id, total in totals.items() if student_id and total is not None}


def released_excuses(results: Results) -> set[str]:
    """The IDs of those who are excused from the homework, and about whom no question is open."""
    absences = _sure_absences(results) if _is_final(results) else {}
    return {student_id for student_id, absence in absences.items() if absence.decision == EXCUSED}


def _is_final(results: Results) -> bool:
    return not (results.is_sample or results.is_rough or results.is_held)


def _sure_absences(results: Results) -> dict[str, Absence]:
    """Whoever seems to have handed nothing in may be the author of work whose ID is in question."""
    if any(note.kind in ID_IN_QUESTION for s in results.students for _, note in s.open_notes()):
        return {}
    return {student_id: absence for student_id, absence in results.absences.items() if not absence.notes}
