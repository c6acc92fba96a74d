"""`grader play`."""

from pathlib import Path

from grader.assignment import GameId
from grader.cli.check import show_advice, show_table
from grader.core.records.submission import Source
from grader.course.folder import Course
from grader.engine.intake.code.agents import find_agents
from grader.engine.reporting.terminal import console
from grader.messages import say
from grader.presentation import Presentation, presentation_of
from grader.student.practice.advice import note_advice
from grader.student.practice.last_check import kept_game
from grader.student.practice.playing import cell_named, level_named, one_game
from grader.student.practice.single_game import SingleGame, explain_failure, play_program, save_picture
from grader.student.practice.tables import turn_by_turn
from grader.student.practice.work import read_work


def show_game(
    name: str | None, cell: str | None, number: int, plot: bool, use: Source | None, as_checked: bool
) -> bool:
    """Print one practice game of the level `name`. Return whether the agent finished it.

    The agent plays it now, unless `as_checked` asks for the actions that `check` kept.
    """
    course, screen = Course.around(Path.cwd()), console()
    presentation, language = presentation_of(course.settings), course.settings.language
    level = level_named(presentation.assignment, name, language)
    game_id = GameId(cell_named(presentation.assignment, level, cell, language), number)
    if as_checked:
        deal = one_game(presentation.assignment, level, game_id.cell, number)
        game = SingleGame(level, game_id, deal, kept_game(course, level, game_id), None)
        _show_turns(course, presentation, game, plot)
        return True

    found = find_agents(read_work(course, use=use).files, presentation.assignment)[level.key]
    show_advice(screen, [note_advice(note, language) for note in found.notes], language)
    if not found.program:
        return False
    game = play_program(course, found.program, level, game_id)
    _show_turns(course, presentation, game, plot)
    if game.failure is not None:
        turn = game.deal.forfeited_at(0, game.actions)
        print(say("check.where", language, cell=game_id.cell, game=number, turn=turn))
        traceback, advice = explain_failure(game.failure, found.program, level, presentation)
        print(traceback, end="")
        show_advice(screen, [advice], language)
    return game.failure is None


def _show_turns(course: Course, presentation: Presentation, game: SingleGame, plot: bool) -> None:
    rows = game.deal.transcript(0, game.actions) if game.actions else []
    if rows and plot:
        print(say("check.picture", presentation.language, path=save_picture(course, presentation, game)))
    elif rows:
        show_table(console(), turn_by_turn(presentation, "", rows))
    print(f"\n{presentation.label('level', game.level.key)}; {presentation.label('cell', game.id.cell)}")
    if game.failure is None:
        for metric, measured in game.deal.measure([game.actions]).items():
            print(f"  {presentation.label('metric', metric)}: {measured.values[0]:.2f}")
