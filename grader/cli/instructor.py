"""The instructor's commands: their options and help."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()

Jobs = Annotated[
    int | None, typer.Option(min=1, max=512, help="Agents to play at a time.  [default: one a core]")
]
NoSandbox = Annotated[bool, typer.Option("--no-sandbox", help="Let students' code run with all your rights.")]


@app.command()
def grade(
    submissions: Annotated[
        Path | None,
        typer.Argument(
            help="A folder of submissions, a zip of the class, or a list of links.  [default: submissions]"
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Where the results go.  [default: results]")] = None,
    games: Annotated[
        int | None,
        typer.Option(
            min=1, max=10_000, help="Fix the mean number of games a cell. Too few give a rough look."
        ),
    ] = None,
    jobs: Jobs = None,
    only: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Play one submission afresh. The others come from the cache."),
    ] = None,
    fetch: Annotated[bool, typer.Option("--fetch", help="Fetch repository links again.")] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Play on the Dask cluster of this scheduler.")
    ] = None,
    no_sandbox: NoSandbox = False,
    new_secret: Annotated[
        bool, typer.Option("--new-secret", help="If the secret is lost, start again on new hidden games.")
    ] = False,
    container: Annotated[
        bool, typer.Option("--container", help="Play in Docker or Podman, as where there is no sandbox.")
    ] = False,
    keep_marks: Annotated[
        list[str] | None,
        typer.Option(metavar="QUESTION", help="Let the marks of a reworded question stand. May be repeated."),
    ] = None,
) -> None:
    """Grade a class on hidden games. With no submissions, grade a sample class."""
    from grader.cli.grade import grade_and_show
    from grader.engine.pipeline.request import Request

    options = submissions, out, games, jobs, only, fetch, scheduler, no_sandbox, new_secret, container
    grade_and_show(Request(*options, keep_marks=tuple(keep_marks or ())))


@app.command()
def mark(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="The port. 0 takes a free one.")
    ] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Listen here. 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    no_sandbox: NoSandbox = False,
) -> None:
    """Mark the answers and settle the class in a browser. With no submissions, try it on a sample class."""
    from grader.cli.mark import serve_and_show

    serve_and_show(host, port, not no_browser, no_sandbox)


@app.command()
def suggest(
    question: Annotated[
        str | None, typer.Argument(metavar="QUESTION", help="Ask about this one alone.  [default: all]")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Send the answers without asking.")] = False,
    no_sandbox: NoSandbox = False,
) -> None:
    """Have a language model suggest ticks. Name it in GRADER_MODEL_URL, GRADER_MODEL and GRADER_MODEL_KEY."""
    from grader.cli.suggest import suggest_and_show

    raise typer.Exit(0 if suggest_and_show(question, yes, no_sandbox) else 1)


@app.command()
def collect(
    channel: Annotated[
        str | None,
        typer.Argument(metavar="CHANNEL_ID", help="The channel's ID or its link.  [default: as before]"),
    ] = None,
) -> None:
    """Download the hand-ins from Discord. Those of a channel or a forum go into submissions/."""
    from grader.cli.collect import collect_and_show

    collect_and_show(channel)


@app.command()
def send(
    only: Annotated[str | None, typer.Option(metavar="ID", help="Send to this student alone.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask. Confirms no new account.")] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Also send feedback in which words changed, but no mark.")
    ] = False,
    pause: Annotated[float, typer.Option(min=0, max=600, help="Seconds between messages.")] = 1.0,
    no_sandbox: NoSandbox = False,
) -> None:
    """Send each student their grade and feedback. It goes in a private message on Discord."""
    from grader.cli.send import send_and_show

    send_and_show(only, yes, again, pause, no_sandbox)


@app.command()
def term(
    grades_again: Annotated[
        bool, typer.Option("--grade", help="First grade again each homework that has changed.")
    ] = False,
    no_sandbox: NoSandbox = False,
) -> None:
    """Add up a term's homeworks. Run it in the folder that holds their folders."""
    from grader.cli.term import show_term

    show_term(grades_again, no_sandbox)


@app.command()
def explain(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A submission, an ID or a student's name.")],
    game: Annotated[
        str | None, typer.Option(metavar="LEVEL/CELL/N", help="Replay this hidden game turn by turn.")
    ] = None,
    out: Annotated[Path, typer.Option(help="Where the results are.")] = Path("results"),
) -> None:
    """Show how one grade came about."""
    from grader.cli.explain import explain_grade

    explain_grade(name, game, out)


@app.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    old: Annotated[Path | None, typer.Option("--from", help="Last term's course folder.")] = None,
    assignment: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="bandits, markov, recommender, gridworld, coverage, gym for an agent that learns in a "
            "Gymnasium environment, or custom to write a game of your own.  [default: bandits]",
        ),
    ] = None,
    env: Annotated[
        str | None, typer.Option(metavar="ID", help="For gym: start from this registered environment.")
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="RETURN", help="For --env: what earns 10.  [default: its reward threshold]"),
    ] = None,
    example: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="For gym: lake, ten_arms, contextual, drifting or pricing.  [default: lake]"
        ),
    ] = None,
) -> None:
    """Make a course folder."""
    from grader.cli.new import make_course

    settings = make_course(folder, old, assignment, example, env, threshold).settings
    print(f"Made {folder}. Its rules are in assignment.toml. Next, in that folder: grader grade")
    if settings.own:
        print(f"The assignment is in {settings.assignment_name}/. After you edit it: grader check-assignment")
    if old:
        print("The old course's dates do not carry over. Set deadline and exam there.")


@app.command()
def questions(
    update: Annotated[
        bool, typer.Option("--update", help="After a change of rules or language, rewrite what is unedited.")
    ] = False,
    edition: Annotated[
        int | None, typer.Option(metavar="N", help="Take up that edition of the assignment's questions.")
    ] = None,
) -> None:
    """Write out the questions and rubrics for you to edit. If questions/ is there already, check it."""
    from grader.cli.questions import show_questions

    show_questions(update, edition)


@app.command()
def check_assignment(
    name: Annotated[
        str | None,
        typer.Argument(metavar="NAME", help="One that comes with the grader.  [default: this course's]"),
    ] = None,
) -> None:
    """Check that an assignment is sound. Its games repeat, its rungs are in order, and it leaks nothing."""
    from grader.cli.check_assignment import check_and_show

    raise typer.Exit(0 if check_and_show(name) else 1)


@app.command()
def calibrate(
    check: Annotated[bool, typer.Option("--check", help="Only compare; exit 1 if they differ.")] = False,
    jobs: Jobs = None,
) -> None:
    """For developers: measure a shipped ladder again. This rewrites its file inside the grader."""
    from grader.cli.calibrate import recalibrate

    raise typer.Exit(0 if recalibrate(check, jobs) else 1)
