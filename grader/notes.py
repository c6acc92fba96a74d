"""Something to tell a student or the instructor. The words are in messages/notes.toml."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Note:
    kind: str
    values: dict[str, str] = field(default_factory=dict)  # may hold students' text: escape when shown
    look: bool = False  # a person has to look at it
