"""How a submission came from Discord, with each version that was posted, and what was sent back."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class HandIn:
    """One version of what an account posted on Discord."""

    time: str  # in the course's time zone
    days_late: float | None  # None if it depends on a time zone, and the course has none
    files: tuple[str, ...]
    moment: datetime | None = None  # of the post. None only in older results


@dataclass(frozen=True)
class Posted:
    """How a download came from Discord."""

    download: str
    account: int
    versions: tuple[HandIn, ...]  # the oldest first
    counting: int  # the number of the one that was graded, from 1
    is_repeat: bool = False  # a teammate handed in the same work

    @property
    def graded(self) -> HandIn:
        """The version that was graded."""
        return self.versions[self.counting - 1]

    def choice(self, number: int) -> str:
        """The value of the override that lets the version of this number count."""
        return f"{number} of {len(self.versions)}"


@dataclass(frozen=True)
class Delivery:
    """A message with a grade that was sent, or that was about to be when its run ended."""

    account: int
    channel: int
    reference: str  # in the message's text, by which it can be found again
    total: str
    figures: tuple[float | None, ...]  # a change in any of these is a correction
    words: str  # a hash of the feedback
    is_confirmed: bool = False  # it is known to have arrived


@dataclass(frozen=True)
class Regrade:
    """A student's reply to their grade, and what became of it."""

    account: int
    channel: int  # in which the talk goes on
    message: int
    time: datetime
    text: str
    files: tuple[str, ...]  # only their names
    answer: str | None = None  # empty if it needs none
    reference: str = ""  # in the message with the answer, once that has been sent
