"""Answers as HTML for the class page: cached, and within the limits on reading a submission."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath, PureWindowsPath

from grader.core.cache import Cache
from grader.core.capped import Capped, TooCostlyError, Uncapped
from grader.core.records.notes import Kind, Note
from grader.core.records.results import SubmissionResult
from grader.engine.intake.answers.document import Reader
from grader.engine.intake.answers.finding import Answer
from grader.engine.intake.answers.pandoc import Pandoc
from grader.engine.playing.pool import local_pool
from grader.engine.reporting.details import ResultFiles
from grader.engine.reporting.markup import answer_html, as_typed_html

MOST_TYPESET_CHARACTERS = 200_000  # of one student; the rest is shown as typed
FEWEST_FOR_A_CORE = 5  # submissions, since each core starts a pandoc of its own

Answers = dict[str, list[Answer]]  # by question


@dataclass(frozen=True)
class Typeset:
    """Answers as HTML, with a note if they were too costly to typeset and are shown as typed."""

    html: dict[str, list[str]]  # of each answer, by question
    notes: tuple[Note, ...] = ()


class Typesetter:
    """Turns answers into HTML through `reader`, and caches the result. `language` is the course's."""

    def __init__(self, files: ResultFiles, cache: Cache, reader: Uncapped, language: str = "en") -> None:
        self.files, self.cache, self.reader, self.language = files, cache, reader, language

    def of_student(self, student: SubmissionResult) -> Typeset:
        """A submission's answers, with the figures that they name."""

        def typeset() -> Typeset:
            details = self.files.details(student.details)
            return self._typeset(details.answers, details.attachments, details.numbers)

        return self.cache.get_or_compute(Typeset, self._deciders(student), typeset)

    def prepare(self, students: Sequence[SubmissionResult], jobs: int) -> None:
        """Fills the cache for `of_student` on that many cores, if enough is missing to repay their start."""
        missing = [student for student in students if not self.cache.has(self._deciders(student))]
        jobs = min(jobs, len(missing) // FEWEST_FOR_A_CORE)
        if jobs > 1:
            typeset = partial(_typeset_each, self.files, self.cache, self.language)
            with local_pool(jobs) as pool:
                list(pool.map(typeset, [missing[start::jobs] for start in range(jobs)]))

    def of_texts(self, texts: Answers) -> Typeset:
        """Texts that have no figures, such as the rubric and the model answers."""
        return self.cache.get_or_compute(
            Typeset, ("typeset", self.language, texts), lambda: self._typeset(texts, {}, {})
        )

    def _deciders(self, student: SubmissionResult) -> object:
        return "typeset", self.language, student.details

    def _typeset(self, answers: Answers, stored: dict[str, str], numbers: dict[str, str]) -> Typeset:
        try:
            html = self.reader.call(_as_html, answers, stored, numbers, self.language) if answers else {}
            return Typeset(html)
        except TooCostlyError as error:
            as_typed = {key: [as_typed_html(a.shown) for a in versions] for key, versions in answers.items()}
            return Typeset(as_typed, (error.as_note(Kind.NOT_TYPESET),))


def _typeset_each(files: ResultFiles, cache: Cache, language: str, students: list[SubmissionResult]) -> None:
    with Capped() as reader:
        typesetter = Typesetter(files, cache, reader, language)
        for student in students:
            typesetter.of_student(student)


def _as_html(
    answers: Answers, stored: dict[str, str], numbers: dict[str, str], language: str
) -> dict[str, list[str]]:
    def figure(name: str) -> str | None:
        wanted = PureWindowsPath(name).name  # this kind takes either slash
        for path, file in stored.items():
            if wanted in (PurePosixPath(path).name, PurePosixPath(path).stem):
                return f"files/{file}"
        return None

    room = MOST_TYPESET_CHARACTERS

    def html(answer: Answer) -> str:
        nonlocal room
        room -= len(answer.shown)
        if room < 0:
            return as_typed_html(answer.shown)
        return answer_html(reader.read(answer.shown, answer.latex), reader, figure)

    with Pandoc() as pandoc:
        reader = Reader(pandoc, language, numbers)
        return {key: list(map(html, versions)) for key, versions in answers.items()}
