"""A class's written answers, compared with each other and with what was handed out. All of it is cached."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import numpy as np

from grader.core.records.results import Results, SubmissionResult
from grader.engine.intake.answers.finding import ANY_QUESTION, Answer
from grader.engine.reporting.typeset import Typesetter
from grader.engine.similarity.passages import Sharing, Words, hashed, shared_passages
from grader.engine.similarity.prose import Block, blocks_of
from grader.engine.similarity.repeats import Repeat, repeats_in, sentences_of

Shared = dict[str, dict[str, Sharing]]  # by submission, and then by the classmate's


@dataclass(frozen=True)
class Text:
    """One version of one answer, as it is compared."""

    question: str
    version: int
    wording: str  # a hash, which identical texts share
    repeats: tuple[Repeat, ...]
    packed_words: str
    packed_new_words: str  # without those that repeat the question or the handout

    def words(self, *, new: bool = False) -> Words:
        """The hashes of its words."""
        return np.frombuffer(bytes.fromhex(self.packed_new_words if new else self.packed_words), np.uint32)


class ClassAnswers:
    """Compares the answers of `students`, who are some of those in `results`."""

    def __init__(
        self, results: Results, typesetter: Typesetter, students: Sequence[SubmissionResult]
    ) -> None:
        self._typesetter, self._cache, self._students = typesetter, typesetter.cache, students
        self._handout = results.handout
        self._questions = {key: f"{asked.title}\n\n{asked.text}" for key, asked in results.questions.items()}
        self._given_key = self._cache.key(self._handout, self._questions)
        self._key = self._cache.key(self._given_key, [(s.submission, s.owner, s.details) for s in students])

    def texts(self, student: SubmissionResult) -> list[Text]:
        """Every version of the submission's answers, in the questions' order. Unsorted texts come last."""
        deciders = "texts", self._given_key, student.details
        return self._cache.get_or_compute(list[Text], deciders, lambda: list(self._read(student)))

    @cached_property
    def shared(self) -> Shared:
        """The passages that each submission shares with others. They index its `texts`."""
        return self._cache.get_or_compute(Shared, ("shared passages", self._key), self._compare)

    def orders(self) -> dict[str, list[str]]:
        """For each question, the submissions with alike answers together, and those with none last."""
        return self._cache.get_or_compute(dict[str, list[str]], ("orders", self._key), self._sort)

    @cached_property
    def _given(self) -> dict[str, list[Block]]:
        """The blocks of each question, and under ANY_QUESTION those of all the questions and the handout."""
        texts = {key: [Answer("", text, latex=False)] for key, text in self._questions.items()}
        texts[ANY_QUESTION] = self._typesetter.files.handout(self._handout) if self._handout else []
        given = {
            key: [block for html in versions for block in blocks_of(html)]
            for key, versions in self._typesetter.of_texts(texts).html.items()
        }
        return given | {ANY_QUESTION: [block for blocks in given.values() for block in blocks]}

    @cached_property
    def _given_sentences(self) -> dict[str, str]:
        return {key: sentences_of(blocks) for key, blocks in self._given.items()}

    def _read(self, student: SubmissionResult) -> Iterator[Text]:
        answers, given = self._typesetter.of_student(student).html, self._given_sentences
        earlier: dict[str, int] = {}
        for number, key in enumerate([*self._questions, ANY_QUESTION], start=1):
            versions = [blocks_of(html) for html in answers.get(key, [])]
            question = "" if key == ANY_QUESTION else given[key]
            for version, blocks in enumerate(versions):
                repeats = tuple(repeats_in(blocks, question, given[ANY_QUESTION], earlier))
                handed_out = [repeat for repeat in repeats if isinstance(repeat.source, str)]
                new = [b for b in blocks if not any(r.start <= b.start < r.end for r in handed_out)]
                wording = sha256(sentences_of(blocks).encode()).hexdigest()[:16]
                words = (_words(some).tobytes().hex() for some in (blocks, new))
                yield Text(key, version, wording, repeats, *words)
            earlier = {block.wording: number for blocks in versions for block in blocks} | earlier

    def _compare(self) -> Shared:
        names, owners = [s.submission for s in self._students], [s.owner for s in self._students]
        words = [[text.words() for text in self.texts(student)] for student in self._students]
        shared: Shared = {}
        for one, other, first, second in shared_passages(words, owners, _words(self._given[ANY_QUESTION])):
            shared.setdefault(names[one], {})[names[other]] = first
            shared.setdefault(names[other], {})[names[one]] = second
        return shared

    def _sort(self) -> dict[str, list[str]]:
        from grader.engine.similarity.ordering import alike_together  # SciPy is slow to import

        texts = {student.submission: self.texts(student) for student in self._students}
        orders = {}
        for question in self._questions:
            identical: dict[tuple[str, ...], list[str]] = {}
            words, unsorted, blank = {}, list[str](), list[str]()
            for name in sorted(texts):
                if versions := [text for text in texts[name] if text.question == question]:
                    wording = tuple(text.wording for text in versions)
                    identical.setdefault(wording, []).append(name)
                    words[wording] = np.concatenate([text.words(new=True) for text in versions])
                elif any(text.question == ANY_QUESTION for text in texts[name]):
                    unsorted.append(name)
                else:
                    blank.append(name)
            wordings = sorted(identical)  # by their hashes, so that a place says nothing of a name
            order = alike_together([words[wording] for wording in wordings])
            orders[question] = [name for n in order for name in identical[wordings[n]]] + unsorted + blank
        return orders


def _words(blocks: Sequence[Block]) -> Words:
    return hashed(word for block in blocks for word in block.words)
