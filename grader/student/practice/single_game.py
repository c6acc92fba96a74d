"""One practice game of a student's program, loaded in this process so that prints and breakpoints work."""

import linecache
import shutil
import sys
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.assignment import Deal, GameId, Level
from grader.core.actions import BadActionError, RunError
from grader.core.files import write_atomically
from grader.core.records.faults import Fault
from grader.core.records.program import Program
from grader.core.text import printable
from grader.course.folder import AGENTS_FOLDER, DEFAULT_OUT, Course
from grader.engine.arena.worker import seeding
from grader.engine.arena.worker.loading import Loading, Manner
from grader.engine.arena.worker.stand_ins import DRAWING, THE_KIT
from grader.messages import say
from grader.presentation import Presentation
from grader.student.practice.advice import Advice, fault_hint
from grader.student.practice.playing import Agent, one_game, play_game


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

    This changes the process for good: it takes over the random seeds.
    """
    assignment = course.settings.load_assignment()
    deal, failure = one_game(assignment, level, game.cell, game.number), None
    actions: list[int] = []
    _let_debuggers_see(program)
    seeding.take_over_entropy()
    seeding.seed_everything(str(game))
    try:
        with _in_a_copy(course, program) as folder:
            agent = _load(course, program, folder)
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
    if isinstance(error, BadActionError | RunError):
        cause = say(f"faults.{error.kind}", presentation.language)
        fault = Fault(error.kind, message=str(error))
    else:
        cause = type(error).__name__
        # With no line of its own, the call itself failed, so the place is the agent's definition.
        last_line = frames[-1].line if frames else _definition(program)
        fault = Fault("exception", cause, code=last_line or "", message=str(error))
    advice = Advice("fix", printable(f"{cause}: {error}"), fault_hint(level, fault, presentation))
    return "".join(traceback.format_list(frames)), advice


def _definition(program: Program) -> str | None:
    return next((s.first_line for s in program.statements if s.place == program.line), None)


@contextmanager
def _in_a_copy(course: Course, program: Program) -> Iterator[Path]:
    """Experiments save files, and what they compute from stand-ins must not replace the student's own."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        hidden = shutil.ignore_patterns(".*", "venv")
        shutil.copytree(course.folder / AGENTS_FOLDER, folder / AGENTS_FOLDER, ignore=hidden)
        for path, text in program.written.items():
            write_atomically(folder / path, text)
        with chdir((folder / program.file).parent):
            yield folder


def _load(course: Course, program: Program, folder: Path) -> Agent:
    """As in grading, with stand-ins for the plots. If that leaves no agent, raises the first error."""
    errors: list[BaseException] = []

    def report(event: str, **fields: Any) -> None:
        if event == "failed" and (error := sys.exception()):
            errors.append(error)

    def take_out_stood_in() -> dict[str, Any]:
        names = [name for name in sys.modules if name.split(".")[0] in DRAWING or name == THE_KIT]
        return {name: sys.modules.pop(name) for name in names}

    loading = Loading(program, Manner(), folder, report)
    real = take_out_stood_in()
    names = loading.load(course.settings.limits.packages, replay=lambda agent: None)
    sys.meta_path.remove(loading.stand_ins)  # the game is drawn with the real libraries
    take_out_stood_in()
    sys.modules.update(real)
    if program.function not in names:
        raise errors[0] if errors else NameError(f"name {program.function!r} is not defined")
    for error in errors[:1]:
        place = loading.describe(error)["place"]
        print(printable(f"{place}: {type(error).__name__}: {error}"))
    agent: Agent = names[program.function]
    return agent


def _let_debuggers_see(program: Program) -> None:
    """Statements are compiled under names that are not paths on the disk, such as a notebook's cells."""
    sources: dict[str, list[str]] = {}
    for statement in program.statements:
        lines, own = sources.setdefault(statement.source, []), statement.text.split("\n")
        lines += ["\n"] * (statement.line - 1 - len(lines))
        lines[statement.line - 1 :] = [f"{line}\n" for line in own]
    linecache.cache.update({name: (0, None, lines, name) for name, lines in sources.items()})
