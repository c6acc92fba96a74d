"""The evidence that two submissions share code or written answers, and what was decided about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from grader.core.records.program import Excerpt, SourceLine

COMPARED, GIVEN_OUT = "compared", "given_out"  # in overrides.toml, before the key of a pair and of a text


@dataclass(frozen=True)
class Side:
    """One of the two agents in a `Match`."""

    submission: str
    function: str
    place: str  # empty if all its agents were compared together
    lines: tuple[SourceLine, ...] = ()  # those that match the other side's

    def among(self, excerpts: Sequence[Excerpt]) -> Sequence[Excerpt]:
        """Those of its submission's excerpts that were compared."""
        compared = [excerpt for excerpt in excerpts if excerpt.statements]
        return [e for e in compared if (e.function, e.place) == (self.function, self.place)] or compared


@dataclass(frozen=True)
class Match:
    """The evidence that one agent is a copy of another."""

    first: Side
    second: Side
    overlap: float  # the share of the shorter one's code that the other has too
    size: int  # of what they share, in runs of tokens
    same_games: int  # in which they took the same actions throughout
    games: int  # compared
    constants: tuple[str, ...]  # unusual numbers that both use


@dataclass(frozen=True)
class AnswerSide:
    """One of the two submissions in an `AnswerMatch`."""

    submission: str
    answers: dict[str, str]  # by question, a hash of each answer that has a shared passage


@dataclass(frozen=True)
class AnswerMatch:
    """The evidence that written answers were copied."""

    first: AnswerSide
    second: AnswerSide
    words: int  # in the passages that they share


@dataclass(frozen=True)
class SharedText:
    """Text or code that many submissions have. It is evidence only if it was not given out."""

    key: str  # a hash of it
    is_code: bool
    holders: tuple[str, ...]  # the submissions, those with most of it first
    pieces: tuple[int, ...]  # the hashes of its phrases or runs, in order of value
    given: bool | None = None  # whether the instructor gave it out; None until they say

    @property
    def line(self) -> str:
        """What it is answered under, in the record and in overrides.toml."""
        return f"{GIVEN_OUT}.{self.key}"


@dataclass(frozen=True)
class Pair:
    """Two submissions of which one may be a copy, with all the evidence. It is decided as one."""

    key: str  # a hash of the two, so that a decision holds for no other work
    first: str
    second: str
    code: Match | None = None
    answers: AnswerMatch | None = None
    texts: tuple[str, ...] = ()  # the keys of shared texts that both have, and that were not given out
    decision: str = ""
    waiting: tuple[str, ...] = ()  # those of the two whose total it holds back
    is_set_aside: bool = False  # one of the two is

    @property
    def names(self) -> tuple[str, str]:
        """The two submissions."""
        return self.first, self.second

    @property
    def state(self) -> Literal["open", "reviewed", "set_aside"]:
        """Only an open one needs a look."""
        return "set_aside" if self.is_set_aside else "open" if self.waiting else "reviewed"

    @property
    def line(self) -> str:
        """What it is decided under, in the record and in overrides.toml."""
        return f"{COMPARED}.{self.key}"
