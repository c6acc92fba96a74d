"""`grader play`."""

from pathlib import Path

from grader.assignment import GameId
from grader.cli.check import show_advice, show_table
from grader.core.records.submission import Source
from grader.course.folder import Course
from grader.engine.intake.code.agents import find_agents
from grader.engine.reporting.terminal import console
from grader.messages import say
from grader.presentation import presentation_of
from grader.student.practice.advice import note_advice
from grader.student.practice.playing import cell_named, level_named
from grader.student.practice.single_game import explain_failure, play_program, save_picture
from grader.student.practice.tables import turn_by_turn
from grader.student.practice.work import read_work


def show_game(name: str | None, cell: str | None, number: int, plot: bool, use: Source | None) -> bool:
    """Play one practice game of the level `name` and print it. Return whether the agent finished it."""
    course, screen = Course.around(Path.cwd()), console()
    presentation, language = presentation_of(course.settings), course.settings.language
    level = level_named(presentation.assignment, name, language)
    cell = cell_named(presentation.assignment, level, cell, language)
    found = find_agents(read_work(course, use=use).files, presentation.assignment)[level.key]
    show_advice(screen, [note_advice(note, language) for note in found.notes], language)
    if not found.program:
        return False

    game = play_program(course, found.program, level, GameId(cell, number))
    if game.actions and plot:
        print(say("check.picture", language, path=save_picture(course, presentation, game)))
    elif game.actions:
        show_table(screen, turn_by_turn(presentation, "", game.deal.transcript(0, game.actions)))
    print(f"\n{presentation.label('level', level.key)}; {presentation.label('cell', cell)}")
    if game.failure is None:
        for metric, measured in game.deal.measure([game.actions]).items():
            print(f"  {presentation.label('metric', metric)}: {measured.values[0]:.2f}")
    else:
        print(say("check.where", language, cell=cell, game=number, turn=len(game.actions)))
        traceback, advice = explain_failure(game.failure, found.program, level, presentation)
        print(traceback, end="")
        show_advice(screen, [advice], language)
    return game.failure is None
