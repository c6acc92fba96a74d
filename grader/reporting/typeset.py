"""Answers as HTML for the class page: cached, and within the limits on reading a hand-in."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path, PurePosixPath

from grader.grading.cache import Cache
from grader.grading.capped import TooCostlyError, Uncapped
from grader.grading.dossier import Files
from grader.intake.answers import Answer
from grader.notes import Kind, Note
from grader.scoring.results import StudentResult

MOST_TYPESET_CHARACTERS = 200_000  # of one student; the rest is shown as typed

Answers = dict[str, list[Answer]]  # by question


@dataclass(frozen=True)
class Typeset:
    html: dict[str, list[str]]  # of each answer, by question
    notes: tuple[Note, ...] = ()


class Typesetter:
    def __init__(self, files: Files, cache: Cache, reader: Uncapped) -> None:
        self.files, self.cache, self.reader = files, cache, reader

    def of_student(self, student: StudentResult) -> Typeset:
        def typeset() -> Typeset:
            dossier = self.files.dossier(student.dossier)
            return self._typeset(dossier.answers, dossier.attachments)

        return self._cached(student.dossier, typeset)

    def of_texts(self, texts: Answers) -> Typeset:
        return self._cached(texts, lambda: self._typeset(texts, {}))

    @cached_property
    def _version(self) -> str:
        """The cache's own key leaves out the reporting code."""
        return self.cache.key([Path(__file__).with_name(n).read_bytes() for n in ("markup.py", "mathml.py")])

    def _cached(self, name: object, typeset: Callable[[], Typeset]) -> Typeset:
        key = self.cache.key(self._version, name)
        if (found := self.cache.get(key, Typeset)) is None:
            found = typeset()
            self.cache.put(key, Typeset, found)
        return found

    def _typeset(self, answers: Answers, stored: dict[str, str]) -> Typeset:
        try:
            return Typeset(self.reader.call(_as_html, answers, stored) if answers else {})
        except TooCostlyError as error:
            as_typed = {key: list(map(_as_typed, versions)) for key, versions in answers.items()}
            return Typeset(as_typed, (error.as_note(Kind.NOT_TYPESET),))


def _as_html(answers: Answers, stored: dict[str, str]) -> dict[str, list[str]]:
    from grader.reporting.markup import answer_html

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
