"""`grader play`."""

import linecache
import sys
import traceback
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path
from types import ModuleType

from grader.assignment import Level
from grader.cli.check import show_advice, show_table
from grader.core.actions import BadActionError
from grader.core.files import write_atomically
from grader.core.records.faults import Fault
from grader.core.records.program import Program, Role
from grader.core.text import printable
from grader.course.folder import DEFAULT_OUT, Course
from grader.engine.arena.worker import seeding
from grader.engine.arena.worker.loader import compiled, load_agent
from grader.engine.arena.worker.stand_ins import StandIns
from grader.engine.intake.code.agents import find_agents
from grader.engine.reporting.terminal import console
from grader.messages import say
from grader.presentation import Presentation, presentation_of
from grader.student.practice.advice import Advice, fault_hint, note_advice
from grader.student.practice.playing import choose, level_named, one_game, play_game
from grader.student.practice.tables import turn_by_turn
from grader.student.practice.work import Source, read_work


def show_game(name: str | None, cell: str | None, game: int, plot: bool, use: Source | None) -> bool:
    """Returns whether the agent finished the game."""
    course, screen = Course.around(Path.cwd()), console()
    presentation, language = presentation_of(course.settings), course.settings.language
    level = level_named(presentation.assignment, name, language)
    cell = choose(cell, (known.name for known in presentation.assignment.cells(level)), language)
    found_agent = find_agents(read_work(course, use=use).files, presentation.assignment)[level.key]
    show_advice(screen, [note_advice(note, language) for note in found_agent.notes], language)
    if not (program := found_agent.program):
        return False

    deal, failure = one_game(presentation.assignment, level, cell, game), None
    actions: list[int] = []
    _let_debuggers_see(program)
    StandIns(notice=lambda *noticed: None).install(really_there=course.settings.limits.packages)
    seeding.take_over_entropy()
    seeding.seed_everything(f"{cell}/{game}")
    try:
        with chdir((course.folder / program.file).parent):
            agent = load_agent(program, course.folder, partial(_run, program))
            play_game(presentation.assignment, level, agent, deal, 0, actions)
    except (Exception, SystemExit) as error:
        failure = error

    if actions and plot:
        picture = presentation.draw_game(deal, 0, actions)
        path = DEFAULT_OUT / f"{level.key}-{cell.replace('/', '-')}-{game}{picture.suffix}"
        write_atomically(course.folder / path, picture.content)
        print(say("check.picture", language, path=path))
    elif actions:
        show_table(screen, turn_by_turn(presentation, "", deal.transcript(0, actions)))
    print(f"\n{presentation.label('level', level.key)}; {presentation.label('cell', cell)}")
    if failure is None:
        for metric, measured in deal.measure([actions]).items():
            print(f"  {presentation.label('metric', metric)}: {measured.values[0]:.2f}")
    else:
        print(say("check.where", language, cell=cell, game=game, turn=len(actions)))
        show_advice(screen, [_explain(failure, program, level, presentation)], language)
    return failure is None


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


def _explain(error: BaseException, program: Program, level: Level, presentation: Presentation) -> Advice:
    sources = {statement.source for statement in program.statements}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in sources]
    sys.stdout.write("".join(traceback.format_list(frames)))
    if isinstance(error, BadActionError):
        fault, cause = (
            Fault("bad_action", message=str(error)),
            say("faults.bad_action", presentation.language),
        )
    else:
        cause, code = type(error).__name__, frames[-1].line or "" if frames else ""
        fault = Fault("exception", cause, code=code, message=str(error))
    return Advice("fix", printable(f"{cause}: {error}"), fault_hint(level, fault, presentation))
