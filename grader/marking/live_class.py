"""The class as it stands at any moment: what the last run played, and the entries made up to now."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from grader.assignment import Question
from grader.core.errors import UsageError
from grader.core.records.entries import Entries, Entry, Key, Topic
from grader.core.records.results import Results, SubmissionResult
from grader.core.settings import load_settings
from grader.course.database import Database
from grader.course.folder import Course
from grader.course.rubric_edits import rubric_clashes, with_rubric_edits
from grader.engine.decisions.grades import bears_on_play, grade
from grader.engine.decisions.record import Record
from grader.engine.pipeline.grading import GradingRun
from grader.engine.reporting.page import ClassPage
from grader.marking.snapshot import Snapshot
from grader.messages import say


@dataclass(frozen=True, eq=False)
class Moment:
    """The class at one moment. A request works with one of these throughout."""

    snapshot: Snapshot
    entries: Entries
    version: int  # of the latest entry

    @cached_property
    def results(self) -> Results:
        """The grades, with every entry in them."""
        run = self.snapshot.run
        return run.results if run.results.version == self.version else grade(run.played, self.entries)

    @cached_property
    def students(self) -> dict[str, SubmissionResult]:
        """The `results` by submission."""
        return {student.submission: student for student in self.results.students}

    @cached_property
    def page(self) -> ClassPage:
        """What the templates that are shared with the class page show."""
        return ClassPage(self.results, self.snapshot.typesetter)

    @cached_property
    def record(self) -> Record:
        """The entries, as they bear on the class."""
        return Record(self.entries, self.snapshot.works.values())

    def record_of(self, question: str) -> Record:
        """Only as much of the `record` as one question's marks need, which is quicker."""
        own = {key: e for key, e in self.entries.items() if key.name == question or key.topic == Topic.SHOWN}
        return Record(own, self.snapshot.works.values())

    @cached_property
    def regrades(self) -> dict[str, list[Entry]]:
        """By ID, all that each student who waits for an answer has written, the oldest first."""
        entries = (entry for key, entry in self.entries.items() if key.topic == Topic.REGRADE)
        written: dict[str, list[Entry]] = {}
        for entry in sorted(entries, key=lambda entry: entry.value.time):
            written.setdefault(entry.key.student, []).append(entry)
        return {who: own for who, own in written.items() if any(e.value.answer is None for e in own)}

    @cached_property
    def needs_a_run(self) -> bool:
        """Whether something has been recorded that the class has to be played again for."""
        since = self.snapshot.results.version
        return any(entry.version > since and bears_on_play(entry) for entry in self.entries.values())

    @cached_property
    def questions(self) -> dict[str, Question]:
        """The questions with their rubrics as they are now."""
        return with_rubric_edits(self.snapshot.own_questions, self.entries)

    @cached_property
    def rubric_clashes(self) -> list[str]:
        """The questions that have two rubrics, of which someone has to choose one."""
        return rubric_clashes(self.snapshot.own_questions, self.entries)


class LiveClass:
    """The class that a run has played. Any thread may use it."""

    def __init__(self, course: Course, run: GradingRun) -> None:
        self.course, self.out = course, run.out
        self.snapshot = Snapshot(course.folder, run)
        self.database = Database.of(course, run.results.is_sample)
        self._now = Moment(self.snapshot, {}, 0)
        self._last: Entry | None = None
        self._reading = threading.Lock()

    def now(self) -> Moment:
        """The class with every entry that has been saved. Raises UsageError if the database has lost one."""
        with self._reading:
            if self._last and not self.database.holds(self._last):
                language = self.snapshot.results.settings.language
                raise UsageError(say("instructor/marking.other_database", language, file=self.database.path))
            new: dict[Key, Entry] = self.database.latest(after=self._now.version)
            if new or self._now.snapshot is not self.snapshot:
                self._last = next(reversed(new.values()), self._last)
                entries = {**self._now.entries, **new}  # a copy, since other requests still hold the old one
                self._now = Moment(self.snapshot, entries, self._last.version if self._last else 0)
            return self._now

    def take_up(self, run: GradingRun) -> None:
        """Goes on from a later run."""
        with suppress(UsageError):  # the next run reports a mistake
            load_settings(self.course.folder)  # imports an own assignment again, if it was edited
        self.snapshot = Snapshot(self.course.folder, run, self.snapshot)
