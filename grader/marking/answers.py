"""The answers to one question, in the order in which they are marked, and how far each has come."""

from collections import Counter
from dataclasses import dataclass, replace

from grader.core.records.entries import AnswerMark, Entry, Key, Topic
from grader.core.records.results import SubmissionResult
from grader.engine.made_on.answers import BLANK
from grader.engine.made_on.entries import MarkedAnswer, State, marked_answer
from grader.engine.made_on.memory import stale_columns
from grader.marking.live_class import Moment
from grader.marking.snapshot import address_of

TO_MARK = (State.UNMARKED, State.CHANGED, State.NEW_ITEMS, State.CLASH)
DONE = (State.MARKED, State.IN_SHEET)


@dataclass(frozen=True)
class Judgement:
    """The part of a mark that a marker gives. `earned` is None until they have given a mark."""

    earned: tuple[str, ...] | None = None
    adjustment: float = 0.0
    comments: tuple[str, ...] = ()
    later: bool = False


@dataclass(frozen=True)
class Answer:
    """One student's answer to a question."""

    student: SubmissionResult
    question: str
    made_on: str  # its hash
    group: str  # the same for identical answers
    marked: MarkedAnswer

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
        if not self.marked.entry:
            return Judgement()
        mark = self.marked.entry.value
        return Judgement(mark.earned, mark.adjustment, mark.comments, mark.later)

    def entry(self, judgement: Judgement, judged: tuple[str, ...], seen: int, in_sheet: str) -> Entry:
        """The entry that gives it this judgement, by the rubric items `judged`.

        The marker had seen the entries up to the version `seen`, and `as_text` of the sheet's mark.
        """
        student = self.student
        if judgement.earned:  # the tick of a removed item must not come back with its name
            judgement = replace(judgement, earned=tuple(name for name in judgement.earned if name in judged))
        source = "" if self.is_blank else student.sha256  # whatever turns up for a blank one is new to them
        mark = AnswerMark(self.made_on, source, student.student_id, judged, **vars(judgement))
        return Entry(Key(Topic.MARK, student.submission, self.question), mark, in_sheet, seen)

    def entry_unseen(self, judgement: Judgement, judged: tuple[str, ...], seen: int) -> Entry:
        """The same for an answer that is not on the screen, whose sheet mark the marker has not seen.

        If it has no mark yet, it keeps the comments that it was given.
        """
        entry = self.marked.entry
        if self.marked.state == State.UNMARKED:
            comments = dict.fromkeys((*self.judgement.comments, *judgement.comments))
            judgement = replace(judgement, comments=tuple(comments))
        return self.entry(judgement, judged, seen, entry.overrules if entry else "")


class Answers:
    """The answers to a question at one moment. Submissions that were set aside have none."""

    def __init__(self, now: Moment, key: str) -> None:
        self.key, self.question = key, now.questions[key]
        snapshot = now.snapshot
        entries = snapshot.owners.sort(
            entry for (topic, _, name), entry in now.entries.items() if name == key and topic == Topic.MARK
        )
        self.all: list[Answer] = []
        for name in snapshot.aid.order(key):
            student, made_on = snapshot.students[name], snapshot.hashes[name].get(key, "")
            in_sheet = snapshot.in_sheet(name).answers.get(key)
            marked = marked_answer(
                student, made_on, self.question.rubric, entries.get((name, key), []), in_sheet
            )
            if marked.state == State.IN_SHEET and key in stale_columns(student):
                marked = replace(marked, state=State.CHANGED)
            self.all.append(Answer(student, key, made_on, snapshot.group_of(student, key), marked))

    def of(self, student: SubmissionResult) -> Answer | None:
        """A submission's answer."""
        return next((answer for answer in self.all if answer.student is student), None)

    def in_state(self, *states: State) -> list[Answer]:
        """Those that are in one of these states."""
        return [answer for answer in self.all if answer.marked.state in states]

    def around(self, start: Answer | None) -> list[Answer]:
        """The others, from the one after `start` round to the one before it."""
        if not start:
            return self.all
        at = next(number for number, answer in enumerate(self.all) if answer is start)
        return self.all[at + 1 :] + self.all[:at]

    def identical(self, answer: Answer) -> list[Answer]:
        """The other answers that are the same as this one."""
        return [other for other in self.all if other.group == answer.group and other is not answer]

    def to_follow(self, answer: Answer) -> list[Answer]:
        """The identical answers that may be given its mark: the unmarked, or else those marked otherwise."""
        if answer.marked.state != State.MARKED:
            return []
        others = [other for other in self.identical(answer) if other.marked.in_sheet is None]
        unmarked = [other for other in others if other.marked.state in TO_MARK]
        marked = [other for other in others if other.marked.state == State.MARKED]
        return unmarked or [other for other in marked if other.judgement != answer.judgement]

    def comments(self, beside: Answer) -> list[str]:
        """The comments on the other answers, the most used first."""
        used = Counter(
            text for answer in self.all if answer is not beside for text in answer.judgement.comments
        )
        return [text for text, _ in used.most_common()]
