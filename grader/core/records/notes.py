"""Something to tell a student or the instructor, and what it does to the grade.

The words are in messages/notes.toml, or in messages/instructor/notes.toml if no student may read them.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum, auto


class Effect(Enum):
    """What a note does until it is settled. All but the first two need a look."""

    NONE = auto()  # it only informs
    ZERO = auto()  # the agent was not written, and scores 0
    LOOK = auto()  # every number stands
    NO_ZERO = auto()  # something was not read, so an agent that was not found has no score
    NO_TOTAL_UNTIL_REVIEWED = auto()
    NO_TOTAL_UNTIL_FIXED = auto()  # a review is not enough
    NO_SCORE = auto()  # for the agent that it is about, or else for all


class Kind(StrEnum):
    """Each value names a table of the messages, and is the word after `reviewed.` in overrides.toml."""

    effect: Effect

    def __new__(cls, value: str, effect: Effect = Effect.NONE) -> "Kind":
        """Each member is written as its value and its effect."""
        kind = str.__new__(cls, value)
        kind._value_, kind.effect = value, effect
        return kind

    # Opening a submission
    TOO_LARGE = "too_large", Effect.NO_SCORE
    TOO_MANY_FILES = "too_many_files", Effect.NO_SCORE
    TOO_DEEP = "too_deep", Effect.NO_SCORE
    TOO_NESTED = "too_nested", Effect.NO_SCORE
    TOO_COSTLY = "too_costly", Effect.NO_SCORE
    LINK = "link", Effect.NO_SCORE
    OUTSIDE = "outside", Effect.NO_SCORE
    SAME_NAME = "same_name", Effect.NO_SCORE
    UNREADABLE = "unreadable", Effect.NO_ZERO
    DAMAGED = "damaged", Effect.NO_ZERO
    OTHER_ARCHIVE = "other_archive", Effect.NO_ZERO
    TOO_MUCH_CODE = "too_much_code", Effect.NO_ZERO
    BUILT_COPY = "built_copy", Effect.NONE
    ONLY_BUILT = "only_built", Effect.NO_ZERO
    UNPAIRED = "unpaired", Effect.NO_ZERO
    JOINED = "joined", Effect.NONE
    CANVAS_LATE = "canvas_late", Effect.NONE

    # Posts on Discord
    WHICH_VERSION = "which_version", Effect.NO_TOTAL_UNTIL_FIXED
    ONLY_A_LINK = "only_a_link", Effect.NO_TOTAL_UNTIL_REVIEWED
    OTHER_ID = "other_id", Effect.NO_TOTAL_UNTIL_REVIEWED
    NO_TIMEZONE = "no_timezone", Effect.NO_TOTAL_UNTIL_FIXED

    # Links to code
    COMMIT = "commit", Effect.NONE
    LINKED = "linked", Effect.NO_ZERO
    SIGN_IN = "sign_in", Effect.NO_ZERO
    NO_LINK = "no_link", Effect.NO_SCORE
    NOT_FETCHED = "not_fetched", Effect.NO_SCORE

    # Finding an agent
    STUB = "stub", Effect.ZERO
    MISSING = "missing", Effect.ZERO
    RENAMED = "renamed", Effect.NONE
    CHOSEN = "chosen", Effect.NONE
    ADAPTED = "adapted", Effect.NONE
    SAME_GRADE = "same_grade", Effect.NONE
    NOT_IN_EFFECT = "not_in_effect", Effect.NO_SCORE
    NO_SUCH_READING = "no_such_reading", Effect.NO_SCORE
    NO_CODE = "no_code", Effect.NO_SCORE
    MAY_BE_THE_STUB = "todo", Effect.NO_SCORE
    UNIDENTIFIED = "unidentified", Effect.NO_SCORE
    OTHER_HOMEWORK = "other_homework", Effect.NO_SCORE
    AMBIGUOUS = "ambiguous", Effect.NO_SCORE
    UNMATCHED = "unmatched", Effect.NO_SCORE
    BAD_ADAPTER = "bad_adapter", Effect.NO_SCORE
    LIBRARY = "library", Effect.LOOK

    # Loading and playing it
    PACKAGE = "package", Effect.NO_SCORE
    CIRCUMSTANCE = "circumstance", Effect.NO_SCORE
    NO_FILE = "no_file", Effect.NO_SCORE
    VERSION = "version", Effect.NO_SCORE
    STAND_IN = "stand_in", Effect.NO_SCORE
    TOO_HEAVY = "too_heavy", Effect.NO_SCORE
    MAIN_BLOCK = "main_block", Effect.NO_SCORE
    HOPELESS = "hopeless", Effect.NO_TOTAL_UNTIL_REVIEWED
    BELOW_RECEIPT = "below_receipt", Effect.NO_TOTAL_UNTIL_REVIEWED
    OTHER_RULES = "other_rules", Effect.NO_TOTAL_UNTIL_REVIEWED
    HALF_LOADED = "half_loaded", Effect.NO_TOTAL_UNTIL_REVIEWED
    IMPRECISE = "imprecise", Effect.NO_TOTAL_UNTIL_REVIEWED
    TOO_GOOD = "too_good", Effect.NO_TOTAL_UNTIL_REVIEWED
    ERROR = "error", Effect.NONE
    STOPPED = "stopped", Effect.LOOK
    FORBIDDEN = "forbidden", Effect.LOOK
    OUTPUT = "output", Effect.NONE
    SLOW = "slow", Effect.NONE
    GRADER_FAULT = "grader_fault", Effect.NO_SCORE

    # Whose it is
    NO_ID = "no_id", Effect.LOOK
    WEAK_ID = "weak_id", Effect.NO_TOTAL_UNTIL_FIXED
    NOT_ENROLLED = "not_enrolled", Effect.LOOK
    CONFLICTING_IDS = "conflicting_ids", Effect.NO_TOTAL_UNTIL_FIXED
    TOO_MANY_IDS = "too_many_ids", Effect.NO_TOTAL_UNTIL_FIXED
    MISTYPED_MEMBER = "mistyped_member", Effect.NO_TOTAL_UNTIL_FIXED
    DUPLICATE = "duplicate", Effect.NO_TOTAL_UNTIL_FIXED
    TWO_TEAMS = "two_teams", Effect.NO_TOTAL_UNTIL_FIXED
    SUPERSEDED = "superseded", Effect.NONE
    SET_ASIDE = "set_aside", Effect.LOOK
    COPY = "copy", Effect.LOOK
    COMPARED = "compared", Effect.NONE

    # Marks and decisions
    NOT_TYPESET = "not_typeset", Effect.LOOK
    UNMARKED = "unmarked", Effect.NONE
    PARTLY_MARKED = "partly_marked", Effect.NONE
    BAD_MARKS = "bad_marks", Effect.NO_TOTAL_UNTIL_FIXED
    STALE_MARKS = "stale_marks", Effect.NO_TOTAL_UNTIL_FIXED
    STALE_OVERRIDE = "stale_override", Effect.NO_TOTAL_UNTIL_FIXED
    GIVEN_TWICE = "given_twice", Effect.NONE
    SENT = "sent", Effect.LOOK
    NO_EXAM = "no_exam", Effect.NO_TOTAL_UNTIL_FIXED
    DAYS_UNKNOWN = "days_unknown", Effect.LOOK
    NEAR_JUMP = "near_jump", Effect.LOOK
    REVIEWED = "reviewed", Effect.NONE

    @property
    def needs_a_look(self) -> bool:
        """Whether a person has to look at a note of this kind."""
        return self.effect not in (Effect.NONE, Effect.ZERO)


# What failed in grading and may work on its author's machine. A review accepts the score as it was played.
ONLY_HERE = (Kind.PACKAGE, Kind.NO_FILE, Kind.VERSION, Kind.STAND_IN, Kind.TOO_HEAVY, Kind.CIRCUMSTANCE)


@dataclass(frozen=True)
class Note:
    """One thing that the grader found. `values` fill in the fields of its message."""

    kind: Kind
    values: dict[str, str] = field(default_factory=dict)  # may hold students' text: escape when shown
    settled: bool = False  # the instructor has decided what it asked

    @property
    def needs_a_look(self) -> bool:
        """Whether a person still has to look at it."""
        return self.kind.needs_a_look and not self.settled

    @property
    def member(self) -> str | None:
        """The ID of the one member of a team whom it is about. None if it is about the whole submission."""
        return self.values.get("member")

    def only_for(self, member: str) -> "Note":
        """The same note, about one member of a team."""
        return replace(self, values=self.values | {"member": member})

    def as_settled(self) -> "Note":
        """The same note, once the instructor has decided what it asked."""
        return replace(self, settled=True) if self.needs_a_look else self

    def values_in(self, language: str) -> dict[str, str]:
        """The values, with those that are `translated` in that language."""
        return {name: self.values.get(f"{name}.{language}", value) for name, value in self.values.items()}


def translated(name: str, words: Callable[[str], str]) -> dict[str, str]:
    """A note's values for a field that is itself in words. `words` gives them in a language."""
    return {name: words("en"), f"{name}.es": words("es")}
