"""The answers to one question, in the order in which they are marked, and how far each has come."""

from collections import Counter
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from typing import Any, cast

from grader.assignment import Rubric
from grader.core.records.entries import AnswerMark, Entry, Topic, as_text
from grader.core.records.results import SubmissionResult
from grader.core.records.work import BLANK, Work
from grader.core.text import digest
from grader.engine.decisions.marked import MarkedAnswer, State, marked_answer
from grader.engine.decisions.wordings import given_under, wording_hash, wording_of
from grader.engine.scoring.totals import rubric_mark
from grader.marking.live_class import Moment
from grader.marking.snapshot import address_of

TO_MARK = (State.UNMARKED, State.DRAFT, State.CHANGED, State.NEW_ITEMS)
DONE = (State.MARKED, State.IN_SHEET)


@dataclass(frozen=True)
class Judgement:
    """The part of a mark that a marker gives. `earned` is None until they have given a mark."""

    earned: tuple[str, ...] | None = None
    adjustment: float = 0.0
    comments: tuple[str, ...] = ()
    later: bool = False
    draft: bool = False
    advised: tuple[str, ...] = field(default=(), compare=False)
    suggested: tuple[str, ...] = field(default=(), compare=False)

    @property
    def points(self) -> tuple[tuple[str, ...] | None, float]:
        """The part that decides the mark."""
        return self.earned, self.adjustment


@dataclass(frozen=True)
class Answer:
    """One student's answer to a question."""

    student: SubmissionResult
    work: Work
    question: str
    wording: str  # a hash of the question
    rubric: Rubric
    group: str  # the same for identical answers
    marked: MarkedAnswer

    @property
    def made_on(self) -> str:
        """Its hash."""
        return self.work.answers.get(self.question, "")

    @property
    def address(self) -> str:
        """What stands for its submission in an address."""
        return address_of(self.student.submission)

    @property
    def is_blank(self) -> bool:
        """Whether there is nothing at all to read for it."""
        return self.made_on == BLANK

    @property
    def judgement(self) -> Judgement:
        """What it has been given on the marking pages, even if that no longer counts."""
        if not self.marked.ticked:
            return Judgement()
        mark = self.marked.ticked.value
        if self.marked.in_sheet is not None:  # which has replaced the ticks
            return Judgement(comments=mark.comments)
        return Judgement(**{each.name: getattr(mark, each.name) for each in fields(Judgement)})

    def entry(self, judgement: Judgement, by: str, seen: int) -> Entry:
        """The entry in which a marker, who had seen those up to the version `seen`, gives it a judgement."""
        judged, worth = tuple(item.name for item in self.rubric.items), None
        if judgement.earned is not None:  # the tick of a removed item must not come back with its name
            earned = tuple(name for name in judgement.earned if name in judged)
            worth = rubric_mark(self.rubric, earned, judgement.adjustment)
            judgement = replace(judgement, earned=earned)
        mark = AnswerMark(judged, **vars(judgement), by=by, worth=worth)
        entry = given_under(self.work.entry(Topic.MARK, self.question, mark), self.wording)
        return replace(entry, version=seen)

    def entry_unseen(self, judgement: Judgement, by: str, seen: int) -> Entry:
        """The same for an answer that is not on the screen. If it has no mark yet, it keeps its comments."""
        if self.marked.state in (State.UNMARKED, State.DRAFT):
            comments = dict.fromkeys((*self.judgement.comments, *judgement.comments))
            judgement = replace(judgement, comments=tuple(comments))
        return self.entry(judgement, by, seen)

    def amended(self, seen: int, **changes: Any) -> Entry:
        """The entry that changes its mark with no new look at it, so that it stays its giver's."""
        old, by = cast("Entry", self.marked.ticked), self.marked.giver
        value = replace(old.value, by=by, **changes)
        return replace(self.entry(self.judgement, by, seen), value=value, made_on=old.made_on)


class Answers:
    """The answers to a question at one moment. Submissions that were set aside have none."""

    def __init__(self, now: Moment, key: str) -> None:
        self.key, self.question = key, now.questions[key]
        snapshot, self.record = now.snapshot, now.record_of(key)
        wording, rubric = wording_hash(wording_of(self.question)), self.question.rubric
        self.rubric_hash = digest(as_text(rubric))
        self.all: list[Answer] = []
        for name in snapshot.aid.order(key):
            student, work = snapshot.students[name], snapshot.works[name]
            given = (self.record.about(work, topic).get(key) for topic in (Topic.MARK, Topic.NUMBER))
            marked = marked_answer(rubric, *given)
            self.all.append(
                Answer(student, work, key, wording, rubric, snapshot.group_of(student, key), marked)
            )

    def of(self, student: SubmissionResult) -> Answer | None:
        """A submission's answer."""
        return next((answer for answer in self.all if answer.work.name == student.submission), None)

    def in_state(self, *states: State) -> list[Answer]:
        """Those that are in one of these states."""
        return [answer for answer in self.all if answer.marked.state in states]

    def around(self, start: Answer) -> list[Answer]:
        """The others, from the one after `start` round to the one before it."""
        at = next(number for number, answer in enumerate(self.all) if answer is start)
        return self.all[at + 1 :] + self.all[:at]

    def identical(self, answer: Answer) -> list[Answer]:
        """The other answers that are the same as this one."""
        return [other for other in self.all if other.group == answer.group and other is not answer]

    def to_follow(self, answer: Answer) -> list[Answer]:
        """The identical answers that may be given its mark: the unmarked, or else those marked otherwise."""
        if answer.marked.state not in (State.MARKED, State.DRAFT):
            return []
        others = [other for other in self.identical(answer) if other.marked.in_sheet is None]
        unmarked = [other for other in others if other.marked.state in TO_MARK]
        marked = [other for other in others if other.marked.state == State.MARKED]
        return unmarked or [other for other in marked if other.judgement != answer.judgement]

    def comments(self, beside: Answer) -> list[str]:
        """The comments on the other answers, the most used first."""
        marks = (answer.marked.ticked for answer in self.all if answer is not beside)
        used = Counter(text for mark in marks if mark for text in mark.value.comments)
        return [text for text, _ in used.most_common()]


@lru_cache(maxsize=4)
def answers_at(now: Moment, key: str) -> Answers:
    """The answers to a question. A key's request and the next one ask for the same."""
    return Answers(now, key)
