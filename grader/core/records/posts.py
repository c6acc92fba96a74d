"""How a submission came from Discord: each version that was posted, and the one that counts."""

from dataclasses import dataclass


@dataclass(frozen=True)
class HandIn:
    """One version of what an account posted on Discord."""

    time: str  # in the course's time zone
    days_late: float | None  # None if it depends on a time zone, and the course has none
    files: tuple[str, ...]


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
