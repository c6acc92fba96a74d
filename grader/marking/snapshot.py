"""One run, with all that the pages need of it worked out beforehand."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from markupsafe import Markup

from grader.core.capped import Uncapped
from grader.core.records.notes import Effect
from grader.core.records.results import SubmissionResult
from grader.core.records.work import BLANK
from grader.core.text import digest
from grader.course.folder import Course
from grader.engine.pipeline.grading import GradingRun
from grader.engine.reporting.details import ResultFiles
from grader.engine.reporting.difference import answer_difference, code_differences
from grader.engine.reporting.page import ClassPage
from grader.engine.reporting.reading import ReadingAid
from grader.engine.reporting.typeset import Typesetter


def address_of(submission: str) -> str:
    """What stands for a submission in an address, which must not give the student's name away."""
    return digest(submission)[:12]


class Snapshot:
    """A run, and its `results` as they were then. What still holds of an `earlier` snapshot is taken over."""

    aid: ReadingAid

    def __init__(self, folder: Path, run: GradingRun, earlier: "Snapshot | None" = None) -> None:
        self.run, self.works, self.in_files = run, run.played.works, run.decisions
        self.number: int = earlier.number + 1 if earlier else 0
        self.results = results = run.results
        self.own_questions = run.played.results.questions
        cache = Course(folder, results.settings).cache()  # the run has put all that is typeset there
        self.typesetter = Typesetter(ResultFiles(run.out), cache, Uncapped(), results.settings.language)
        self.students = {student.submission: student for student in results.students}
        self.by_address = {address_of(name): student for name, student in self.students.items()}

        self._written: object = (
            results.settings.language,
            [results.handout, *(text.key for text in results.shared_texts)],
            [(key, question.text, question.shows_code) for key, question in results.questions.items()],
            [(s.submission, s.ids, s.details, s.is_superseded) for s in results.students],
        )
        is_same = earlier and earlier._written == self._written
        self.aid = earlier.aid if earlier and is_same else ReadingAid(results, self.typesetter)

    @cached_property
    def page(self) -> ClassPage:
        """For the screens that show no grade, and so need not wait for one."""
        return ClassPage(self.results, self.typesetter)

    def differences(self, students: Sequence[SubmissionResult]) -> dict[str, Markup]:
        """What changes from the first of these submissions to the last, in each answer and agent."""
        old, new = (self.page.details(student) for student in (students[0], students[-1]))
        answers = {q.title: answer_difference(old, new, key) for key, q in self.results.questions.items()}
        return {title: html for title, html in (answers | code_differences(old, new)).items() if html}

    def group_of(self, student: SubmissionResult, question: str) -> str:
        """The same for identical answers. One that may be blank only because it was not read is alone."""
        made_on = self.works[student.submission].answers.get(question, "")
        was_not_read = any(note.kind.effect in (Effect.NO_SCORE, Effect.NO_ZERO) for note in student.notes)
        return student.submission if not made_on or (made_on == BLANK and was_not_read) else made_on
