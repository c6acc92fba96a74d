"""What a report says of how its agents played on their author's machine. A student can forge it."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from grader.core.settings import Settings

RECEIPT_FILE = "grader-receipt.json"
FAR = 0.5  # points between two scores, beyond their margins
Version = Annotated[str, Field(pattern=r"^[\w.+]{1,30}$")]


class Seen(BaseModel):
    score: float = Field(ge=0, le=10)
    margin: float = Field(ge=0, le=10)

    def is_far_above(self, score: float, margin: float) -> bool:
        return self.score - score > FAR + self.margin + margin


class Receipt(BaseModel):
    python: Version
    numpy: Version
    rules: str  # their fingerprint
    scores: dict[str, Seen]  # by level


def rules_fingerprint(settings: Settings) -> str:
    """Of all that decides what an agent faces and scores. A setting added later leaves it as it is."""
    scoring = settings.scoring
    rungs = scoring.chance, scoring.weakest_textbook, scoring.best_textbook, scoring.reference
    rules = settings.assignment, settings.games.model_dump_json(exclude_defaults=True), rungs
    return hashlib.sha256(repr(rules).encode()).hexdigest()[:16]


def find_receipt(files: Mapping[str, bytes]) -> Receipt | None:
    for path, content in sorted(files.items()):
        if path.split("/")[-1] == RECEIPT_FILE:
            with suppress(ValidationError):
                return Receipt.model_validate_json(content)
    return None
