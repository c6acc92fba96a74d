"""What a run shows in the terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from grader.grading.calibration import Progress as Advance
from grader.reporting.wording import printable, remarks, status
from grader.scoring.results import Results, StudentResult


def console() -> Console:
    """Markup is off, so that a student's "[red]" is text."""
    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 120)


@contextmanager
def progress_bar() -> Iterator[Advance]:
    """It redraws only when advanced: a refreshing thread would not survive the fork of a referee."""
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    streams = {"redirect_stdout": False, "redirect_stderr": False}
    bar = Progress(*columns, console=Console(stderr=True), auto_refresh=False, **streams)  # type: ignore[arg-type]
    tasks = {}

    def advance(description: str, done: int, total: int) -> None:
        if description not in tasks:
            bar.start()
            tasks[description] = bar.add_task(description, total=total)
        bar.update(tasks[description], completed=done, refresh=True)

    try:
        yield advance
    finally:
        if tasks:
            bar.stop()


def show_class(results: Results, out: Path) -> None:
    screen = console()
    ranked = sorted(results.students, key=lambda student: 1 if student.agents is None else -student.agents)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0))
    table.add_column("#", justify="right")
    table.add_column("submission", overflow="fold")
    for heading in (*results.ladders, "agents", "±"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("status", overflow="fold")
    for student in ranked:
        table.add_row(*_row(student, ranked, results.settings.scoring.pass_mark))
    screen.print(table)

    for student in ranked:
        if lines := remarks(student, results.settings.limits):
            screen.print(printable(student.submission), style="bold")
            for line in lines:
                screen.print(f"  {line}", soft_wrap=True)
    screen.print(f"\nGrades: {out / 'grades.csv'}", soft_wrap=True)


def _row(student: StudentResult, ranked: list[StudentResult], pass_mark: float) -> list[Text]:
    def score(value: float | None, style: str = "") -> Text:
        return Text("" if value is None else f"{value:.2f}", style)

    own, state = student.agents, status(student)
    rank = "" if own is None else str(1 + sum((other.agents or 0) > own for other in ranked))
    return [
        Text(rank),
        Text(printable(student.submission)),
        *(score(agent.score) for agent in student.levels.values()),
        score(own, "bold green" if round(own or 0, 2) >= pass_mark else "bold red"),
        score(student.margin, "dim"),
        Text(state, "" if state == "ok" else "yellow"),
    ]
