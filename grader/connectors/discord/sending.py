"""Sends feedback, and keeps the record by which no message is repeated or skipped."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from grader.connectors.discord.client import CANNOT_BE_MESSAGED, NOT_ALLOWED, Discord, DiscordError
from grader.connectors.discord.recipients import Feedback
from grader.core.records.entries import Topic
from grader.core.records.posts import Delivery
from grader.core.text import digest
from grader.course.folder import Course
from grader.course.posts import record, recorded
from grader.messages import say


@dataclass(frozen=True)
class Letter:
    """Feedback that its student has not had."""

    feedback: Feedback
    kind: str  # "grade", "correction" or "reworded": a message of messages/discord.toml
    before: str = ""  # the total that was sent last
    follows: str = ""  # the reference of that message


def settle(course: Course, discord: Discord) -> None:
    """Looks in Discord for each message that an earlier run began and did not see through."""
    for (student_id, reference), delivery in recorded(course, Topic.SENT).items():
        if not delivery.is_confirmed:
            has_arrived = any(reference in text for text in discord.sent_in(delivery.channel))
            settled = replace(delivery, is_confirmed=True) if has_arrived else None
            record(course, {(Topic.SENT, student_id, reference): settled})


def last_sent(course: Course) -> dict[tuple[str, int], Delivery]:
    """The latest message for each student and account."""
    return {
        (student_id, each.account): each for (student_id, _), each in recorded(course, Topic.SENT).items()
    }


def letter_after(last: Delivery | None, feedback: Feedback) -> Letter | None:
    """What would bring the student up to date. None if the last message had this very feedback."""
    if not last:
        return Letter(feedback, "grade")
    kind = "reworded" if last.figures == feedback.figures else "correction"
    return None if last.words == digest(feedback.text) else Letter(feedback, kind, last.total, last.reference)


def own_thread(discord: Discord, account: int, places: Iterable[int], staff: set[int]) -> int | None:
    """The first of the places that is a private thread with that account in it, and else only `staff`."""
    return next((place for place in places if discord.members(place) - staff == {account}), None)


def send(
    course: Course, discord: Discord, letter: Letter, thread: int | None, title: str, again: bool
) -> Literal["sent", "found", "closed", "differs"]:
    """Sends it to the thread or else privately, unless they have it or their messages are closed.

    Only `again` replaces another total that the record knows nothing of, since nobody has seen both.
    Any other refusal is a DiscordError.
    """
    feedback, language, key = letter.feedback, course.settings.language, None
    whose, words = (feedback.student_id, feedback.account), digest(feedback.text)
    # A correction may leave the total as it was, as an exam mark often does.
    kind = "reworded" if letter.before == feedback.total else letter.kind
    opening = say(f"discord.{kind}", language, title=title, total=feedback.total, before=letter.before)
    try:
        channel = thread or discord.private_channel(feedback.account)
        # The record may be an older copy, so the conversation has the last word. Other homeworks share it.
        texts = discord.sent_in(channel)
        signs = [sign for sign in (f"**{title}**", letter.follows) if sign]
        latest = next((text for text in texts if any(sign in text for sign in signs)), "")
        known = [sign for sign in (f"**{feedback.total}**", letter.follows) if sign]
        if latest and not again and not any(sign in latest for sign in known):
            return "differs"
        references = [digest(whose, number, words)[:12] for number in range(len(texts) + 1)]
        reference = next((each for each in references if each in latest), references[-1])
        key = Topic.SENT, feedback.student_id, reference
        delivery = Delivery(feedback.account, channel, reference, feedback.total, feedback.figures, words)
        record(course, {key: delivery})
        if reference not in latest:
            closing = say("discord.closing", language, reference=reference)
            text = "\n".join([opening, *feedback.caveats, closing])
            discord.send(channel, text, reference, {f"{feedback.student_id}.txt": feedback.text})
    except DiscordError as error:
        if error.code not in (NOT_ALLOWED if thread else CANNOT_BE_MESSAGED):
            raise  # it may have arrived all the same, which `settle` will find out
        record(course, {key: None} if key else {})
        return send(course, discord, letter, None, title, again) if thread else "closed"
    record(course, {key: replace(delivery, is_confirmed=True)})
    return "found" if reference in latest else "sent"
