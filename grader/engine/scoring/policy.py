"""The one place where notes decide between a number and an empty cell."""

from collections.abc import Iterable

from grader.core.records.notes import Effect, Note
from grader.core.records.results import Play, SubmissionResult


def agent_score(play: Play | None, notes: Iterable[Note]) -> float | None:
    """The score of an agent that played so, or not at all, given its own notes and its submission's."""
    effects = _effects(notes)
    if Effect.NO_SCORE in effects:
        return None
    if play:
        return play.score
    return 0.0 if Effect.ZERO in effects and Effect.NO_ZERO not in effects else None


def total_waits(student: SubmissionResult) -> bool:
    """Whether something must be settled before the student has a total."""
    effects = _effects(note for _, note in student.all_notes())
    return not effects.isdisjoint((Effect.NO_TOTAL_UNTIL_REVIEWED, Effect.NO_TOTAL_UNTIL_FIXED))


def _effects(notes: Iterable[Note]) -> set[Effect]:
    return {note.kind.effect for note in notes if not note.settled}
