"""A homework's grades as they are now, from what its last run played. Nothing is played again."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from grader.core.cache import adapter
from grader.core.files import write_atomically
from grader.core.records.decisions import Roster
from grader.core.records.entries import Entries, last_version
from grader.core.text import digest
from grader.course.database import DATABASE_FILE
from grader.course.discord_settings import DISCORD_FILE
from grader.course.folder import AGENTS_FOLDER, DEFAULT_OUT, REPORT_FOLDER, Course
from grader.course.term import own_or_shared
from grader.engine.decisions.grades import Played, bears_on_play
from grader.engine.intake.downloads.containers import is_clutter
from grader.engine.pipeline.earlier_runs import RESULTS

LAST_RUN = Path(".grader/last_run.json")
# Whatever else is in the folder may bear on a grade. The record and the roster are compared by content.
NOT_STAMPED = (
    RESULTS.name,
    DEFAULT_OUT.name,
    AGENTS_FOLDER,
    REPORT_FOLDER,
    Path(DATABASE_FILE).stem,
    "roster",
)


@dataclass(frozen=True)
class LastRun:
    """The class as results/ last showed it played, and what that was made from."""

    played: Played
    version: int  # of the latest entry that it took in
    stamps: dict[str, str]
    roster: str  # as `roster_stamp` gives it

    def save(self, course: Course) -> None:
        """Keeps it in place of the one before."""
        write_atomically(course.folder / LAST_RUN, adapter(LastRun).dump_json(self))

    def changed(self, course: Course, roster: Roster, entries: Entries) -> list[str]:
        """The names of what has changed since, so that the class has to be graded again."""
        now = stamps(course, self.played.results.source)
        names = sorted({name for name, _ in now.items() ^ self.stamps.items()})
        if roster_stamp(roster) != self.roster:
            names.append("roster")
        later = (entry for entry in entries.values() if entry.version > self.version)
        if last_version(entries) < self.version or any(map(bears_on_play, later)):
            names.append(DATABASE_FILE)
        return names


def last_run(course: Course) -> LastRun | None:
    """None if no run has kept one that can be read."""
    with suppress(OSError, ValueError):
        return adapter(LastRun).validate_json((course.folder / LAST_RUN).read_bytes())
    return None


def stamps(course: Course, source: Path | str | None) -> dict[str, str]:
    """By name, the `stamp` of each file or folder that grading may read."""
    paths = [
        p for p in course.folder.iterdir() if not is_clutter(p.name) and p.stem.lower() not in NOT_STAMPED
    ]
    paths.append(own_or_shared(course.folder, DISCORD_FILE))
    paths += [course.folder / source] if source else []
    return {course.name_of(path): stamp(path) for path in paths if path.exists()}


def stamp(path: Path) -> str:
    """A hash of the size and time of a file, or of each one in a folder."""
    return digest(sorted(_files(path)))


def roster_stamp(roster: Roster) -> str:
    """A hash that stays the same when Canvas's export is saved again with other grades or columns."""
    return digest(
        sorted((s.student_id, s.name, s.canvas[1:2], s.account) for s in roster.students), roster.problems
    )


def _files(path: Path | os.DirEntry[str], name: str = "") -> Iterator[tuple[str, int, int]]:
    if not path.is_dir() or (name and path.is_symlink()):
        with suppress(OSError):  # a broken link
            status = path.stat()
            yield name, status.st_size, status.st_mtime_ns
        return
    for entry in os.scandir(path):
        if not is_clutter(entry.name):
            yield from _files(entry, f"{name}/{entry.name}")
