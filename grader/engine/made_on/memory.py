""".grader/made_on.json: what each results folder last showed, and the ledger of marks and decisions."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.core.cache import adapter
from grader.core.errors import UsageError
from grader.core.files import write_atomically
from grader.core.records.entries import COMMENT, EXAM
from grader.core.records.marks import Marks
from grader.core.records.matches import AnswerMatch
from grader.core.records.notes import Kind
from grader.core.records.results import Results, SubmissionResult
from grader.course.folder import Course
from grader.engine.made_on.answers import AnswerHashes
from grader.engine.made_on.ledger import Ledger
from grader.engine.made_on.versions import CurrentDownloads, DownloadVersion

MEMORY_FILE = "made_on.json"
FORMAT = 2


@dataclass(frozen=True)
class ShownSubmission:
    """A submission as a run showed it."""

    downloads: tuple[str, ...]  # their names, its own first
    student_id: str | None  # None also if it was set aside
    answers: dict[str, str]  # the hash of each, by question
    is_late: bool  # as Canvas marks it
    marks: dict[str, float]  # by column
    stale_marks: tuple[str, ...]  # columns
    partners: tuple[str, ...]  # in a suspected copy, as `partners_of` gives them
    orphans: tuple[str, ...]  # names in overrides.toml that no download had, and that may have meant it


@dataclass
class ShownClass:
    """What one results folder showed. What its last run left out stays as the run before showed it."""

    versions: dict[str, DownloadVersion] = field(default_factory=dict)  # by download
    submissions: dict[str, ShownSubmission] = field(default_factory=dict)  # the latest last

    def remember(
        self, results: Results, versions: Mapping[str, DownloadVersion], answers: AnswerHashes
    ) -> None:
        """Takes these results, made from these downloads, as the last that the folder showed."""
        self.versions.update(versions)
        partners = partners_of(results)
        for student in results.students:
            flags = {note.kind: note.values for note in student.flags}
            for name in downloads_of(student):
                self.submissions.pop(name, None)
            self.submissions[student.submission] = ShownSubmission(
                downloads=downloads_of(student),
                student_id=None if Kind.SUPERSEDED in flags else student.student_id,
                answers=dict(answers[student.submission]),
                is_late=is_late(student),
                marks=numbers_in(student.marks) if student.marks else {},
                stale_marks=stale_columns(student),
                orphans=tuple(n.values["name"] for n in student.flags if n.kind == Kind.ORPHANED_OVERRIDE),
                partners=partners.get(student.submission, ()),
            )

    def id_of(self, download: str) -> str | None:
        """The ID of the submission that the download was last shown in, if any."""
        latest_first = reversed(self.submissions.values())
        return next((shown.student_id for shown in latest_first if download in shown.downloads), None)

    def versions_of(
        self, names: Sequence[str], current: CurrentDownloads, known: Collection[str]
    ) -> dict[str, DownloadVersion]:
        """The submission that these downloads now make, as far as a reader of the folder could know it.

        Downloads that were shown apart count, and so do those that have gone since. One that was never shown
        counts only if it is `known`: the instructor has named it.
        """
        earlier = self.submissions[names[0]].downloads if names[0] in self.submissions else ()
        gone = [name for name in earlier if name not in current.versions]
        versions = {name: current.versions[name] for name in names if name in known}
        return versions | {name: self.versions[name] for name in (*names, *gone) if name in self.versions}


@dataclass(frozen=True)
class Wording:
    """A question as it stood when its marking began, or when a run was told to keep its marks."""

    text: str
    version: int  # of the latest entry at that time. A later one may give another wording


@dataclass
class CourseMemory:
    """All that a course remembers from one run to the next about its marks and decisions."""

    folders: dict[str, ShownClass] = field(default_factory=dict)  # by path, from the course if it is inside
    ledger: Ledger = field(default_factory=Ledger)
    entries_version: int = 0  # of the latest entry from the marking pages that a run took in
    wordings: dict[str, Wording] = field(default_factory=dict)  # by question
    format: int = FORMAT

    @classmethod
    def load(cls, course: Course) -> "CourseMemory":
        """The course's memory, or an empty one. Raises UsageError if the file is damaged or too new."""
        path = course.private / MEMORY_FILE
        try:
            content = path.read_bytes()
            stored_format = json.loads(content)["format"]
            if stored_format > FORMAT:
                raise UsageError(f"{path} was written by a newer grader. Upgrade this one.")
            if stored_format < FORMAT:  # its hashes are of other things, so it is rebuilt from the results
                return cls()
            memory: CourseMemory = adapter(CourseMemory).validate_json(content)
        except FileNotFoundError:
            return cls()
        except (ValueError, KeyError, TypeError):
            raise UsageError(
                f"{path} is damaged. Restore it, or delete it to have it made again from the last results."
            ) from None
        return memory

    def save(self, course: Course) -> None:
        """Writes it for the next run, and forgets the results folders that have been deleted."""
        self.folders = {key: shown for key, shown in self.folders.items() if (course.folder / key).is_dir()}
        write_atomically(course.private / MEMORY_FILE, adapter(CourseMemory).dump_json(self) + b"\n")

    def shown_in(self, course: Course, out: Path) -> ShownClass:
        """What the results folder `out` has shown, to read or to add to."""
        out, top = out.resolve(), course.folder.resolve()
        key = out.relative_to(top) if out.is_relative_to(top) else out  # a course may be moved or copied
        return self.folders.setdefault(key.as_posix(), ShownClass())


def downloads_of(student: SubmissionResult) -> tuple[str, ...]:
    """The names of the downloads that make a submission, its own first."""
    return student.submission, *student.joined


def numbers_in(marks: Marks) -> dict[str, float]:
    """The numbers in a row of the marks sheet that are about the work, by column."""
    return {column: float(value) for column, value in marks.cells().items() if column not in (COMMENT, EXAM)}


def stale_columns(student: SubmissionResult) -> tuple[str, ...]:
    """The columns of the marks sheet whose numbers were given to earlier work."""
    notes = [note for note in student.flags if note.kind == Kind.STALE_MARKS]
    return tuple(column for note in notes for column in note.values["questions"].split(", "))


def is_late(student: SubmissionResult) -> bool:
    """Whether Canvas marks the submission as late."""
    return any(note.kind == Kind.CANVAS_LATE for note in student.notes)


def partners_of(results: Results) -> dict[str, tuple[str, ...]]:
    """For each submission in a suspected copy, the others that it resembles and the answers involved."""
    partners: dict[str, set[str]] = {}
    for match in results.matches:
        first, second = match.first.submission, match.second.submission
        answers = []
        if isinstance(match, AnswerMatch):
            answers = [*match.first.answers.values(), *match.second.answers.values()]
        for own, other in ((first, second), (second, first)):
            partners.setdefault(own, set()).update([other, *(f"{other} {answer}" for answer in answers)])
    return {submission: tuple(sorted(names)) for submission, names in partners.items()}
