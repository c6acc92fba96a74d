"""What `grader explain` tells the instructor about a grade, beyond the student's own feedback."""

from collections.abc import Iterator, Sequence

from grader.core.records.notes import Kind
from grader.core.records.results import AgentResult, SubmissionResult
from grader.engine.reporting.replay import RecordedGame
from grader.engine.reporting.wording import ENGLISH, is_for_students, note_text, status

MOST_FORFEITS_LISTED = 5
MOST_LOSSES_LISTED = 3


def submission_lines(student: SubmissionResult) -> Iterator[str]:
    """A submission's status, its hash, and the notes that its feedback leaves out."""
    yield f"Status: {status(student)}"
    yield f"SHA-256 of the whole submission: {student.sha256 or 'not read'}"
    for _, note in student.all_notes():
        if not is_for_students(note) or note.kind == Kind.GRADER_FAULT:
            yield note_text(note, ENGLISH)


def agent_lines(agent: AgentResult, games: Sequence[RecordedGame]) -> Iterator[str]:
    """What an agent skipped, how its loss adds up, and which of its `games` went worst."""
    if not (play := agent.play):
        return
    yield f"SHA-256 of {agent.file}: {agent.sha256}"
    yield from (f"Skipped {skipped.place} ({skipped.reason}): {skipped.code}" for skipped in agent.skipped)
    losses = " + ".join(f"{loss:.3f}" for loss in play.cell_losses.values())
    yield f"Loss, by cell and less luck: ({losses}) / {len(play.cell_losses)} = {play.loss:.3f}"
    yield "Games, numbered from 0: " + ", ".join(f"{count} of {cell}" for cell, count in play.games.items())
    if play.forfeits and (lost := [game for game in games if game.forfeited]):
        listed, rest = lost[:MOST_FORFEITS_LISTED], lost[MOST_FORFEITS_LISTED:]
        names = ", ".join(f"{game.name} (turn {len(game.actions)})" for game in listed)
        yield f"Forfeited: {names} and {len(rest)} more" if rest else f"Forfeited: {names}"
    if worst := sorted(games, key=lambda game: -game.loss)[:MOST_LOSSES_LISTED]:
        yield "Highest losses: " + ", ".join(f"{game.name} ({game.loss:.1f})" for game in worst)
