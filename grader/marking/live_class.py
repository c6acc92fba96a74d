"""The class as it stands at any moment: the last published run, and the entries made up to now."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from grader.assignment import Question
from grader.core.errors import UsageError
from grader.core.records.entries import Entries, Entry, Key
from grader.core.settings import load_settings
from grader.course.database import Database
from grader.course.folder import Course
from grader.course.rubric_edits import rubric_clashes, with_rubric_edits
from grader.marking.snapshot import Snapshot, published_at
from grader.messages import say


@dataclass(frozen=True)
class Moment:
    """The class at one moment. A request works with one of these throughout."""

    snapshot: Snapshot
    entries: Entries
    version: int  # of the latest entry

    @cached_property
    def questions(self) -> dict[str, Question]:
        """The questions with their rubrics as they are now."""
        return with_rubric_edits(self.snapshot.own_questions, self.entries)

    @cached_property
    def rubric_clashes(self) -> list[str]:
        """The questions that have two rubrics, of which someone has to choose one."""
        return rubric_clashes(self.snapshot.own_questions, self.entries)


class LiveClass:
    """The class whose results are in `out`. Any thread may use it."""

    def __init__(self, course: Course, out: Path) -> None:
        self.course, self.out = course, out
        self.snapshot = Snapshot(course.folder, out)
        self.database = Database.of(course, self.snapshot.results.is_sample)
        self._entries: dict[Key, Entry] = {}
        self._last: Entry | None = None
        self._reading_entries, self._reading_results = threading.Lock(), threading.Lock()

    @property
    def _version(self) -> int:
        return self._last.version if self._last else 0

    def now(self) -> Moment:
        """The class with every entry that has been saved. Raises UsageError if the database has lost one."""
        with self._reading_entries:
            if self._last and not self.database.holds(self._last):
                language = self.snapshot.results.settings.language
                raise UsageError(say("instructor/marking.other_database", language, file=self.database.path))
            if new := self.database.latest(after=self._version):
                self._entries = self._entries | new  # a copy, since other requests still hold the old one
                self._last = max(new.values(), key=lambda entry: entry.version)
            return Moment(self.snapshot, self._entries, self._version)

    def refresh(self) -> None:
        """Takes up the results if a run has published new ones. Raises UsageError as `Snapshot` does."""
        with self._reading_results:
            if published_at(self.out) != self.snapshot.published_at:
                with suppress(UsageError):  # the next run reports a mistake
                    load_settings(self.course.folder)  # imports an own assignment again, if it was edited
                self.snapshot = Snapshot(self.course.folder, self.out, self.snapshot)
