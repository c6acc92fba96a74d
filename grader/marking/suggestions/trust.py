"""Which items' suggestions a marker is shown: those that agree with the marks given without seeing them."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from grader.core.records.entries import AnswerMark, Suggestion
from grader.core.text import digest

FEWEST_BLIND = 5  # marks
LEAST_AGREEMENT = 0.9
SPOT_CHECK_EVERY = 8  # answers, on average


class Count(NamedTuple):
    """How an item's suggestions have fared: against blind marks, and where a marker saw them."""

    agreed: int = 0
    blind: int = 0
    corrected: int = 0
    seen: int = 0

    @property
    def is_trusted(self) -> bool:
        """Confirming a suggestion cannot earn it trust, but correcting it can end that."""
        agrees_blind = self.blind >= FEWEST_BLIND and self.agreed >= LEAST_AGREEMENT * self.blind
        stood = self.agreed + self.seen - self.corrected
        return agrees_blind and stood >= LEAST_AGREEMENT * (self.blind + self.seen)


def count(item: str, marked: Iterable[tuple[Suggestion, AnswerMark]]) -> Count:
    """A mark is blind for each item whose suggestion its marker was not shown."""
    blind, seen = Counter[bool](), Counter[bool]()
    for suggestion, mark in marked:
        if item in suggestion.quotations:
            agrees = bool(suggestion.quotations[item]) == (item in (mark.earned or ()))
            (seen if item in mark.advised else blind)[agrees] += 1
    return Count(blind[True], blind.total(), seen[False], seen.total())


def is_spot_check(seed: str, answer: str) -> bool:
    """Whether the answer with that hash is marked blind, however well the model has done."""
    return int(digest(seed, answer), 16) % SPOT_CHECK_EVERY == 0
