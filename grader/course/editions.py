"""A course keeps the edition of its assignment's questions that it was released or graded with.

The newest edition is in the assignment's messages/questions.toml and instructor/. Each earlier one is a
folder instructor/edition_N/, which never changes. So a course can still change its rules or its language.
"""

import json
from contextlib import suppress
from pathlib import Path

from grader.assignment import Assignment
from grader.core.records.entries import Entries, Entry, Key, Topic
from grader.course.database import DATABASE_FILE, Database

EDITION = Key(Topic.EDITION, "")
# What is left of a release, a run or marks. Versions that recorded no edition had only the first.
TRACES = ("dist/*-kit.zip", ".grader/made_on.json", "marks.csv", "marks.xlsx")


def newest_edition(assignment: Assignment) -> int:
    """The edition that a new course gets, counted from 1."""
    return 1 + len(list(assignment.folder.glob("instructor/edition_*")))


def kept_edition(folder: Path) -> int | None:
    """The edition of the course in `folder`; None if nothing shows that it has been used."""
    database = Database(folder / DATABASE_FILE)
    if recorded := database.latest(topics=[Topic.EDITION]):
        return int(recorded[EDITION].value)
    with suppress(OSError, ValueError, AttributeError):  # the record may be lost, or an older copy
        results = json.loads((folder / "results/results.json").read_bytes())
        if not results.get("is_sample"):
            return int(results.get("edition", 1))
    is_marked = database.rows_of_format_1() or database.latest(topics=[Topic.SHOWN])
    return 1 if is_marked or any(path for pattern in TRACES for path in folder.glob(pattern)) else None


def edition_of(folder: Path, assignment: Assignment) -> int:
    """The edition that the course in `folder` keeps, or else the newest."""
    newest = newest_edition(assignment)
    return newest if newest == 1 else min(kept_edition(folder) or newest, newest)


def keeping_edition(edition: int, entries: Entries) -> list[Entry]:
    """The entry that records it, unless the record has it."""
    return [] if EDITION in entries and entries[EDITION].value == edition else [Entry(EDITION, edition)]
