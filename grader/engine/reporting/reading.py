"""Less for a marker to read: alike answers together, repeated text folded, and shared passages marked."""

from collections.abc import Collection, Sequence
from html import escape
from itertools import pairwise

from grader.core.records.results import Results, SubmissionResult
from grader.engine.reporting.class_answers import ClassAnswers
from grader.engine.reporting.typeset import Typesetter
from grader.engine.similarity.prose import highlighted, opening
from grader.engine.similarity.repeats import Repeat
from grader.messages import say

OPENING_WORDS = 10  # of a folded text, shown in its summary


class ReadingAid:
    """A class's answers as a marker reads them. Making one does the slow work; any thread may then use it."""

    def __init__(self, results: Results, typesetter: Typesetter) -> None:
        self._typesetter, self._language = typesetter, results.settings.language
        self._answers = ClassAnswers(results, typesetter)
        self._shared, self._orders = self._answers.shared, self._answers.orders()

    def order(self, question: str) -> list[str]:
        """The submissions that are not set aside, with alike answers together and blank ones last."""
        return list(self._orders[question])

    def html(self, student: SubmissionResult, question: str) -> list[str]:
        """Each version of the answer, or each unsorted text for ANY_QUESTION. It names no classmate.

        Repeats are in <details class="folded">, and shared passages in <mark class="shared">.
        """
        versions = self._typesetter.of_student(student).html.get(question, [])
        sharings = self._shared.get(student.submission, {}).values()
        shown = []
        for number, text in enumerate(self._answers.texts(student)):
            if text.question == question:
                shared = {word for sharing in sharings for word in sharing.words_in(number)}
                shown.append(self._shown(versions[text.version], text.repeats, shared))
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
