"""`grader send`: grades again, lists what would go to whom, and sends it after a yes."""

import sys
import time
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import typer

from grader.cli.grade import WAITING as GRADING
from grader.cli.grade import grade_with_progress
from grader.connectors.discord.access import Access, take_access
from grader.connectors.discord.recipients import Feedback, Recipients
from grader.core.errors import UsageError
from grader.core.records.entries import Topic
from grader.core.text import as_id, printable
from grader.course.discord_settings import DISCORD_FILE
from grader.course.folder import Course
from grader.course.lock import locked
from grader.course.old_posts import migrate_posts
from grader.course.posts import record, recorded
from grader.course.term import term_of
from grader.engine.reporting import terminal
from grader.engine.scoring.lateness import Clock
from grader.marking.regrading import first_request
from grader.presentation import presentation_of

if TYPE_CHECKING:
    from grader.connectors.discord.regrades import Answer
    from grader.connectors.discord.sending import Letter

WAITING = "Another `grader send` is running in this course. Waiting for it to end."
DIFFERS = (
    "Not sent, since Discord shows that they were sent another total, which marking.sqlite lacks. "
    "If that is an older copy, it may lack marks too. Check them, and then add --again"
)
KINDS = {"grade": "", "correction": " (a correction; before: {before})", "reworded": " (new wording)"}


def send_and_show(only: str | None, yes: bool, again: bool, pause: float, no_sandbox: bool) -> None:
    """Sends the feedback of the course in the current directory."""
    course, access = Course.here(), take_access()
    # These need the extra, which `take_access` has checked for.
    from grader.connectors.discord.client import connected
    from grader.connectors.discord.sending import settle

    with locked(course, partial(print, WAITING, flush=True), "sending"):
        with locked(course, partial(print, GRADING, flush=True)):
            migrate_posts(course)
        with connected(access) as discord:
            settle(course, discord)  # before the grading, which goes by what was sent
        recipients, asks = _graded(no_sandbox, only), not yes and sys.stdin.isatty()
        letters, new = _listed(course, recipients, again, asks)
        answers = _listed_answers(course, recipients, only)
        if not letters and not answers:
            print("There is nothing to send.")
            return
        if asks:
            question = f"Send these {len(letters) + len(answers)}?"
            if not typer.confirm(f"Is each new account that student's own? {question}" if new else question):
                print(f"Nothing was sent. To correct an account, name it under [students] in {DISCORD_FILE}.")
                return
            record(course, {(Topic.ACCOUNT, each.student_id, ""): each.account for each in new})
            now = set(_graded(no_sandbox, only).ready)
            if any(letter.feedback not in now for letter in letters):
                raise UsageError("Nothing was sent: grades have changed since that list. Run this again.")
        elif not yes:
            raise UsageError("Nothing was sent. To send this without being asked, add --yes.")
        if letters:
            _send(course, access, recipients, letters, again, pause)
        if answers:
            _send_answers(course, access, recipients, answers, pause)


def _graded(no_sandbox: bool, only: str | None) -> Recipients:
    """Grading again is what proves that the feedback holds every mark and file as they now stand."""
    course = Course.here()
    results = grade_with_progress(course, first_request(course, no_sandbox)).results
    recipients = Recipients(course, results, only and (as_id(only, course.settings.course.id_digits) or only))
    if only is not None and not recipients.ready and not recipients.withheld:
        raise UsageError(f"Nothing was sent: no student has the ID {printable(only)}.")
    return recipients


def _listed(
    course: Course, recipients: Recipients, again: bool, asks: bool
) -> tuple[list["Letter"], list[Feedback]]:
    """Prints who gets what. Gives the letters, and the feedback whose account nobody has confirmed."""
    from grader.connectors.discord.sending import last_sent, letter_after

    last = last_sent(course)
    confirmed = {*last, *recipients.listed.items()}
    confirmed |= {(student_id, number) for (student_id, _), number in recorded(course, Topic.ACCOUNT).items()}
    new = [each for each in recipients.ready if (each.student_id, each.account) not in confirmed]
    ready = [each for each in recipients.ready if asks or each not in new]
    due = [x for each in ready if (x := letter_after(last.get((each.student_id, each.account)), each))]
    letters = [letter for letter in due if again or letter.kind != "reworded"]

    terminal.show_list(f"Not sent ({len(recipients.withheld)})", recipients.withheld)
    if new and not asks:
        _show_unconfirmed(new, has_table=bool(recipients.listed))
    lines = (_line(letter, letter.feedback in new) for letter in letters)
    terminal.show_list(f"To send, each with its file from results/feedback/ ({len(letters)})", lines)
    if has_it := len(ready) - len(letters):
        print(f"Already have their grade: {has_it}.")
    if reworded := len(due) - len(letters):
        print(f"For {reworded} of them the feedback's words have changed. To send those too, add --again.")
    if letters:
        latest = max(post.time for a in recipients.posts.accounts.values() for post in a.posts.values())
        print(f"The latest post that was collected is of {Clock(course.settings).shown(latest)}.")
    return letters, new


def _listed_answers(course: Course, recipients: Recipients, only: str | None) -> list["Answer"]:
    """Prints the answers that go out. One may speak of the grade, so it waits for as long as that does."""
    from grader.connectors.discord.regrades import answers_due

    ready, due = {each.student_id: each for each in recipients.ready}, answers_due(course)
    answers = [each for each in due if each.student_id in ready]
    held = [each.student_id for each in due if each.student_id not in ready and only is None]
    terminal.show_list(f"Answers that wait for their student's grade ({len(held)})", held)
    lines = (f"{ready[each.student_id].who}: {printable(each.text)}" for each in answers)
    terminal.show_list(f"Answers to send, to those who asked for a regrade ({len(answers)})", lines)
    return answers


def _line(letter: "Letter", is_new: bool) -> str:
    remark = " (new account)" if is_new else KINDS[letter.kind].format(before=letter.before)
    return f"{_to(letter.feedback)}: {letter.feedback.total}{remark}"


def _show_unconfirmed(new: Sequence[Feedback], has_table: bool) -> None:
    heading = (
        f"Not sent until you confirm their accounts ({len(new)}). Anyone can post a classmate's ID, so read "
        f"each line. Then paste them {'under [students] in' if has_table else 'at the end of'} {DISCORD_FILE}"
    )
    lines = [f"{each.student_id} = {each.account}  # {_to(each)}" for each in new]
    terminal.show_list(heading, lines if has_table else ["[students]", *lines])


def _send(
    course: Course,
    access: Access,
    recipients: Recipients,
    letters: Sequence["Letter"],
    again: bool,
    pause: float,
) -> None:
    from grader.connectors.discord.client import connected
    from grader.connectors.discord.sending import own_thread, send

    title = _title(course)
    ended: dict[str, list[str]] = {"sent": [], "found": [], "closed": [], "differs": []}
    try:
        with connected(access) as discord, terminal.progress_bar() as progress:
            staff, threads = discord.owners() | recipients.staff, {}
            for done, letter in enumerate(letters, start=1):
                account = letter.feedback.account
                threads[letter] = own_thread(discord, account, recipients.places_of(account), staff)
                progress("Looking for threads", done, len(letters))
            # Threads come first, since Discord may bar the bot at any private message.
            for done, letter in enumerate(sorted(letters, key=lambda each: not threads[each]), start=1):
                ended[send(course, discord, letter, threads[letter], title, again)].append(
                    _to(letter.feedback)
                )
                progress("Sending", done, len(letters))
                time.sleep(pause if done < len(letters) else 0)  # Discord bars bots that open many at once
    finally:
        print(f"Sent: {len(ended['sent'])} of {len(letters)}.")
        terminal.show_list("Not sent again, since Discord shows that they have it", ended["found"])
        heading = "Cannot be messaged. Ask them to allow direct messages from the server, and run this again"
        terminal.show_list(heading, ended["closed"])
        terminal.show_list(DIFFERS, ended["differs"])


def _send_answers(
    course: Course, access: Access, recipients: Recipients, answers: Sequence["Answer"], pause: float
) -> None:
    from grader.connectors.discord.client import CANNOT_BE_MESSAGED, NOT_ALLOWED, DiscordError, connected
    from grader.connectors.discord.regrades import send_answer
    from grader.connectors.discord.sending import last_sent

    title, last = _title(course), last_sent(course)
    told = {(who, each.total) for (who, _), each in last.items()}
    has_grade = {each.student_id for each in recipients.ready if (each.student_id, each.total) in told}
    sent, refused = 0, []
    with connected(access) as discord:
        staff = discord.owners() | recipients.staff
        for answer in (each for each in answers if each.student_id in has_grade):
            try:
                send_answer(course, discord, answer, title, staff)
                sent += 1
            except DiscordError as error:
                if error.code not in (*CANNOT_BE_MESSAGED, *NOT_ALLOWED):
                    raise
                refused.append(f"{answer.student_id}: {error}")
            time.sleep(pause)
    print(f"Answers sent: {sent} of {len(answers)}.")
    terminal.show_list("Refused by Discord", refused)


def _title(course: Course) -> str:
    """It tells this homework's messages from others', and two of a term may have one title."""
    title = presentation_of(course.settings).title()[:200]
    return f"{title} ({course.name[:50]})" if term_of(course.folder) else title


def _to(feedback: Feedback) -> str:
    return f"{feedback.who} -> @{feedback.username}"
