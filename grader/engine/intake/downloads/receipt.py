"""What a report says of how its agents played on their author's machine. A student can forge it."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from grader.core.settings import Settings

RECEIPT_FILE = "grader-receipt.json"
HOMEWORK_FILE = "grader/homework.txt"  # in a kit: the name of the folder that it was released from
FAR = 0.5  # points between two scores, beyond their margins
Version = Annotated[str, Field(pattern=r"^[\w.+]{1,30}$")]


class Seen(BaseModel):
    """An agent's practice score on its author's machine, and the margin of that score."""

    score: float = Field(ge=0, le=10)
    margin: float = Field(ge=0, le=10)
    in_kernel: bool = False  # a real kernel ran its notebook, with the real libraries

    def is_far_above(self, score: float, margin: float) -> bool:
        """Whether this is further above that score than luck explains."""
        return self.score - score > FAR + self.margin + margin


class Receipt(BaseModel):
    """The practice scores in a report, and the versions and rules that they were played with."""

    python: Version
    numpy: Version
    rules: str  # their fingerprint
    scores: dict[str, Seen]  # by level
    homework: str = ""  # as its kit's HOMEWORK_FILE has it

    def confirms(self, level: str, score: float, margin: float) -> bool:
        """Whether a real kernel gave the level's agent this score, but for luck."""
        seen = self.scores.get(level)
        return bool(seen and seen.in_kernel and abs(seen.score - score) <= seen.margin + margin)


def rules_fingerprint(settings: Settings) -> str:
    """A hash of all that decides what an agent faces and scores. A setting added later leaves it alone."""
    scoring = settings.scoring
    rungs = scoring.chance, scoring.weakest_textbook, scoring.best_textbook, scoring.reference
    rules = settings.assignment, settings.games.model_dump_json(exclude_defaults=True), rungs
    return hashlib.sha256(repr(rules).encode()).hexdigest()[:16]


def find_receipt(files: Mapping[str, bytes]) -> Receipt | None:
    """The first valid receipt among a submission's files, if there is one."""
    for path, content in sorted(files.items()):
        if path.split("/")[-1] == RECEIPT_FILE:
            with suppress(ValidationError):
                return Receipt.model_validate_json(content)
    return None
