"""`grader explain`."""

from pathlib import Path

from rich import box
from rich.table import Table

from grader.assignment import Assignment
from grader.core.errors import UsageError
from grader.course.database import Database
from grader.course.folder import Course, fingerprint
from grader.engine.pipeline.earlier_runs import earlier_results, require_secret
from grader.engine.pipeline.names import pick
from grader.engine.reporting.details import ResultFiles
from grader.engine.reporting.explanation import Explanation
from grader.engine.reporting.feedback import Feedback
from grader.engine.reporting.replay import RecordedGame, game_named, recorded_games
from grader.engine.reporting.store import load_results
from grader.engine.reporting.terminal import console, show_list
from grader.engine.reporting.wording import transcript_texts


def explain_grade(name: str, game: str | None, out: Path) -> None:
    """Print how the grade of the submission `name` came about, or else the turns of one `game`."""
    course, results = Course.here(), load_results(out)
    language = results.settings.language
    words = Explanation(language)
    aliases = {s.submission: (*s.ids, s.name, *s.joined) for s in results.students}
    name = pick(name, aliases, results.settings.course.id_digits)
    student = next(student for student in results.students if student.submission == name)
    require_secret(course, earlier_results(course, out, results))
    same_secret = course.has_secret() and fingerprint(course.secret()) == results.secret_fingerprint
    if game and not same_secret:
        raise UsageError(f"{words.say('no_replay')} {words.say('restore')}")
    games = recorded_games(results, student, course.secret(), ResultFiles(out)) if same_secret else {}
    if game:
        _show_game(game_named(game, games, language), results.settings.load_assignment(), words)
        return

    later = Database.of(course, results.is_sample).latest(after=results.version) if results.version else {}
    if any(entry.marker for entry in later.values()):
        raise UsageError(f"{out} does not yet hold all that was entered on the pages. Run `grader grade`.")
    for member in student.members:
        print("\n".join(Feedback(results, language).lines(member)), end="\n\n")
    show_list(words.say("heading", name=name), words.submission_lines(student))
    for level, agent in student.levels.items():
        show_list(level, words.agent_lines(agent, games.get(level, [])))
    if not same_secret:
        print(words.say("no_replay"))
    elif games:
        print(words.say("replay"))


def _show_game(game: RecordedGame, assignment: Assignment, words: Explanation) -> None:
    if rows := game.deal.transcript(game.index, game.actions):
        table = Table(box=box.SIMPLE_HEAD)
        for column in rows[0]:
            table.add_column(assignment.label("column", column, words.language), justify="right")
        for row in rows:
            table.add_row(*transcript_texts(row))
        console().print(table)
    if game.forfeited_at is not None:
        print(words.say("failed_turn", turn=game.forfeited_at))
    print(f"{game.name}. {assignment.label('metric', 'loss', words.language)}: {game.loss:.3f}")
