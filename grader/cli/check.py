"""`grader check`."""

from collections.abc import Iterable
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from grader.course import Course
from grader.messages import say
from grader.practice import tables
from grader.practice.advice import Advice, advise, note_advice, skipped
from grader.practice.session import Practice, practise
from grader.practice.work import Source, read_work
from grader.presentation import Presentation, presentation_of
from grader.reporting.terminal import console
from grader.reporting.wording import printable

STYLES = {"fix": "bold red", "warning": "bold yellow", "note": "bold"}
MOST_PRINTED_LINES = 3


def check_work(path: Path | None, games: int | None, use: Source | None) -> bool:
    """Returns whether nothing needs fixing."""
    course = Course.around(Path.cwd())
    shown, screen, language = presentation_of(course.settings), console(), course.settings.language
    practice = practise(course, read_work(course, path, use), games)
    result = practice.graded.result

    everything: list[Advice] = []
    for level in shown.homework.levels():
        agent, ladder = result.levels[level.key], practice.terms.ladders[level.key]
        score = "?" if agent.score is None else f"{agent.score:.2f} ± {agent.margin:.2f}"
        heading = f"{shown.label('level', level.key)}: {score}"
        screen.print(Text.assemble((heading, "bold"), "  ", (printable(agent.file), "dim")))
        advice = advise(practice, level, shown)
        if agent.play:
            losses = tables.beside_baselines(shown, level, ladder, agent.play, "loss")
            show_table(screen, tables.with_scores(losses, ladder, agent.play, language), totals=2)
            for line in practice.graded.outcomes[level.key].output.splitlines()[:MOST_PRINTED_LINES]:
                advice.append(Advice("note", say("check.printed", language, line=printable(line)[:200])))
        show_advice(screen, advice, language)
        screen.print()
        everything += advice

    general = [note_advice(note, language) for note in result.notes] + skipped(practice, language)
    show_advice(screen, general, language)
    fixes = sum(advice.weight == "fix" for advice in everything + general)
    screen.print(estimate_line(practice, shown), style="bold")
    screen.print(say("check.to_fix", language, count=fixes) if fixes else say("check.ready", language))
    return not fixes


def estimate_line(practice: Practice, shown: Presentation) -> str:
    result = practice.graded.result
    if result.agents is None:
        return say("check.no_estimate", shown.language)
    passing = shown.settings.scoring.pass_mark
    return say("check.estimate", shown.language, score=result.agents, margin=result.margin, passing=passing)


def show_table(screen: Console, table: tables.Table, totals: int = 0) -> None:
    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=0, show_edge=False, header_style="")
    for number, heading in enumerate(table.headings):
        width = max(len(row[number]) for row in table.rows)
        first = totals and not number
        drawn.add_column(
            table.title if first else heading,
            justify="left" if first else "right",
            overflow="fold",
            min_width=width,
            max_width=max(width, 10),
            style="bold" if totals and number == 1 else "",
        )
    for number, row in enumerate(table.rows, start=1):
        drawn.add_row(*row, end_section=number == len(table.rows) - totals)
    screen.print(drawn)


def show_advice(screen: Console, advice: Iterable[Advice], language: str) -> None:
    for item in advice:
        label = say(f"check.weight.{item.weight}", language)
        screen.print(Text.assemble((f"{label} ", STYLES[item.weight]), item.text), soft_wrap=True)
        if item.hint:
            screen.print("  " + say("check.hint", language, hint=item.hint), style="cyan", soft_wrap=True)
