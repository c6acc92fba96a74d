"""What the container sends back, a line of JSON each. Unlike a pickle, that cannot run code out here."""

from dataclasses import dataclass

from grader.core.records.notes import Note
from grader.engine.playing.job import Outcome


@dataclass(frozen=True)
class Description:
    """What a container says of itself when it starts."""

    versions: dict[str, str]
    why_no_sandbox: str | None
    cores: int


@dataclass(frozen=True)
class Reply:
    """What came of the jobs that were sent under `number`."""

    number: int
    played: list[Outcome] | Note
