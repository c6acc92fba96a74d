"""The evidence of a pair or of a shared text as the pages draw it: what matches, with the rest folded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from grader.core.records.matches import Pair, SharedText
from grader.core.records.results import Results, SubmissionResult
from grader.engine.reporting.class_answers import ClassAnswers
from grader.engine.reporting.listings import Row, code_rows, holds_any
from grader.engine.reporting.typeset import Typesetter
from grader.engine.similarity.lines import TokenLines
from grader.engine.similarity.passages import words_within
from grader.engine.similarity.prose import blocks_of, highlighted

ROOM = 150_000  # bytes, for all the evidence of one pair or text
WRAPPING = 200  # bytes around a stretch, and around each part of one
CONTEXT = 2  # lines of code that stay open on each side of a match


@dataclass(frozen=True)
class Stretch:
    """Neighbouring rows that are all open or all folded."""

    is_open: bool
    size: int  # in lines or words
    parts: list[tuple[str, str]]  # each source with its HTML. Empty if there was no room


@dataclass(frozen=True)
class Column:
    """One submission's code or answers."""

    student: SubmissionResult
    is_code: bool
    agents: list[str]  # the functions that depend on a matching line
    matching: int  # lines or words
    size: int
    stretches: list[Stretch]


class Evidence:
    """Draws the evidence in a class's results."""

    def __init__(self, results: Results, typesetter: Typesetter) -> None:
        self._typesetter, self._answers = typesetter, ClassAnswers(results, typesetter)
        self._students = {student.submission: student for student in results.students}
        self._texts = {text.key: text for text in results.shared_texts}

    def of_pair(self, pair: Pair, room: int | None = None) -> list[list[Column]]:
        """The two sides of its code, and then those of its answers, where it has such evidence."""
        texts = [self._texts[key] for key in pair.texts]
        runs = {run for text in texts if text.is_code for run in text.pieces}
        phrases = sorted(phrase for text in texts if not text.is_code for phrase in text.pieces)
        has_code, has_answers = bool(pair.code or runs), bool(pair.answers or phrases)
        room = (ROOM if room is None else room) // (2 * (has_code + has_answers))
        sides = []
        if has_code:
            sides.append([self._code(name, pair, runs, room) for name in pair.names])
        if has_answers:
            both = pair.names, pair.names[::-1]
            sides.append([self._written(name, other, phrases, room) for name, other in both])
        return sides

    def of_text(self, text: SharedText, room: int | None = None) -> Column:
        """The text, within the submission that has most of it."""
        room = ROOM if room is None else room
        if text.is_code:
            return self._code(text.holders[0], None, set(text.pieces), room)
        return self._written(text.holders[0], "", text.pieces, room)

    def _code(self, name: str, pair: Pair | None, runs: set[int], room: int) -> Column:
        student = self._students[name]
        excerpts = [e for e in self._typesetter.files.details(student.details).excerpts if e.statements]
        lines = set(TokenLines(excerpts).matching(runs, ())) if runs else set()
        if pair and (match := pair.code):
            side = match.first if match.first.submission == name else match.second
            lines.update(side.lines)
            excerpts = excerpts if runs else list(side.among(excerpts))
        involved = [excerpt for excerpt in excerpts if holds_any(excerpt, lines)]
        agents = list(dict.fromkeys(excerpt.function for excerpt in involved or excerpts))
        return _column(student, agents, code_rows(excerpts, lines), room, is_code=True)

    def _written(self, name: str, other: str, phrases: Sequence[int], room: int) -> Column:
        rows = list(self._paragraphs(name, other, phrases))
        return _column(self._students[name], [], rows, room, is_code=False)

    def _paragraphs(self, name: str, other: str, phrases: Sequence[int]) -> Iterator[Row]:
        """Each block of the answers that have one of these phrases, or a passage of the other's."""
        student, wanted = self._students[name], np.array(phrases, np.int64)
        answers, sharing = (
            self._typesetter.of_student(student).html,
            self._answers.shared.get(name, {}).get(other),
        )
        for number, text in enumerate(self._answers.texts(student)):
            if words := words_within(text.words(), wanted) | (sharing.words_in(number) if sharing else set()):
                html, start = answers[text.question][text.version], 0
                blocks = blocks_of(html)
                marked = highlighted([html[block.start : block.end] for block in blocks], words)
                for block, shown in zip(blocks, marked, strict=True):
                    own = range(start, start := start + len(block.words))
                    yield Row(text.question, shown, len(own), len(words.intersection(own)))


def _column(
    student: SubmissionResult, agents: list[str], rows: Sequence[Row], room: int, is_code: bool
) -> Column:
    """The room goes first to the matches, in order, and then to the folds."""
    context = CONTEXT if is_code else 0
    near = {n + step for n, row in enumerate(rows) if row.matching for step in range(-context, context + 1)}
    groups = [
        (is_open, [rows[n] for n in run]) for is_open, run in groupby(range(len(rows)), near.__contains__)
    ]
    shown: list[tuple[bool, list[Row]]] = []
    for is_open, group in groups:
        room -= WRAPPING
        fitting, room = _fitting(group, room) if is_open else (len(group), room)
        shown.append((is_open, group[:fitting]))
        if fitting < len(group):  # all that follows is one fold
            shown.append((False, list(rows[sum(len(each) for _, each in shown) :])))
            break
    stretches = []
    for is_open, group in (each for each in shown if each[1]):
        fitting, left = (len(group), room) if is_open else _fitting(group, room)
        parts = []
        if fitting == len(group):
            by_source = groupby(group, lambda row: row.source)
            room, parts = left, [(source, "".join(row.html for row in own)) for source, own in by_source]
        stretches.append(Stretch(is_open, sum(row.size for row in group), parts))
    matching, size = sum(row.matching for row in rows), sum(row.size for row in rows)
    return Column(student, is_code, agents, matching, size, stretches)


def _fitting(rows: Sequence[Row], room: int) -> tuple[int, int]:
    """How many of the first rows fit, and the room that is left."""
    for number, row in enumerate(rows):
        is_first = number == 0 or rows[number - 1].source != row.source
        needed = len(row.html.encode(errors="replace")) + is_first * (WRAPPING + len(row.source))
        if needed > room:
            return number, room
        room -= needed
    return len(rows), room
