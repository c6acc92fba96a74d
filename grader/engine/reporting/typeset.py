"""Answers as HTML for the class page: cached, and within the limits on reading a submission."""

from dataclasses import dataclass
from html import escape
from pathlib import PurePosixPath

from grader.core.cache import Cache
from grader.core.capped import TooCostlyError, Uncapped
from grader.core.records.notes import Kind, Note
from grader.core.records.results import SubmissionResult
from grader.engine.intake.answers.finding import Answer
from grader.engine.reporting.details import ResultFiles

MOST_TYPESET_CHARACTERS = 200_000  # of one student; the rest is shown as typed

Answers = dict[str, list[Answer]]  # by question


@dataclass(frozen=True)
class Typeset:
    """Answers as HTML, with a note if they were too costly to typeset and are shown as typed."""

    html: dict[str, list[str]]  # of each answer, by question
    notes: tuple[Note, ...] = ()


class Typesetter:
    """Turns answers into HTML through `reader`, and caches the result."""

    def __init__(self, files: ResultFiles, cache: Cache, reader: Uncapped) -> None:
        self.files, self.cache, self.reader = files, cache, reader

    def of_student(self, student: SubmissionResult) -> Typeset:
        """A submission's answers, with the figures that they name."""

        def typeset() -> Typeset:
            details = self.files.details(student.details)
            return self._typeset(details.answers, details.attachments)

        return self.cache.get_or_compute(Typeset, ("typeset", student.details), typeset)

    def of_texts(self, texts: Answers) -> Typeset:
        """Texts that have no figures, such as the rubric and the model answers."""
        return self.cache.get_or_compute(Typeset, ("typeset", texts), lambda: self._typeset(texts, {}))

    def _typeset(self, answers: Answers, stored: dict[str, str]) -> Typeset:
        try:
            return Typeset(self.reader.call(_as_html, answers, stored) if answers else {})
        except TooCostlyError as error:
            as_typed = {key: list(map(_as_typed, versions)) for key, versions in answers.items()}
            return Typeset(as_typed, (error.as_note(Kind.NOT_TYPESET),))


def _as_html(answers: Answers, stored: dict[str, str]) -> dict[str, list[str]]:
    from grader.engine.reporting.markup import answer_html

    def figure(name: str) -> str | None:
        wanted = PurePosixPath(name).name
        for path, file in stored.items():
            if wanted in (PurePosixPath(path).name, PurePosixPath(path).stem):
                return f"files/{file}"
        return None

    html: dict[str, list[str]] = {key: [] for key in answers}
    room = MOST_TYPESET_CHARACTERS
    for key, versions in answers.items():
        for answer in versions:
            room -= len(answer.text)
            html[key].append(
                answer_html(answer.text, answer.latex, figure) if room >= 0 else _as_typed(answer)
            )
    return html


def _as_typed(answer: Answer) -> str:
    return f"<pre>{escape(answer.text)}</pre>"
