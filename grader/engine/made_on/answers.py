"""A hash of each answer, which changes when what its marker would read does."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath
from urllib.parse import unquote

from grader.core.cache import Cache
from grader.core.errors import UsageError
from grader.core.records.results import Results
from grader.engine.intake.answers.finding import ANY_QUESTION, Answer
from grader.engine.intake.downloads.containers import HAND_IN, open_pdf
from grader.engine.made_on.ledger import digest
from grader.engine.reporting.details import PICTURES, ResultFiles


def answer_hashes(results: Results, files: ResultFiles, cache: Cache) -> dict[str, dict[str, str]]:
    """By submission and question. A submission whose dossier cannot be read has none."""
    questions = list(results.settings.load_assignment().questions(results.settings.language))
    found = {}
    for student in results.students:
        key = cache.key("answers", questions, student.details)
        if (hashes := cache.get(key, dict[str, str])) is None:
            hashes = {}
            with suppress(UsageError, ValueError):
                written = _Written(files, student.details)
                hashes = {question: written.hash_of(question) for question in questions}
                cache.put(key, dict[str, str], hashes)
        found[student.submission] = hashes
    return found


class _Written:
    """One submission's answers. The names of its files are in no hash, and neither is whitespace."""

    def __init__(self, files: ResultFiles, details: str) -> None:
        self.files, self.details = files, files.details(details)

    def hash_of(self, question: str) -> str:
        answers = self.details.answers.get(question, [])
        parts = self._parts(answers)
        if not answers or any("answers" not in PurePosixPath(a.file).parts[:-1] for a in answers):
            # The answer, or more of it, may be anywhere.
            parts |= self._parts(self.details.answers.get(ANY_QUESTION, []))
            parts |= {file for file in self._loose_files if not answers or not file.endswith(PICTURES)}
        return digest(sorted(parts))

    def _parts(self, answers: Sequence[Answer]) -> set[str]:
        return {"".join(answer.text.split()) for answer in answers} | self._figures(answers)

    def _figures(self, answers: Sequence[Answer]) -> set[str]:
        """The stored files, which are named by their content, that these answers mention."""
        text = "\n".join(answer.text for answer in answers)
        text += "\n" + unquote(text)  # a Markdown link has %20 for a space
        return {file for path, file in self.details.attachments.items() if _mentions(text, path)}

    @cached_property
    def _loose_files(self) -> set[str]:
        """The attachments that belong to no question."""
        sorted_answers = [a for key, own in self.details.answers.items() if key != ANY_QUESTION for a in own]
        loose = set(self.details.attachments.values()) - self._figures(sorted_answers)
        return {file for file in loose if not self._is_report(file)}

    def _is_report(self, file: str) -> bool:
        """A PDF from `grader report` only repeats the files in it, and changes with the code."""
        with suppress(Exception):  # pypdf raises whatever a damaged file trips over
            return (
                file.endswith(".pdf")
                and HAND_IN in open_pdf((self.files.folder / file).read_bytes()).attachments
            )
        return False


def _mentions(text: str, path: str) -> bool:
    """By its name, or without its suffix as LaTeX allows."""
    file = PurePosixPath(path)
    if file.stem not in text:
        return False
    return bool(re.search(rf"(?<![\w-]){re.escape(file.name)}|[{{/] ?{re.escape(file.stem)} ?\}}", text))
