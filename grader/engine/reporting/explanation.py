"""What `grader explain` tells the instructor about a grade, beyond the student's own feedback."""

from collections.abc import Iterator, Sequence

from grader.core.records.notes import Kind
from grader.core.records.results import AgentResult, SubmissionResult
from grader.engine.reporting.replay import RecordedGame
from grader.engine.reporting.wording import is_for_students, note_text, standing
from grader.messages import say

MOST_FORFEITS_LISTED = 5
MOST_LOSSES_LISTED = 3


class Explanation:
    """The lines that only the instructor reads, in one language."""

    def __init__(self, language: str) -> None:
        self.language = language

    def submission_lines(self, student: SubmissionResult) -> Iterator[str]:
        """A submission's status, its hash, and the notes that its feedback leaves out."""
        yield self.say("status", status=standing(student, self.language))
        yield self.say("hash", hash=student.sha256 or self.say("not_read"))
        for _, note in student.all_notes():
            if not is_for_students(note) or note.kind == Kind.GRADER_FAULT:
                yield note_text(note, self.language)

    def agent_lines(self, agent: AgentResult, games: Sequence[RecordedGame]) -> Iterator[str]:
        """How an agent's loss adds up, and which of its `games` went worst."""
        if not (play := agent.play):
            return
        yield self.say("file_hash", file=agent.file, hash=agent.sha256)
        losses = " + ".join(f"{loss:.3f}" for loss in play.cell_losses.values())
        yield self.say("loss", losses=losses, cells=len(play.cell_losses), loss=play.loss)
        counts = (self.say("of_cell", count=count, cell=cell) for cell, count in play.games.items())
        yield self.say("games", games=", ".join(counts))
        if play.forfeits and (lost := [game for game in games if game.forfeited_at is not None]):
            listed, rest = lost[:MOST_FORFEITS_LISTED], lost[MOST_FORFEITS_LISTED:]
            names = ", ".join(self.say("turn", game=game.name, turn=game.forfeited_at) for game in listed)
            yield self.say("more_forfeited" if rest else "forfeited", games=names, more=len(rest))
        if worst := sorted(games, key=lambda game: -game.loss)[:MOST_LOSSES_LISTED]:
            yield self.say("worst", games=", ".join(f"{game.name} ({game.loss:.1f})" for game in worst))

    def say(self, key: str, /, **values: object) -> str:
        """A message of messages/instructor/explain.toml."""
        return say(f"instructor/explain.{key}", self.language, **values)
