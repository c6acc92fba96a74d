"""What a run shows in the terminal."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from grader.core.processes import Progress as Advance
from grader.core.records.notes import Kind, Note
from grader.core.records.results import Results, SubmissionResult
from grader.core.text import printable
from grader.engine.reporting.next_steps import class_steps, next_steps
from grader.engine.reporting.wording import figure, remarks, standing

MOST_WITH_REMARKS = 12  # submissions; for more, the class page has them


def console() -> Console:
    """A console on standard output, with markup off, so that a student's "[red]" is text."""
    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 120)


@contextmanager
def progress_bar() -> Iterator[Advance]:
    """Give a function that draws progress on standard error, with a bar for each description.

    It redraws only when called, since a refreshing thread would not survive the fork of a referee.
    """
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    bar = Progress(
        *columns,
        console=Console(stderr=True),
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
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


def show_class(results: Results, only: str | None = None) -> None:
    """Print the ranking and, if it is short, the remarks. `only` limits both to one submission."""
    screen = console()
    ranked = [(rank, student) for rank, student in results.ranked if only in (None, student.submission)]
    marked = any(student.marks for _, student in ranked)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0))
    table.add_column("#", justify="right", no_wrap=True)
    table.add_column("submission", overflow="fold")
    of_marks = ("answers", "total") if marked else ()
    for heading in (*results.ladders, "agents", "±", *of_marks):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("status", overflow="fold")
    for rank, student in ranked:
        table.add_row(Text(str(rank or "")), *_row(student, marked, results.settings.scoring.pass_mark))
    screen.print(table)

    if len(ranked) <= MOST_WITH_REMARKS:
        for _, student in ranked:
            show_list(student.submission, remarks(student, results.settings.limits, wanted=_is_only_a_remark))


def _is_only_a_remark(note: Note) -> bool:
    return not note.needs_a_look and note.kind not in (Kind.UNMARKED, Kind.GIVEN_TWICE)


def show_list(heading: str, lines: Iterable[str]) -> None:
    """Print a heading and its lines, indented; nothing at all if there are no lines."""
    if text := "\n".join(f"  {printable(line)}" for line in lines):
        screen = console()
        screen.print(printable(heading), style="bold", soft_wrap=True)
        screen.print(text, soft_wrap=True)


def show_rough(results: Results, earlier: Results | None) -> None:
    """Print that these grades rest on too few games, and how to get final ones."""
    lines = [
        f"With --games {results.games}, luck moves these grades too much to send or import them.",
        "There is no canvas.csv or moodle.csv, and the feedback files are named rough-*.txt.",
    ]
    if earlier and not earlier.is_rough:
        how = f"with --games {earlier.games}" if earlier.games else "without --games"
        lines.append(
            f"The final results went to history/. To get them back, run again {how}: they are cached."
        )
    else:
        lines.append("For final grades, run again without --games.")
    show_list("This is a rough look", lines)


def show_looks(results: Results) -> None:
    """Print each submission that needs a look, with the next step for the instructor."""
    looks = next_steps(results)
    heading = f"Needs a look ({len(looks)})" if looks else "Nothing needs a look."
    console().print(f"\n{heading}", style="bold yellow" if looks else "green")
    for question in class_steps(results):
        show_list(question.what, [f"  -> {question.step}", *(f"     {line}" for line in question.lines)])
    for submission, own in looks.items():
        lines = []
        for look in own:
            lines += [look.what, f"  -> {look.step}", *(f"     {line}" for line in look.lines)]
        show_list(submission, lines)


def _row(student: SubmissionResult, marked: bool, pass_mark: float) -> list[Text]:
    def grade(value: float | None) -> Text:
        return Text(figure(value), "bold green" if round(value or 0, 2) >= pass_mark else "bold red")

    state = standing(student)
    totals = Text("\n").join(grade(member.total.total) for member in student.members)
    of_marks = [Text(figure(student.total.answers)), totals] if marked else []
    return [
        Text(printable(student.submission)),
        *(Text(figure(agent.score)) for agent in student.levels.values()),
        grade(student.agents),
        Text(figure(student.margin), "dim"),
        *of_marks,
        Text(state, "" if state == "ok" else "yellow"),
    ]
