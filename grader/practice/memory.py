"""Finds state that is not reset, by experiment: the same games, played twice with the same random numbers."""

from collections.abc import Mapping
from dataclasses import replace

from grader.arena.referee import Entrant, Referee
from grader.assignment import GameId, Level
from grader.grading.schedule import deal_games
from grader.grading.unit import Terms
from grader.intake.submission import Program, Statement

GAMES = 6

# It runs after the student's own statements, and restarts every random generator as each game begins.
RESEEDING = """
def _reseeded(env_info, generators=[]):
    if env_info["current_turn"] == 0:
        import gc, random, numpy.random
        if not generators:
            gc.unfreeze()
            kinds = (random.Random, numpy.random.BitGenerator)
            generators += [found for found in gc.get_objects() if issubclass(type(found), kinds)]
        numpy.random.seed(0)
        for generator in generators:
            if isinstance(generator, random.Random):
                generator.seed(0)
            else:
                generator.state = type(generator)(0).state
    return {function}(env_info)
"""


def remembers(terms: Terms, level: Level, program: Program, files: Mapping[str, bytes]) -> bool:
    homework = terms.settings.homework()
    cells = homework.cells(level)
    games = [GameId(cells[number % len(cells)].name, number) for number in range(GAMES)]
    deal = deal_games(homework, level, games, terms.seed)

    wrapper = Statement(program.file, 0, 1, RESEEDING.format(function=program.function), needed=True)
    wrapped = replace(program, function="_reseeded", statements=(*program.statements, wrapper))
    observer, limits = homework.observer(level), terms.settings.limits
    with Referee(Entrant(wrapped, files, observer, limits, terms.seed, terms.sandbox, True)) as referee:
        first, second = referee.play(deal, GAMES), referee.play(deal, GAMES)
    return first != second and not referee.forfeits
