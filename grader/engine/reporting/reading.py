"""Less for a marker to read: alike answers together, repeated text folded, and shared passages marked."""

from collections.abc import Collection, Iterator, Sequence
from html import escape
from itertools import groupby, pairwise

import numpy as np

from grader.core.records.matches import SharedText
from grader.core.records.results import Results, SubmissionResult
from grader.engine.reporting.class_answers import ClassAnswers
from grader.engine.reporting.typeset import Typesetter
from grader.engine.similarity.passages import words_within
from grader.engine.similarity.prose import Block, blocks_of, highlighted, opening
from grader.engine.similarity.repeats import FEWEST_WORDS, Repeat
from grader.messages import say

OPENING_WORDS = 10  # of a folded text, shown in its summary


class ReadingAid:
    """A class's answers as a marker reads them. Making one does the slow work; any thread may then use it."""

    def __init__(self, results: Results, typesetter: Typesetter) -> None:
        self._typesetter, self._language = typesetter, results.settings.language
        self._answers = ClassAnswers(results, typesetter)
        self._shared, self._orders = self._answers.shared, self._answers.orders()
        counted = [student for student in results.students if not student.is_superseded]
        by_hash = [student.submission for student in sorted(counted, key=lambda student: student.details)]
        self._orders |= {key: by_hash for key, question in results.questions.items() if question.shows_code}
        self._paragraphs = {t.key: self._answers.paragraphs(t) for t in results.shared_texts if not t.is_code}

    def order(self, question: str) -> list[str]:
        """The submissions that are not set aside, with alike answers together and blank ones last."""
        return list(self._orders[question])

    def html(self, student: SubmissionResult, question: str, common: Sequence[SharedText] = ()) -> list[str]:
        """Each version of the answer, or each unsorted text for ANY_QUESTION. It names no classmate.

        Repeats are in <details class="folded">, and shared passages in <mark class="shared">. What it has
        of the `common` texts is folded too, or marked if that was not given out.
        """
        own = [text for text in common if not text.is_code and student.submission in text.holders]
        to_fold = {html for text in own if text.given is not False for html in self._paragraphs[text.key]}
        to_mark = np.array(sorted(p for text in own if text.given is False for p in text.pieces), np.int64)
        versions = self._typesetter.of_student(student).html.get(question, [])
        sharings = self._shared.get(student.submission, {}).values()
        shown = []
        for number, text in enumerate(self._answers.texts(student)):
            if text.question == question:
                shared = {word for sharing in sharings for word in sharing.words_in(number)}
                html = versions[text.version]
                repeats = [*text.repeats, *(_of_many(html, to_fold, text.repeats) if to_fold else ())]
                repeats.sort(key=lambda repeat: repeat.start)
                shown.append(self._shown(html, repeats, shared | words_within(text.words(), to_mark)))
        return shown

    def _shown(self, html: str, repeats: Sequence[Repeat], shared: Collection[int]) -> str:
        cuts = [0, *(cut for repeat in repeats for cut in (repeat.start, repeat.end)), len(html)]
        parts = highlighted([html[start:end] for start, end in pairwise(cuts)], shared)
        for number, repeat in enumerate(repeats):
            summary = self._summary(repeat, html[repeat.start : repeat.end])
            at = 2 * number + 1  # open and folded parts take turns
            parts[at] = f'<details class="folded"><summary>{summary}</summary>{parts[at]}</details>'
        return "".join(parts)

    def _summary(self, repeat: Repeat, html: str) -> str:
        source = "answer" if isinstance(repeat.source, int) else repeat.source
        why = say(f"reading.{source}", self._language, number=repeat.source, words=repeat.words)
        return f"{escape(why)} <q>{opening(html, OPENING_WORDS)}</q>"


def _of_many(html: str, paragraphs: Collection[str], folded: Sequence[Repeat]) -> Iterator[Repeat]:
    """The blocks that are among these paragraphs. A short one may be an answer, and stays open."""

    def is_one(block: Block) -> bool:
        is_folded = any(repeat.start <= block.start < repeat.end for repeat in folded)
        return (
            html[block.start : block.end] in paragraphs and len(block.words) >= FEWEST_WORDS and not is_folded
        )

    for is_shared, group in groupby(blocks_of(html), is_one):
        if is_shared and (run := list(group)):
            yield Repeat(run[0].start, run[-1].end, sum(len(block.words) for block in run), "many")
