"""A hash of each answer, which changes when what its marker would read does."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial

from grader.core.cache import Cache
from grader.core.errors import UsageError
from grader.core.records.results import Results
from grader.core.records.work import BLANK
from grader.core.text import digest
from grader.engine.intake.answers.finding import ANY_QUESTION, ATTACHMENTS, Answer, is_in_answers_folder
from grader.engine.intake.answers.named_files import named_in
from grader.engine.intake.downloads.containers import REPORT_ATTACHMENT, open_pdf
from grader.engine.reporting.details import ResultFiles

AnswerHashes = Mapping[str, Mapping[str, str]]  # by submission and question


def answer_hashes(results: Results, files: ResultFiles, cache: Cache) -> AnswerHashes:
    """The hashes for the whole class. A submission whose details cannot be read has none."""
    questions = {key: question.shows_code for key, question in results.questions.items()}

    def hashes_of(details: str) -> dict[str, str]:
        work = _WrittenWork(files, details)
        return {
            key: work.hash_of_code() if is_code else work.hash_of(key) for key, is_code in questions.items()
        }

    found: dict[str, dict[str, str]] = {}
    for student in results.students:
        try:
            found[student.submission] = cache.get_or_compute(
                dict[str, str], ("answers", questions, student.details), partial(hashes_of, student.details)
            )
        except (UsageError, ValueError):
            found[student.submission] = {}
    return found


def answer_hash(texts: Sequence[Answer], files: Sequence[str] = ()) -> str:
    """The hash of an answer that consists of these texts, and of the files with these hashes."""
    return digest(sorted({"".join(answer.text.split()) for answer in texts}), files)


class _WrittenWork:
    """One submission's answers. The names of its files are in no hash, and neither is whitespace."""

    def __init__(self, files: ResultFiles, details: str) -> None:
        self._files, self._details = files, files.details(details)

    def hash_of(self, question: str) -> str:
        answers = self._details.answers.get(question, [])
        unsorted = self._details.answers.get(ANY_QUESTION, [])
        files = self._named_by(question)
        # An answer that is blank, or has no file in answers/, may be anywhere or go on anywhere.
        if answers and all(is_in_answers_folder(answer.file) for answer in answers):
            unsorted = [a for a in unsorted if is_in_answers_folder(a.file) and a.file not in self._claimed]
        if unsorted:
            files |= self._named_by(ANY_QUESTION)
        for path, file in self._unclaimed_attachments.items():
            if not answers or file.endswith(ATTACHMENTS):
                files[path] = file
        # In the order of their paths, so that two files cannot swap contents unnoticed.
        contents = list(dict.fromkeys(files[path] for path in sorted(files)))
        return answer_hash(answers + unsorted, contents)

    def hash_of_code(self) -> str:
        """In code, whitespace does count."""
        passages = (passage for excerpt in self._details.excerpts for passage in excerpt.passages)
        texts = {passage.text for passage in passages if not passage.is_adapter}
        return digest(sorted(texts)) if texts else BLANK

    def _named_by(self, question: str) -> dict[str, str]:
        """The hash of each file that the answers to the question name, by its path."""
        if question in self._details.named_files:
            return dict(self._details.named_files[question])
        # Details from version 0.1.0 have only the attachments.
        attachments = self._details.attachments
        text = "\n".join(answer.text for answer in self._details.answers.get(question, []))
        return {path: attachments[path] for path in named_in(text, attachments)}

    @cached_property
    def _claimed(self) -> set[str]:
        """The paths of the files that belong to some question."""
        questions = self._details.answers.keys() - {ANY_QUESTION}
        return {path for question in questions for path in self._named_by(question)}

    @cached_property
    def _unclaimed_attachments(self) -> dict[str, str]:
        return {
            path: file
            for path, file in self._details.attachments.items()
            if path not in self._claimed and not self._is_report(file)
        }

    def _is_report(self, file: str) -> bool:
        """A PDF from `grader report` only repeats the files in it, and changes with the code."""
        if file.endswith(".pdf"):
            with suppress(Exception):  # pypdf raises whatever a damaged file trips over
                return REPORT_ATTACHMENT in open_pdf((self._files.folder / file).read_bytes()).attachments
        return False
