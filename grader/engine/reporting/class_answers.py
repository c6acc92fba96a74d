"""A class's written answers, compared with each other and with what was handed out. All of it is cached."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import chain

import numpy as np

from grader.core.records.matches import AnswerMatch, AnswerSide, SharedText
from grader.core.records.results import Results, SubmissionResult
from grader.engine.intake.answers.finding import ANY_QUESTION, Answer
from grader.engine.reporting.typeset import Typesetter
from grader.engine.similarity.crowds import ALWAYS
from grader.engine.similarity.passages import Sharing, Words, Writings, hashed, words_within
from grader.engine.similarity.prose import Block, blocks_of
from grader.engine.similarity.repeats import Repeat, repeats_in, sentences_of

Shared = dict[str, dict[str, Sharing]]  # by submission, and then by the classmate's


@dataclass(frozen=True)
class _Compared:
    shared: Shared
    texts: list[SharedText]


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
    """Compares the answers in `results`, but for those `set_aside`. By default, the flags say which are."""

    def __init__(self, results: Results, typesetter: Typesetter, set_aside: Collection[str] = ()) -> None:
        students = [s for s in results.students if not s.is_superseded and s.submission not in set_aside]
        self._typesetter, self._cache = typesetter, typesetter.cache
        self._students = {student.submission: student for student in students}
        self._handout = results.handout
        self._questions = {key: f"{asked.title}\n\n{asked.text}" for key, asked in results.questions.items()}
        self._given_key = self._cache.key(self._handout, self._questions)
        self._key = self._cache.key(self._given_key, [(s.submission, s.owner, s.details) for s in students])

    def texts(self, student: SubmissionResult) -> list[Text]:
        """Every version of the submission's answers, in the questions' order. Unsorted texts come last."""
        answers = self._typesetter.of_student(student).html
        if not any(answers.values()):
            return []
        deciders = "texts", self._given_key, answers  # the HTML itself, since a repeat says where to cut it
        return self._cache.get_or_compute(list[Text], deciders, lambda: list(self._read(answers)))

    @property
    def shared(self) -> Shared:
        """The passages that each submission shares with a few others. They index its `texts`."""
        return self._compared.shared

    @property
    def shared_texts(self) -> list[SharedText]:
        """What many share, which is in no passage."""
        return self._compared.texts

    def matches(self) -> list[AnswerMatch]:
        """The pairs that share enough to be suspected copies, those with the most words first."""
        return self._cache.get_or_compute(list[AnswerMatch], ("matches", self._key), self._suspect)

    def paragraphs(self, text: SharedText) -> set[str]:
        """The HTML of each block of a shared text that most of its fullest holders have, to the letter."""
        holders, found = text.holders[:ALWAYS], Counter[str]()
        phrases = np.array(text.pieces, np.int64)
        for name in self._students.keys() & holders:
            answers = self._typesetter.of_student(self._students[name]).html
            found.update(
                {
                    html[block.start : block.end]
                    for html in chain(*answers.values())
                    for block in blocks_of(html)
                    if 2 * len(words_within(hashed(block.words), phrases)) > len(block.words)
                }
            )
        return {html for html, count in found.items() if 2 * count >= len(holders)}

    def orders(self) -> dict[str, list[str]]:
        """For each question, the submissions with alike answers together, and those with none last."""
        return self._cache.get_or_compute(dict[str, list[str]], ("orders", self._key), self._sort)

    @cached_property
    def _compared(self) -> _Compared:
        return self._cache.get_or_compute(_Compared, ("shared passages", self._key), self._compare)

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

    def _read(self, answers: Mapping[str, Sequence[str]]) -> Iterator[Text]:
        given = self._given_sentences
        earlier: dict[str, int] = {}
        for number, key in enumerate([*self._questions, ANY_QUESTION], start=1):
            versions = [blocks_of(html) for html in answers.get(key, [])]
            question = "" if key == ANY_QUESTION else given[key]
            for version, blocks in enumerate(versions):
                repeats = tuple(repeats_in(blocks, question, given[ANY_QUESTION], earlier))
                handed_out = [repeat for repeat in repeats if isinstance(repeat.source, str)]
                new = [b for b in blocks if not any(r.start <= b.start < r.end for r in handed_out)]
                words = (_words(some).tobytes().hex() for some in (blocks, new))
                yield Text(key, version, _hash(sentences_of(blocks)), repeats, *words)
            earlier = {block.wording: number for blocks in versions for block in blocks} | earlier

    def _compare(self) -> _Compared:
        names, students = list(self._students), self._students.values()
        owners = [student.owner for student in students]
        words = [[text.words() for text in self.texts(student)] for student in students]
        if not any(words):
            return _Compared({}, [])
        shared: Shared = {}
        writings = Writings(words, owners, _words(self._given[ANY_QUESTION]))
        for one, other, first, second in writings.passages():
            shared.setdefault(names[one], {})[names[other]] = first
            shared.setdefault(names[other], {})[names[one]] = second
        return _Compared(shared, [each.as_text(names, is_code=False) for each in writings.common])

    def _suspect(self) -> list[AnswerMatch]:
        found = []
        for one, sharings in self.shared.items():
            for other, first in sharings.items():
                second = self.shared[other][one]
                if one < other and (first.is_long or second.is_long):
                    sides = self._side(one, first), self._side(other, second)
                    found.append(AnswerMatch(*sides, words=max(first.words, second.words)))
        return sorted(found, key=lambda match: -match.words)

    def _side(self, submission: str, sharing: Sharing) -> AnswerSide:
        student = self._students[submission]
        texts, answers = self.texts(student), self._typesetter.files.details(student.details).answers
        questions = [texts[passage.text].question for passage in sharing.passages]
        # As typed, so that a new typesetter changes none of these hashes.
        typed = {key: "".join(word for a in answers[key] for word in a.text.split()) for key in questions}
        return AnswerSide(submission, {key: _hash(text) for key, text in typed.items()})

    def _sort(self) -> dict[str, list[str]]:
        from grader.engine.similarity.ordering import alike_together  # SciPy is slow to import

        texts = {name: self.texts(student) for name, student in self._students.items()}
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


def _hash(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]
