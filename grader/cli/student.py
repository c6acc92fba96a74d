"""The student's commands, and the one that builds their kit."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from grader.cli.spanish import StudentCommand
from grader.core.records.submission import Source
from grader.student.pdf.engine import Engine

app = typer.Typer()


Use = Annotated[Source | None, typer.Option(help="Which counts, if the files and the notebook differ.")]
Games = Annotated[
    int | None,
    typer.Option(min=1, max=10_000, help="Fix the mean number of games a cell, whatever the margin."),
]
Typesetter = Annotated[
    Engine | None,
    typer.Option(
        envvar="GRADER_ENGINE",
        show_envvar=False,
        help="What builds the PDF.  [default: tex if it works, else typst]",
    ),
]


@app.command(cls=StudentCommand)
def check(
    path: Annotated[
        Path | None, typer.Argument(help="A folder, file, zip or report.  [default: student_agents]")
    ] = None,
    games: Games = None,
    use: Use = None,
) -> None:
    """Estimate the grade, and list what to fix. It plays practice games."""
    from grader.cli.check import check_work

    raise typer.Exit(0 if check_work(path, games, use) else 1)


@app.command(cls=StudentCommand)
def play(
    level: Annotated[str | None, typer.Argument(help="Which agent.  [default: the first]")] = None,
    cell: Annotated[str | None, typer.Argument(help="Which kind of game.  [default: the first]")] = None,
    game: Annotated[int, typer.Option(min=0, help="Which practice game of that cell.")] = 0,
    plot: Annotated[bool, typer.Option("--plot", help="Save a picture instead of printing a table.")] = False,
    use: Use = None,
    as_checked: Annotated[
        bool, typer.Option("--as-checked", help="Show a game that `check` pointed to, as it went there.")
    ] = False,
) -> None:
    """Show one practice game turn by turn. Prints and breakpoints work."""
    from grader.cli.play import show_game

    raise typer.Exit(0 if show_game(level, cell, game, plot, use, as_checked) else 1)


@app.command(cls=StudentCommand)
def report(
    out: Annotated[Path | None, typer.Option(help="Where the PDF goes.  [default: dist]")] = None,
    games: Games = None,
    use: Use = None,
    overleaf: Annotated[bool, typer.Option("--overleaf", help="Prepare it for Overleaf instead.")] = False,
    engine: Typesetter = None,
) -> None:
    """Build the PDF to hand in. It comes with a message to post."""
    from grader.cli.report import make_report

    make_report(out, games, use, overleaf, engine)


def release(
    out: Annotated[Path, typer.Option(help="Where the kit and the handout go.")] = Path("dist"),
    engine: Typesetter = None,
) -> None:
    """Build the kit that students download."""
    from grader.cli.release import release_kit

    release_kit(out, engine)


if find_spec("grader.cli.release"):  # the kit does not have it
    app.command()(release)
