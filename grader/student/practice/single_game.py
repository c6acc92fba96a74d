"""One practice game of a student's program, loaded in this process so that prints and breakpoints work."""

import linecache
import traceback
from contextlib import chdir, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType

from grader.assignment import Deal, GameId, Level
from grader.core.actions import BadActionError
from grader.core.files import write_atomically
from grader.core.records.faults import Fault
from grader.core.records.program import Program, Role
from grader.core.text import printable
from grader.course.folder import DEFAULT_OUT, Course
from grader.engine.arena.worker import seeding
from grader.engine.arena.worker.loader import compiled, load_agent
from grader.engine.arena.worker.stand_ins import StandIns
from grader.messages import say
from grader.presentation import Presentation
from grader.student.practice.advice import Advice, fault_hint
from grader.student.practice.playing import one_game, play_game


@dataclass(frozen=True)
class SingleGame:
    """A game as far as the agent got."""

    level: Level
    id: GameId
    deal: Deal  # holds this game alone
    actions: list[int]
    failure: BaseException | None  # what stopped the agent, while loading or playing


def play_program(course: Course, program: Program, level: Level, game: GameId) -> SingleGame:
    """Load the agent and play one game. Whatever it raises is returned as the game's `failure`.

    This changes the process for good: it installs the stand-ins and takes over the random seeds.
    """
    assignment = course.settings.load_assignment()
    deal, failure = one_game(assignment, level, game.cell, game.number), None
    actions: list[int] = []
    _let_debuggers_see(program)
    StandIns(notice=lambda *noticed: None).install(really_there=course.settings.limits.packages)
    seeding.take_over_entropy()
    seeding.seed_everything(str(game))
    try:
        with chdir((course.folder / program.file).parent):
            agent = load_agent(program, course.folder, partial(_run, program))
            play_game(assignment, level, agent, deal, 0, actions)
    except (Exception, SystemExit) as error:
        failure = error
    return SingleGame(level, game, deal, actions, failure)


def save_picture(course: Course, presentation: Presentation, game: SingleGame) -> Path:
    """Draw the turns that were played, and return the picture's path within the course folder."""
    picture = presentation.draw_game(game.deal, 0, game.actions)
    path = DEFAULT_OUT / f"{game.level.key}-{str(game.id).replace('/', '-')}{picture.suffix}"
    write_atomically(course.folder / path, picture.content)
    return path


def explain_failure(
    error: BaseException, program: Program, level: Level, presentation: Presentation
) -> tuple[str, Advice]:
    """The traceback, cut down to the student's own lines, and advice on the error."""
    sources = {statement.source for statement in program.statements}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in sources]
    if isinstance(error, BadActionError):
        cause = say("faults.bad_action", presentation.language)
        fault = Fault("bad_action", message=str(error))
    else:
        cause = type(error).__name__
        # With no line of its own, the call itself failed, so the place is the agent's definition.
        last_line = frames[-1].line if frames else _definition(program)
        fault = Fault("exception", cause, code=last_line or "", message=str(error))
    advice = Advice("fix", printable(f"{cause}: {error}"), fault_hint(level, fault, presentation))
    return "".join(traceback.format_list(frames)), advice


def _definition(program: Program) -> str | None:
    return next((s.first_line for s in program.statements if s.place == program.line), None)


def _run(program: Program, number: int, module: ModuleType) -> None:
    """Only a statement that the agent needs may stop the game."""
    statement = program.statements[number]
    if statement.role in (Role.NEEDED, Role.INCIDENTAL):
        with suppress(*() if statement.needed else (Exception, SystemExit)):
            exec(compiled(statement), vars(module))


def _let_debuggers_see(program: Program) -> None:
    """Statements are compiled under names that are not paths on the disk, such as a notebook's cells."""
    sources: dict[str, list[str]] = {}
    for statement in program.statements:
        lines, own = sources.setdefault(statement.source, []), statement.text.split("\n")
        lines += ["\n"] * (statement.line - 1 - len(lines))
        lines[statement.line - 1 :] = [f"{line}\n" for line in own]
    linecache.cache.update({name: (0, None, lines, name) for name, lines in sources.items()})
