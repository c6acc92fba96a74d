"""One published run, with all that the pages need of it worked out beforehand."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from grader.core.capped import Uncapped
from grader.core.records.marks import Marks
from grader.core.records.notes import Effect
from grader.core.records.results import SubmissionResult
from grader.course.folder import Course
from grader.engine.made_on.answers import BLANK, AnswerHashes, answer_hashes
from grader.engine.made_on.entries import Owners
from grader.engine.made_on.ledger import digest
from grader.engine.pipeline.own_files import NO_DECISIONS, read_decisions
from grader.engine.reporting.details import ResultFiles
from grader.engine.reporting.page import ClassPage
from grader.engine.reporting.reading import ReadingAid
from grader.engine.reporting.store import RESULTS_FILE, load_results
from grader.engine.reporting.typeset import Typesetter
from grader.engine.scoring.rows import merged, rows_by_submission


def published_at(out: Path) -> int:
    """A number that changes whenever a run publishes in `out`; 0 if nothing is there."""
    try:
        return (out / RESULTS_FILE).stat().st_mtime_ns
    except FileNotFoundError:
        return 0


def address_of(submission: str) -> str:
    """What stands for a submission in an address, which must not give the student's name away."""
    return digest(submission)[:12]


class Snapshot:
    """The results in `out`, and the instructor's files. Raises UsageError if one cannot be read.

    What still holds of an `earlier` snapshot is taken over.
    """

    hashes: AnswerHashes
    aid: ReadingAid

    def __init__(self, folder: Path, out: Path, earlier: "Snapshot | None" = None) -> None:
        self.published_at = published_at(out)
        self.results = results = load_results(out)
        course = Course(folder, results.settings)
        self.own_questions = {
            key: course.questions.get(key, as_run) for key, as_run in results.questions.items()
        }
        self.in_files = NO_DECISIONS if results.is_sample else read_decisions(course)
        self.typesetter = Typesetter(
            ResultFiles(out), course.cache(), Uncapped(), course.settings.language
        )  # the run has cached it all

        self.students = {student.submission: student for student in results.students}
        self.by_address = {address_of(name): student for name, student in self.students.items()}
        self.owners = Owners(results.students, {s.submission for s in results.students if s.is_superseded})
        self.rows, _ = rows_by_submission(results.students, self.in_files)
        self._in_sheet = {submission: merged(rows) for submission, rows in self.rows.items()}

        self._written: object = (
            results.settings.language,
            [(key, question.text) for key, question in results.questions.items()],
            [(s.submission, s.ids, s.details, s.is_superseded) for s in results.students],
        )
        if earlier and earlier._written == self._written:
            self.hashes, self.aid = earlier.hashes, earlier.aid
        else:
            self.hashes = answer_hashes(results, self.typesetter.files, course.cache())
            self.aid = ReadingAid(results, self.typesetter)

    @cached_property
    def page(self) -> ClassPage:
        """What the templates that are shared with the class page show."""
        return ClassPage(self.results, self.typesetter)

    @cached_property
    def work(self) -> str:
        """A hash of all that a decision can rest on: the submissions, and what overrides.toml says."""
        decided = {name: override.decisions() for name, override in self.in_files.overrides.items()}
        return digest([(s.submission, s.sha256) for s in self.results.students], decided)

    def in_sheet(self, submission: str) -> Marks:
        """What the marks sheet gives a submission."""
        return self._in_sheet.get(submission) or Marks({})

    def differing_answers(self, students: Sequence[SubmissionResult]) -> int:
        """To how many questions these submissions give different answers."""
        hashes = [self.hashes[student.submission] for student in students]
        return sum(len({each.get(key) for each in hashes}) > 1 for key in self.results.questions)

    def group_of(self, student: SubmissionResult, question: str) -> str:
        """The same for identical answers. One that may be blank only because it was not read is alone."""
        made_on = self.hashes[student.submission].get(question, "")
        was_not_read = any(note.kind.effect in (Effect.NO_SCORE, Effect.NO_ZERO) for note in student.notes)
        return student.submission if not made_on or (made_on == BLANK and was_not_read) else made_on
