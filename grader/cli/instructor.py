"""The instructor's commands."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()

Jobs = Annotated[
    int | None, typer.Option(min=1, max=512, help="Agents to play at a time.  [default: one a core]")
]


@app.command()
def grade(
    submissions: Annotated[
        Path | None, typer.Argument(help="A folder with one entry for each student.  [default: submissions]")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Where the results go.  [default: results]")] = None,
    games: Annotated[
        int | None,
        typer.Option(min=1, max=10_000, help="Fix the mean number of games a cell, whatever the margin."),
    ] = None,
    jobs: Jobs = None,
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="Let students' code run with all your rights.")
    ] = False,
) -> None:
    """Grade a class on hidden games. With no submissions, grade a sample class."""
    from grader.cli.grade import grade_class

    grade_class(submissions, out, games, jobs, no_sandbox)


@app.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    old: Annotated[Path | None, typer.Option("--from", help="Last term's course folder.")] = None,
) -> None:
    """Make a course folder."""
    from grader.course import new_course

    new_course(folder, old)
    print(f"Made {folder}. Its rules are in assignment.toml. Next, in that folder: grader grade")


@app.command()
def calibrate(
    check: Annotated[bool, typer.Option("--check", help="Only compare; exit 1 if they differ.")] = False,
    jobs: Jobs = None,
) -> None:
    """For developers: measure the baseline figures that ship with the grader again."""
    from grader.cli.calibrate import recalibrate

    raise typer.Exit(0 if recalibrate(check, jobs) else 1)
