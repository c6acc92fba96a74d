"""The `grader` command. Each command imports what it needs when it runs, so that all start quickly."""

import atexit
import gc
import io
import os
import sys
import traceback

import typer

from grader.cli import instructor, rl, student
from grader.cli.spanish import Commands
from grader.core.errors import GraderError, UsageError
from grader.core.files import FOR_CHECK, PACKAGE
from grader.core.processes import keep_freed_memory

app = typer.Typer(
    help="A homework kit and autograder for decision-making agents. Run it in a course folder.",
    cls=Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they print local variables, and one could be the secret
    rich_markup_mode=None,
)
app.add_typer(instructor.app)
app.add_typer(student.app)
app.add_typer(rl.app, name="rl")


def main() -> None:
    """Run the command line. A usage error exits with status 2, and a fault of the grader's with 3."""
    # Work is spread over processes, and idle BLAS threads would only compete with them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    keep_freed_memory()
    gc.set_threshold(50_000)  # or a tenth of the time would go to searching new modules for garbage
    atexit.register(gc.freeze)  # or Python would spend a tenth of a second on garbage as it exits
    if sys.argv[1:2] not in (["collect"], ["send"]):  # those take it out themselves
        os.environ.pop("DISCORD_TOKEN", None)  # so that no child process gets it
    if sys.argv[1:2] not in (["mark"], ["suggest"]):
        os.environ.pop("GRADER_MODEL_KEY", None)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="grader")
    except UsageError as error:
        _fail(2, str(error))
    except GraderError as error:
        _fail(3, f"The grader failed: {error}")
    except OSError as error:
        if not error.filename:
            _fail(3, f"The grader failed: {error}")
        _fail(2, f"{error.filename2 or error.filename}: {error.strerror}.")
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and (PACKAGE.parent / FOR_CHECK).exists():
            _fail_without(str(error.name))
        _fail_with(traceback.format_exc())


def _fail_without(library: str) -> None:
    """`make` installs a kit's libraries as they are needed, but a command can be run without it."""
    from grader.course.folder import language_around
    from grader.messages import say

    _fail(2, say("kit.not_installed", language_around(PACKAGE.parent), library=library))


def _fail_with(trace: str) -> None:
    from grader.core.own_assignment import as_in_course

    if as_in_course(trace) != trace:
        _fail(2, f"{trace}\nThis happened in the course's own assignment.")
    _fail(3, f"{trace}\nThis is a fault in the grader itself.")


def _fail(status: int, message: str) -> None:
    from grader.core.own_assignment import as_in_course

    print(as_in_course(message), file=sys.stderr)
    sys.exit(status)
