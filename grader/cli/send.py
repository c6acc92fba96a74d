"""`grader send`: grades again, lists what would go to whom, and sends it after a yes."""

import sys
import time
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import typer

from grader.cli.grade import grade_with_progress
from grader.connectors.discord.access import Access, take_access
from grader.connectors.discord.recipients import Feedback, Recipients
from grader.core.errors import UsageError
from grader.core.text import as_id, printable
from grader.course.folder import Course
from grader.course.lock import locked
from grader.engine.reporting import terminal
from grader.engine.scoring.lateness import Clock
from grader.marking.regrading import first_request
from grader.presentation import presentation_of

if TYPE_CHECKING:
    from grader.connectors.discord.sending import Letter, Outbox

WAITING = "Another `grader send` is running in this course. Waiting for it to end."
KINDS = {"grade": "", "correction": " (a correction; before: {before})", "reworded": " (new wording)"}


def send_and_show(only: str | None, yes: bool, again: bool, pause: float, no_sandbox: bool) -> None:
    """Sends the feedback of the course in the current directory."""
    course, access = Course.here(), take_access()
    # These need the extra, which `take_access` has checked for.
    from grader.connectors.discord.client import connected
    from grader.connectors.discord.sending import Outbox

    with locked(course, partial(print, WAITING, flush=True), "sending"):
        recipients, outbox = _graded(no_sandbox, only), Outbox(course.folder)
        with connected(access) as discord:
            outbox.settle(discord)
        letters = _listed(course, recipients, outbox, again)
        if not letters:
            print("There is nothing to send.")
            return
        if not yes:
            if not sys.stdin.isatty():
                raise UsageError("Nothing was sent. To send this without being asked, add --yes.")
            if not typer.confirm(f"Send these {len(letters)}?"):
                print("Nothing was sent.")
                return
            now = set(_graded(no_sandbox, only).ready)
            if any(letter.feedback not in now for letter in letters):
                raise UsageError("Nothing was sent: grades have changed since that list. Run this again.")
        _send(course, access, outbox, letters, pause)


def _graded(no_sandbox: bool, only: str | None) -> Recipients:
    """Grading again is what proves that the feedback holds every mark and file as they now stand."""
    course = Course.here()
    recipients = Recipients(course, grade_with_progress(course, first_request(course, no_sandbox)).results)
    if only is not None:
        student_id = as_id(only, course.settings.course.id_digits) or only
        recipients.ready = [each for each in recipients.ready if each.student_id == student_id]
        recipients.withheld = [each for each in recipients.withheld if each.student_id == student_id]
        if not recipients.ready and not recipients.withheld:
            raise UsageError(f"Nothing was sent: no student has the ID {printable(only)}.")
    return recipients


def _listed(course: Course, recipients: Recipients, outbox: "Outbox", again: bool) -> list["Letter"]:
    """Prints who gets what, and gives the letters."""
    due = [letter for feedback in recipients.ready if (letter := outbox.letter(feedback))]
    letters = [letter for letter in due if again or letter.kind != "reworded"]
    withheld = [f"{each.who}: {each.why}" for each in recipients.withheld]
    terminal.show_list(f"Not sent ({len(withheld)})", withheld)
    lines = (f"{_to(x.feedback)}: {x.feedback.total}{KINDS[x.kind].format(before=x.before)}" for x in letters)
    terminal.show_list(f"To send, each with its file from results/feedback/ ({len(letters)})", lines)
    if has_it := len(recipients.ready) - len(letters):
        print(f"Already have their grade: {has_it}.")
    if reworded := len(due) - len(letters):
        print(f"For {reworded} of them the feedback's words have changed. To send those too, add --again.")
    if letters and (collected_at := recipients.posts.collected_at):
        print(f"Posts after {Clock(course.settings).shown(collected_at)} have not been collected.")
    return letters


def _send(
    course: Course, access: Access, outbox: "Outbox", letters: Sequence["Letter"], pause: float
) -> None:
    from grader.connectors.discord.client import connected

    title, sent, closed = presentation_of(course.settings).title()[:200], 0, []
    try:
        with connected(access) as discord, terminal.progress_bar() as progress:
            for done, letter in enumerate(letters, start=1):
                if outbox.send(discord, letter, title, course.settings.language):
                    sent += 1
                else:
                    closed.append(_to(letter.feedback))
                progress("Sending", done, len(letters))
                time.sleep(pause if done < len(letters) else 0)  # Discord bars bots that open many at once
    finally:
        print(f"Sent: {sent} of {len(letters)}.")
        heading = "Cannot be messaged. Ask them to allow direct messages from the server, and run this again"
        terminal.show_list(heading, closed)


def _to(feedback: Feedback) -> str:
    return f"{feedback.who} -> @{feedback.username}"
