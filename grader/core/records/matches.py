"""The evidence that two submissions share code or written answers."""

from collections.abc import Sequence
from dataclasses import dataclass

from grader.core.records.program import Excerpt, SourceLine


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
