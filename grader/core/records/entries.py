"""An entry is one thing that a person did or decided, or that a run showed. The record only adds them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

DAYS_LATE, DEADLINE, ADJUSTMENT, COMMENT, EXAM = "days_late", "deadline", "adjustment", "comment", "exam"
EXTRAS = (DAYS_LATE, DEADLINE, ADJUSTMENT, COMMENT, EXAM)
ABSENCE, ABSENT, EXCUSED = "absence", "absent", "excused"


class Topic(StrEnum):
    """What an entry is about. That decides what its key's name is, and its value's type."""

    MARK = auto()  # a question: an AnswerMark
    NUMBER = auto()  # a question, or its column of comments: what the marks sheet has there
    EXTRA = auto()  # one of EXTRAS, or ABSENCE: one student's value
    DECISION = auto()  # a key of overrides.toml: as `Override.decisions` gives it
    COPY = auto()  # the `line` of a Pair: what was decided. Or of a SharedText: whether it was given out
    SAID = auto()  # a look on the pages, with an offer's name for the work: the decision in words
    LINK = auto()  # a link in a submission: the ID to file its code under, or ""
    EDITION = auto()  # nothing: the number of the edition of the assignment's questions
    RUBRIC = auto()  # a question: a Rubric
    WORDING = auto()  # a question: a wording that a run showed, whose hash stands for the work
    KEPT = auto()  # a question: the hashes of other wordings whose marks hold for that one
    BAD_CELL = auto()  # a cell of the marks sheet that is no mark: True, to leave it out
    SHOWN = auto()  # a serial number: the Work, as a run showed it
    READ = auto()  # nothing: the values in the row or the table that is its source, as last read
    FILE = auto()  # "marks" or "overrides": the name and the content of that file, as last read
    CHANNELS = auto()  # nothing: those of Discord that were collected, and whether that finished
    POSTS = auto()  # nothing: the posts and versions of the account whose number stands for the student
    USERNAME = auto()  # a username in discord.toml: the number of the account that it stands for
    ACCOUNT = auto()  # nothing: the number of the account that the instructor confirmed as the student's
    SENT = auto()  # a message's reference: a Delivery
    REGRADE = auto()  # a hash of a student's message: a Regrade
    SUGGESTION = auto()  # a question: a Suggestion. Its work is hashes of the answer, wording and rubric


class Key(NamedTuple):
    """The thing that an entry gives a value to. The pages and each cell of a file have keys of their own."""

    topic: Topic
    name: str
    student: str = ""  # the ID, or a team's IDs
    work: str = ""  # a `Work.key`
    source: str = ""  # the file and the place in it; empty for the marking pages


@dataclass(frozen=True)
class Basis:
    """What a person had before them when they gave a value."""

    part: str  # a hash of the answer, the code or the whole
    files: str = ""  # a hash of what that was drawn from. While it stays, a new `part` is the grader's doing
    others: tuple[str, ...] = ()  # what else they took into account. Any may go, but none may come
    wordings: tuple[str, ...] = field(default=(), compare=False)  # of a mark: each that they may have read
    since: int = field(default=0, compare=False)  # the version that first gave it, if its row has changed

    def covers(self, now: "Basis") -> bool:
        """Whether a value that was given on this basis holds for `now` too."""
        is_same = self.part == now.part or (self.files != "" and self.files == now.files)
        return is_same and set(now.others) <= set(self.others)


UNKNOWN = Basis("unknown")  # it covers nothing, so the person is asked


@dataclass(frozen=True)
class AnswerMark:
    """What a marker made of one answer. It counts by its ticks, so that it follows the rubric's points."""

    judged: tuple[str, ...]  # the rubric items that the marker saw
    earned: tuple[str, ...] | None  # those that they ticked; None if they have given no mark yet
    adjustment: float = 0.0  # in the rubric's points
    comments: tuple[str, ...] = ()
    later: bool = False  # "come back to this"
    draft: bool = False  # the marker has not moved on yet, and may have more to tick
    by: str = ""  # who gave it; others may save it again. Empty in marks of earlier formats
    worth: float | None = None  # what it came to then, for the history alone
    advised: tuple[str, ...] = ()  # the items for which the marker was shown a suggestion
    suggested: tuple[str, ...] = ()  # those of them that came ticked


@dataclass(frozen=True)
class Suggestion:
    """What a language model made of one answer. No grade follows from it."""

    model: str
    quotations: dict[str, str]  # by item: what earns it, or "" if nothing does. Others are left to the marker


@dataclass(frozen=True)
class Entry:
    """A value for a key. None with a basis says that there is none; without, it withdraws the key's last."""

    key: Key
    value: Any
    made_on: Basis | None = None
    version: int = 0  # of a saved entry, its own number; of one to save, the latest that the person had seen
    marker: str = ""  # the name of a person or of a file; empty if a run made it
    time: str = ""  # ISO 8601, in UTC

    @property
    def given_at(self) -> int:
        """Its place in the order in which the values were given."""
        return self.made_on.since if self.made_on and self.made_on.since else self.version


Entries = Mapping[Key, Entry]  # the latest for each key


def last_version(entries: Entries) -> int:
    """The number of the latest entry, or 0."""
    return max((entry.version for entry in entries.values()), default=0)


def added(entries: Entries, new: Iterable[Entry]) -> Entries:
    """The entries as they will be once the new ones are saved."""
    numbered = enumerate(new, start=last_version(entries) + 1)
    return {**entries, **{entry.key: replace(entry, version=version) for version, entry in numbered}}


def as_text(value: object) -> str:
    """A value as JSON that is the same whenever the value is. Empty for None."""
    return "" if value is None else json.dumps(to_jsonable_python(value), sort_keys=True)


def quoted(value: object) -> str:
    """An entered value in a few words. Of an adapter, only that it is one."""
    if isinstance(value, dict):
        return ", ".join(key if key == "adapter" else str(part) for key, part in value.items())
    if isinstance(value, tuple | list):
        return ", ".join(map(quoted, value))
    return f"{value:g}" if isinstance(value, float) else str(value)[:200]
