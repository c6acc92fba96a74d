"""`grader check`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from grader.assignment import GameId, Level
from grader.core.errors import UsageError
from grader.core.records.ladder import Ladder
from grader.core.records.submission import Source
from grader.core.text import printable
from grader.course.folder import Course
from grader.engine.reporting.terminal import console
from grader.messages import say
from grader.presentation import Presentation, presentation_of
from grader.student.pdf.answers import practice_numbers, review_answers
from grader.student.pdf.cells import cells_not_run
from grader.student.pdf.student import read_student
from grader.student.practice import tables
from grader.student.practice.advice import (
    Advice,
    advise,
    estimate_line,
    leaves_out_the_code,
    note_advice,
    printed_advice,
)
from grader.student.practice.coaching import Coach
from grader.student.practice.commands import command
from grader.student.practice.last_check import changes, keep_game
from grader.student.practice.session import Practice, practise
from grader.student.practice.work import read_everything, read_one_file, read_work

STYLES = {"fix": "bold red", "warning": "bold yellow", "advice": "bold green", "note": "bold"}


def check_work(path: Path | None, games: int | None, use: Source | None) -> bool:
    """Play the practice games, and print each agent's score and advice. Return whether all is well.

    If `path` is one Python file, only its own agents are shown.
    """
    course = Course.around(Path.cwd())
    presentation, screen, language = presentation_of(course.settings), console(), course.settings.language
    one_file = path if path and path.suffix == ".py" else None
    work = read_one_file(course, one_file) if one_file else read_work(course, path, use)
    practice = practise(course, work, games)
    result, levels = practice.graded.result, presentation.assignment.levels()
    held = [level for level in levels if not one_file or _is_in(one_file, level, practice)]
    shown = held or levels  # their notes may name what the file has in an agent's place

    everything: list[Advice] = []
    for level in shown:
        agent, ladder = result.levels[level.key], practice.setup.ladders[level.key]
        score = "?" if agent.score is None else f"{agent.score:.2f} ± {agent.margin:.2f}"
        heading = f"{presentation.label('level', level.key)}: {score}"
        screen.print(Text.assemble((heading, "bold"), "  ", (printable(agent.file), "dim")))
        advice = advise(practice, level, presentation)
        if agent.play and agent.play.turns:
            losses = tables.beside_baselines(
                presentation, level, ladder, practice.compared[level.key], "loss"
            )
            _show_losses(screen, losses, ladder, language)
        if agent.play and agent.score is not None:
            advice += _about_its_play(course, path, practice, level, presentation)
        if agent.play:
            advice += printed_advice(practice, level, language)
        show_advice(screen, advice, language)
        screen.print()
        everything += advice

    general = [note_advice(note, language) for note in result.notes]
    if path is None:
        general += _about_the_rest(course, practice)
    show_advice(screen, general, language)
    fixes = sum(advice.weight == "fix" for advice in everything + general)
    if len(held) == len(levels):
        screen.print(estimate_line(practice, presentation), style="bold")
    closing = say(
        "check.only_code" if path else "check.ready",
        language,
        check=command("check"),
        report=command("report"),
    )
    screen.print(say("check.to_fix", language, count=fixes) if fixes else closing, soft_wrap=True)
    return not fixes


def _about_the_rest(course: Course, practice: Practice) -> Iterator[Advice]:
    """What the hand-in has wrong or lacks in its answers and the student's details."""
    language = course.settings.language
    answered, warnings = review_answers(course, practice_numbers(course, practice))
    yield from (Advice("warning", text) for text in warnings)
    if missing := [key for key in course.written if key not in answered]:
        is_optional = course.settings.scoring.parts == "better" and not leaves_out_the_code(practice)
        text = say("report.unanswered_list", language, keys=", ".join(missing))
        yield Advice("warning" if is_optional else "fix", text)
    try:
        yield from (Advice("fix", text) for text in cells_not_run(course, read_everything(course).files))
        if not read_student(course).name:
            yield Advice("warning", say("report.student.no_name", language))
    except UsageError as error:
        yield Advice("fix", str(error))


def _is_in(file: Path, level: Level, practice: Practice) -> bool:
    """Whether the level's agent is in the file, or is meant to be."""
    return file.name in (level.stub, Path(practice.graded.agents[level.key].file).name)


def _about_its_play(
    course: Course, path: Path | None, practice: Practice, level: Level, presentation: Presentation
) -> list[Advice]:
    """What changed since the last check, and what would play better. Both are kept for later commands."""
    outcome = practice.graded.outcomes[level.key]
    coach = Coach(practice.setup, presentation, level, outcome.play, outcome.record)

    def replay(game: GameId) -> str:
        keep_game(course, level, game, coach.actions(game))
        return command("play", level.key, game.cell, "--game", game.number, "--as-checked")

    return changes(course, path, level, practice) + coach.advice(replay)


def show_table(screen: Console, table: tables.Table, totals: int = 0) -> None:
    """Print a table. If its last `totals` rows are totals, a rule sets them off and column 1 is bold."""
    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=0, show_edge=False, header_style="")
    for number, (heading, width) in enumerate(zip(table.headings, _widths(table), strict=True)):
        drawn.add_column(
            heading or table.title,
            justify="right" if heading else "left",
            overflow="fold",
            width=width,
            style="bold" if totals and number == 1 else "",
        )
    for number, row in enumerate(table.rows, start=1):
        drawn.add_row(*row, end_section=number == len(table.rows) - totals)
    screen.print(drawn)


def show_advice(screen: Console, advice: Iterable[Advice], language: str) -> None:
    """Print each piece of advice after its weight, with its hint and its game on the next lines."""
    for item in advice:
        label = say(f"check.weight.{item.weight}", language)
        screen.print(Text.assemble((f"{label} ", STYLES[item.weight]), item.text), soft_wrap=True)
        if item.hint:
            screen.print("  " + say("check.hint", language, hint=item.hint), style="cyan", soft_wrap=True)
        if item.see:
            screen.print(f"  {item.see}", soft_wrap=True)


def _widths(table: tables.Table) -> list[int]:
    """Each column's width. A heading wraps between words, and a value never does."""
    columns = zip(table.headings, *table.rows, strict=True)
    return [max(map(len, [*heading.split(), *values])) for heading, *values in columns]


def _show_losses(screen: Console, table: tables.Table, ladder: Ladder, language: str) -> None:
    """A narrow window keeps the ladder's rungs, and as many other baselines as fit."""
    rungs, widths = {rung.baseline for rung in ladder.rungs}, _widths(table)
    spare = [column for column, name in enumerate(ladder.baselines, start=2) if name not in rungs]
    kept = list(range(len(widths)))
    while spare and sum(widths[column] + 1 for column in kept) - 1 > screen.width:
        kept.remove(spare.pop())
    headings = [table.headings[column] for column in kept]
    rows = [[row[column] for column in kept] for row in table.rows]
    show_table(screen, tables.Table(table.title, headings, rows), totals=2)
    if hidden := [heading for heading in table.headings if heading not in headings]:
        screen.print(say("check.widen", language, baselines="; ".join(hidden)), style="dim")
