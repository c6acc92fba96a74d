"""What intake hands to the later steps of grading."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from grader.core.records.notes import Note


class Reading(StrEnum):
    """A way to take a program that can be taken in several. overrides.toml picks one by its value."""

    DEFAULT = "default"
    MODULE = "module"  # as if imported, so without its `__main__` block
    FOUND_FILES = "found_files"  # with a handed-in file in place of a missing one of that name
    DEMONSTRATIONS = "demonstrations"  # with the stand-ins' other guesses, by which `evaluate` does play


class Source(StrEnum):
    """Which version counts, if a student's stubs and notebook hold different work. --use picks one."""

    STUBS = "stubs"
    NOTEBOOK = "notebook"


@dataclass(frozen=True)
class Choice:
    """The instructor's choice of a level's agent, from overrides.toml."""

    file: str | None = None
    function: str | None = None
    adapter: str | None = None  # its source
    reading: Reading | None = None
    student_class: str | None = None  # the name of the one that the adapter is given


@dataclass(frozen=True)
class Submission:
    """One student's files, and whose they seem to be."""

    name: str  # of its download in the submissions folder
    files: Mapping[str, bytes]  # by relative path, with forward slashes
    student_id: str | None = None
    student_name: str | None = None
    notes: tuple[Note, ...] = ()
    choices: Mapping[str, Choice] = field(default_factory=dict)  # by level
