"""What people enter on the marking pages. The marking database keeps each entry, and every earlier one."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

DAYS_LATE, ADJUSTMENT, COMMENT = EXTRAS = ("days_late", "adjustment", "comment")
EXAM, ABSENCE = "exam", "absence"
ABSENT, EXCUSED = "absent", "excused"


class Topic(StrEnum):
    """What an entry is about. That decides what its key's subject and name are, and its value's type."""

    MARK = auto()  # a submission, a question: an AnswerMark
    EXTRA = auto()  # a submission, one of EXTRAS: an Extra
    STUDENT = auto()  # an ID, EXAM or ABSENCE: a number, ABSENT or EXCUSED
    DECISION = auto()  # a download, a key of overrides.toml: as `Override.decisions` gives it
    LINK = auto()  # a download, the link that it holds: the ID to file the code under, or ""
    RUBRIC = auto()  # nothing, a question: a Rubric
    WORDING = auto()  # nothing, a question: the new wording that its marks hold for
    BAD_CELL = auto()  # whom a row of the marks sheet names, a cell that is no mark: True, to leave it out


class Key(NamedTuple):
    """The thing that an entry gives a value to."""

    topic: Topic
    subject: str
    name: str


@dataclass(frozen=True)
class AnswerMark:
    """What a marker made of one answer. It holds no number, so that it follows the rubric's points."""

    made_on: str  # the answer's hash
    source: str  # the hash of the submission's files; empty if the answer was blank
    student_id: str | None
    judged: tuple[str, ...]  # the rubric items that the marker saw
    earned: tuple[str, ...] | None  # those that they ticked; None if they have given no mark yet
    adjustment: float = 0.0  # in the rubric's points
    comments: tuple[str, ...] = ()
    later: bool = False  # "come back to this"


@dataclass(frozen=True)
class Extra:
    """A submission's days late, adjustment or comment."""

    value: float | str | None  # None if it was cleared
    source: str  # the hash of the submission's files
    student_id: str | None


@dataclass(frozen=True)
class Entry:
    """A value for a key. None takes back the earlier one."""

    key: Key
    value: Any
    overrules: str = ""  # `as_text` of what one of the instructor's files said, if the person saw that
    version: int = 0  # of a saved entry, its own number; of one to save, the latest that the person had seen
    marker: str = ""
    time: str = ""  # ISO 8601, in UTC

    def clashes(self, on_page: object, in_file: object) -> bool:
        """Whether a file gives another value than this entry's, which nobody has chosen against."""
        return in_file is not None and as_text(in_file) not in (as_text(on_page), self.overrules)


Entries = Mapping[Key, Entry]  # the latest for each key


def as_text(value: object) -> str:
    """A value as JSON that is the same whenever the value is. Empty for None."""
    return "" if value is None else json.dumps(to_jsonable_python(value), sort_keys=True)
