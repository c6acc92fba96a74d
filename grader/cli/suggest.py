"""`grader suggest`: says what would go to the model, and asks it after a yes."""

import sys

import typer

from grader.cli.grade import grade_with_progress
from grader.core.errors import UsageError
from grader.core.text import printable, suggest
from grader.course.folder import Course
from grader.engine.reporting import terminal
from grader.marking.live_class import LiveClass
from grader.marking.regrading import first_request
from grader.marking.suggestions.asking import Asking, requests_due
from grader.marking.suggestions.model import Model


def suggest_and_show(question: str | None, yes: bool, no_sandbox: bool) -> bool:
    """Asks about the class of the course in the current directory. Gives whether no request failed."""
    model, course = Model.take(), Course.here()
    model.require("en")
    if question and question not in course.questions:
        raise UsageError(f"There is no question {printable(question)}. {suggest(question, course.questions)}")
    live = LiveClass(course, grade_with_progress(course, first_request(course, no_sandbox)))
    now = live.now()
    asking = Asking(model, requests_due(now, [question] if question else now.questions, model), "en")
    print(asking.terms, flush=True)
    if not asking.requests:
        return True
    if not yes and not (sys.stdin.isatty() and typer.confirm("Send them?")):
        raise UsageError("Nothing was sent. To send this without being asked, add --yes.")
    try:
        with terminal.progress_bar() as progress:
            asking.run(live.database, progress)
    finally:
        print("\n".join(asking.report()))
    return asking.saved == len(asking.requests)
