"""The one place that decides which totals may leave the course folder, for Canvas, Moodle or Discord."""

from grader.core.records.notes import Kind
from grader.core.records.results import Results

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
    if results.is_sample or results.is_rough or results.is_held:
        return {}
    totals = {m.student_id: m.total.total for m in results.members if m.counts and not m.open_notes()}
    # Whoever seems to have handed nothing in may be the author of work whose ID is in question.
    if not any(note.kind in ID_IN_QUESTION for s in results.students for _, note in s.open_notes()):
        totals |= {student_id: a.total.total for student_id, a in results.absences.items() if not a.notes}
    return {student_id: total for student_id, total in totals.items() if student_id and total is not None}
