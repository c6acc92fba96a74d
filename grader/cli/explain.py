"""`grader explain`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich import box
from rich.table import Table

from grader.assignment import Deal, Level
from grader.core.errors import UsageError
from grader.core.records.notes import Kind
from grader.core.records.results import AgentResult, Results, SubmissionResult
from grader.core.text import printable
from grader.course.folder import Course, fingerprint
from grader.engine.pipeline.earlier_runs import EarlierRuns, require_secret
from grader.engine.pipeline.names import pick
from grader.engine.playing.batches import level_batches
from grader.engine.reporting.details import ResultFiles
from grader.engine.reporting.feedback import Feedback
from grader.engine.reporting.store import load_results
from grader.engine.reporting.terminal import console, show_list
from grader.engine.reporting.wording import INSTRUCTOR, is_for_students, note_text, status

MOST_LISTED = 5


@dataclass(frozen=True)
class Game:
    name: str
    deal: Deal
    number: int  # in the deal
    actions: Sequence[int]
    loss: float

    @property
    def forfeited(self) -> bool:
        actions = iter(self.actions)
        try:
            self.deal.play(self.number, lambda message: next(actions))
        except StopIteration:
            return True
        return False


def explain_grade(name: str, game: str | None, out: Path) -> None:
    course, results = Course.here(), load_results(out)
    aliases = {s.submission: (s.student_id, s.name, *s.joined) for s in results.students}
    name = pick(name, aliases, results.settings.course.id_digits)
    student = next(student for student in results.students if student.submission == name)
    require_secret(course, EarlierRuns.of(course, out, results))
    same_secret = course.has_secret() and fingerprint(course.secret()) == results.secret_fingerprint
    no_replay = "The secret has changed since these results, so their games cannot be drawn again."
    if game and not same_secret:
        raise UsageError(f"{no_replay} Restore .grader/secret, or set GRADER_SECRET.")
    games = _played(results, student, course.secret(), ResultFiles(out)) if same_secret else {}
    if game:
        _replay(game, games, results)
        return

    print("\n".join(Feedback(results, INSTRUCTOR).lines(student)), end="\n\n")
    own = [f"Status: {status(student)}", f"SHA-256 of the whole hand-in: {student.sha256 or 'not read'}"]
    private = [
        note for _, note in student.all_notes() if not is_for_students(note) or note.kind == Kind.GRADER_FAULT
    ]
    show_list(f"For the instructor only: {name}", own + [note_text(note, INSTRUCTOR) for note in private])
    for level, agent in student.levels.items():
        show_list(level, _particulars(agent, games.get(level, [])))
    if not same_secret:
        print(no_replay)
    elif games:
        print("To replay a game, add --game and its name. Hidden games are not for students' eyes.")


def _played(
    results: Results, student: SubmissionResult, secret: bytes, files: ResultFiles
) -> dict[str, list[Game]]:
    """The games are drawn again, and the actions are those on record: no student's code runs."""

    def games(level: Level, record: list[list[int]]) -> Iterator[Game]:
        for batch in level_batches(results.settings, level, secret, results.games):
            actions, record = record[: len(batch.games)], record[len(batch.games) :]
            losses = batch.deal.measure(actions)["loss"].values
            for number, game in enumerate(batch.games):
                yield Game(f"{level.key}/{game}", batch.deal, number, actions[number], losses[number])
            if not record:
                return

    records, levels = files.records(student.details), results.settings.load_assignment().levels()
    return {level.key: list(games(level, records[level.key])) for level in levels if level.key in records}


def _particulars(agent: AgentResult, games: list[Game]) -> Iterator[str]:
    if not (play := agent.play):
        return
    yield f"SHA-256 of {agent.file}: {agent.sha256}"
    yield from (f"Skipped {skipped.place} ({skipped.reason}): {skipped.code}" for skipped in agent.skipped)
    losses = " + ".join(f"{loss:.3f}" for loss in play.cell_losses.values())
    yield f"Loss, by cell and less luck: ({losses}) / {len(play.cell_losses)} = {play.loss:.3f}"
    yield "Games, numbered from 0: " + ", ".join(f"{count} of {cell}" for cell, count in play.games.items())
    if play.forfeits and (lost := [game for game in games if game.forfeited]):
        listed = ", ".join(f"{game.name} (turn {len(game.actions)})" for game in lost[:MOST_LISTED])
        yield f"Forfeited: {listed}" + (
            f" and {len(lost) - MOST_LISTED} more" if len(lost) > MOST_LISTED else ""
        )
    if worst := sorted(games, key=lambda game: -game.loss)[:3]:
        yield "Highest losses: " + ", ".join(f"{game.name} ({game.loss:.1f})" for game in worst)


def _replay(name: str, games: dict[str, list[Game]], results: Results) -> None:
    played = {game.name: game for level in games.values() for game in level}
    if name not in played:
        hint = f"A game is named like {next(iter(played))}." if played else "None of its agents played."
        raise UsageError(f"This submission played no game {printable(name)}. {hint}")
    game, assignment = played[name], results.settings.load_assignment()
    if rows := game.deal.transcript(game.number, game.actions):
        table = Table(box=box.SIMPLE_HEAD)
        for column in rows[0]:
            table.add_column(assignment.label("column", column, INSTRUCTOR), justify="right")
        for row in rows:
            table.add_row(
                *(f"{value:.3f}" if isinstance(value, float) else str(value) for value in row.values())
            )
        console().print(table)
    if game.forfeited:
        print(f"The agent failed to play turn {len(game.actions)}, which ended the game.")
    print(f"{name}. {assignment.label('metric', 'loss', INSTRUCTOR)}: {game.loss:.3f}")
