"""What needs a look, each with the evidence to show and the choices that settle it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from grader.core.records.matches import Pair, SharedText
from grader.core.records.notes import Kind
from grader.core.records.results import SubmissionResult
from grader.engine.reporting.class_questions import Case, Questions
from grader.engine.reporting.remedies import Question, Subject, at_any_time, for_shared_text, remedies
from grader.engine.reporting.wording import about, note_text
from grader.marking.live_class import Moment
from grader.marking.offers import Offer, Offers
from grader.messages import SHARED, catalogue, say

IN_THE_TABLE = (
    Kind.BAD_MARKS,
    Kind.DAYS_UNKNOWN,
    Kind.NO_TIMEZONE,
    Kind.NO_EXAM,
    Kind.NEAR_JUMP,
    Kind.STALE_MARKS,
)


@dataclass(frozen=True)
class Look:
    """One note, and what to show with it."""

    text: str
    offers: Sequence[Offer]
    levels: Sequence[str] = ()  # of the agents whose code and forfeits are its evidence
    hint: str = ""  # a message under [hint]: what to do away from the pages
    beside: Sequence[SubmissionResult] = ()  # submissions to compare
    pair: Pair | None = None
    shared: SharedText | None = None
    questions: Sequence[str] = ()  # whose answers are to be read again
    has_cells: bool = False  # for days late, the adjustment and the exam
    cases: Sequence[Case] = ()  # of a question for the whole class


class Looks:
    """The looks of the class at one moment."""

    def __init__(self, now: Moment) -> None:
        self._now, self._results, self.offers = now, now.results, Offers(now)
        self._questions = Questions(now.results, now.results.settings.language)

    def for_everyone(self) -> Iterator[Look]:
        """A look for each question to the class, which one answer settles for all that it is about."""
        for text in (text for text in self._results.shared_texts if text.given is None):
            answers = for_shared_text(text, self._results.settings.language)
            yield Look("", [*map(self.offers.of, answers)], shared=text)
        for question in self._questions.for_class():
            decisions = [decision for case in question.cases for decision in case.remedy.decisions]
            label = say(f"instructor/marking.offer.all.{question.topic}", self._results.settings.language)
            answer = replace(question.cases[0].remedy, label=label, decisions=decisions)
            yield Look(
                question.text, [self.offers.of(answer)], hint=f"all.{question.topic}", cases=question.cases
            )

    def of_class(self) -> Iterator[tuple[SubmissionResult, list[Look]]]:
        """Each submission that needs a look of its own."""
        for student in self._results.students:
            if own := self._questions.own(student.submission):
                yield student, [self._look(question) for question in own]

    def of(self, student: SubmissionResult) -> list[Look]:
        """A look for each of a submission's open notes."""
        return [self._look(question) for question in self._questions.by_submission[student.submission]]

    def at_any_time(self, student: SubmissionResult) -> list[Offer]:
        """What may be decided about a submission whether or not it needs a look."""
        return [
            self.offers.of(each)
            for each in at_any_time(Subject(self._results, self._results.settings.language, student))
        ]

    def every_offer(self, student: SubmissionResult | None) -> Iterator[Offer]:
        """All that is on offer about a submission, or else about none in particular."""
        for look in self.of(student) if student else self.for_everyone():
            yield from look.offers
        if student:
            yield from (*self.at_any_time(student), *self.offers.withdrawals(student))
        else:
            for question in self._results.reworded:
                yield from self.offers.for_rewording(question)

    def _look(self, question: Question) -> Look:
        student, note = question.student, question.note
        labels = [self._now.snapshot.page.label("level", level) for level in question.levels]
        offers = [self.offers.of(remedy) for some in remedies(question) for remedy in some]
        has_candidates = any(offer.remedy.option for offer in offers)  # each comes with its own code
        return Look(
            about(labels, note_text(note, question.language)),
            [*self.offers.only_on_pages(student, note), *offers],
            levels=[level for level in question.levels if student.levels[level].play and not has_candidates],
            hint=note.kind if note.kind in catalogue(SHARED, "instructor/marking")["hint"] else "",
            beside=question.with_one_id
            if note.kind in (Kind.DUPLICATE, Kind.TWO_TEAMS, Kind.SET_ASIDE)
            else (),
            pair=question.pair,
            questions=[
                q for q in note.values.get("questions", "").split(", ") if q in self._results.questions
            ],
            has_cells=note.kind in IN_THE_TABLE,
        )
