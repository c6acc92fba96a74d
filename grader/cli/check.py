"""`grader check`."""

from collections.abc import Iterable
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from grader.core.records.ladder import Ladder
from grader.core.records.submission import Source
from grader.core.text import printable
from grader.course.folder import Course
from grader.engine.reporting.terminal import console
from grader.messages import say
from grader.presentation import presentation_of
from grader.student.practice import tables
from grader.student.practice.advice import (
    Advice,
    advise,
    estimate_line,
    note_advice,
    printed_advice,
    skipped_advice,
)
from grader.student.practice.session import practise
from grader.student.practice.work import read_work

STYLES = {"fix": "bold red", "warning": "bold yellow", "note": "bold"}


def check_work(path: Path | None, games: int | None, use: Source | None) -> bool:
    """Play the practice games, and print each agent's score and advice. Return whether all is well."""
    course = Course.around(Path.cwd())
    presentation, screen, language = presentation_of(course.settings), console(), course.settings.language
    practice = practise(course, read_work(course, path, use), games)
    result = practice.graded.result

    everything: list[Advice] = []
    for level in presentation.assignment.levels():
        agent, ladder = result.levels[level.key], practice.setup.ladders[level.key]
        score = "?" if agent.score is None else f"{agent.score:.2f} ± {agent.margin:.2f}"
        heading = f"{presentation.label('level', level.key)}: {score}"
        screen.print(Text.assemble((heading, "bold"), "  ", (printable(agent.file), "dim")))
        advice = advise(practice, level, presentation)
        if agent.play:
            losses = tables.beside_baselines(
                presentation, level, ladder, practice.compared[level.key], "loss"
            )
            _show_losses(screen, losses, ladder, language)
            advice += printed_advice(practice, level, language)
        show_advice(screen, advice, language)
        screen.print()
        everything += advice

    general = [note_advice(note, language) for note in result.notes] + skipped_advice(practice, language)
    show_advice(screen, general, language)
    fixes = sum(advice.weight == "fix" for advice in everything + general)
    screen.print(estimate_line(practice, presentation), style="bold")
    screen.print(say("check.to_fix", language, count=fixes) if fixes else say("check.ready", language))
    return not fixes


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
    """Print each piece of advice after its weight, with its hint on the next line."""
    for item in advice:
        label = say(f"check.weight.{item.weight}", language)
        screen.print(Text.assemble((f"{label} ", STYLES[item.weight]), item.text), soft_wrap=True)
        if item.hint:
            screen.print("  " + say("check.hint", language, hint=item.hint), style="cyan", soft_wrap=True)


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
