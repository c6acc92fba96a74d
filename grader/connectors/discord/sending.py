"""Sends feedback, and keeps the record by which no message is repeated or skipped."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from grader.connectors.discord.client import CANNOT_BE_MESSAGED, Discord, DiscordError
from grader.connectors.discord.recipients import Feedback
from grader.course.posts import FOLDER, FORMAT, load_record, save_record
from grader.engine.made_on.ledger import digest
from grader.messages import say

SENT_FILE = FOLDER / "sent.json"


@dataclass
class Delivery:
    """A message that was sent, or that was about to be when its run ended."""

    student_id: str
    account: int
    channel: int
    reference: str  # in the message's text, by which it can be found again
    total: str
    figures: tuple[float | None, ...]
    words: str  # a hash of the feedback
    time: datetime
    is_confirmed: bool = False


@dataclass
class Sent:
    """Every delivery, the oldest first."""

    deliveries: list[Delivery] = field(default_factory=list)
    format: int = FORMAT


@dataclass(frozen=True)
class Letter:
    """Feedback that its student has not had."""

    feedback: Feedback
    kind: str  # "grade", "correction" or "reworded": a message of messages/discord.toml
    before: str  # the total that was sent last
    reference: str


class Outbox:
    """The record of what a course has sent. Only one may be in use at a time."""

    def __init__(self, course_folder: Path) -> None:
        self._path = course_folder / SENT_FILE
        self._sent = load_record(self._path, Sent)

    def settle(self, discord: Discord) -> None:
        """Looks in Discord for each message that an earlier run began and did not see through."""
        for delivery in [delivery for delivery in self._sent.deliveries if not delivery.is_confirmed]:
            self._end(delivery, discord.has_sent(delivery.channel, delivery.reference))

    def letter(self, feedback: Feedback) -> Letter | None:
        """What would bring the student up to date. None if the last message had this very feedback."""
        whose = feedback.student_id, feedback.account
        earlier = [d for d in self._sent.deliveries if (d.student_id, d.account) == whose]
        words = digest(feedback.text)
        reference = digest(whose, len(earlier), words)[:12]
        if not earlier:
            return Letter(feedback, "grade", "", reference)
        if earlier[-1].words == words:
            return None
        kind = "reworded" if earlier[-1].figures == feedback.figures else "correction"
        return Letter(feedback, kind, earlier[-1].total, reference)

    def send(self, discord: Discord, letter: Letter, title: str, language: str) -> bool:
        """Sends it, and says whether the student could be messaged. Any other refusal is a DiscordError."""
        feedback, reference, delivery = letter.feedback, letter.reference, None
        # A correction may leave the total as it was, as an exam mark often does.
        kind = "reworded" if letter.before == feedback.total else letter.kind
        opening = say(f"discord.{kind}", language, title=title, total=feedback.total, before=letter.before)
        text = f"{opening}\n{say('discord.closing', language, reference=reference)}"
        try:
            channel = discord.private_channel(feedback.account)
            delivery = Delivery(
                feedback.student_id,
                feedback.account,
                channel,
                reference,
                feedback.total,
                feedback.figures,
                digest(feedback.text),
                datetime.now(UTC),
            )
            self._sent.deliveries.append(delivery)
            save_record(self._path, self._sent)
            discord.send(channel, text, f"{feedback.student_id}.txt", feedback.text.encode(), reference)
        except DiscordError as error:
            if error.code not in CANNOT_BE_MESSAGED:
                raise  # it may have arrived all the same, which `settle` will find out
            if delivery:
                self._end(delivery, has_arrived=False)
            return False
        self._end(delivery, has_arrived=True)
        return True

    def _end(self, delivery: Delivery, has_arrived: bool) -> None:
        if has_arrived:
            delivery.is_confirmed = True
        else:
            self._sent.deliveries.remove(delivery)
        save_record(self._path, self._sent)
