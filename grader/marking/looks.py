"""The questions that Settle puts, one at a time, in the order in which they are best answered."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from grader.core.records.decisions import Override
from grader.core.records.entries import DAYS_LATE, EXAM, Entry
from grader.core.records.matches import SharedText
from grader.core.records.notes import Kind
from grader.core.records.results import SubmissionResult
from grader.core.text import digest
from grader.engine.decisions.grades import bears_on_play
from grader.engine.reporting.class_questions import Case, Questions
from grader.engine.reporting.remedies import (
    Question,
    Subject,
    adapting,
    at_any_time,
    for_shared_text,
    remedies,
)
from grader.engine.reporting.wording import about, note_status, note_text
from grader.marking.live_class import Moment
from grader.marking.offers import Offer, Offers
from grader.messages import say

# Whose work it is comes first, since the answer can make other questions needless.
FIRST = [Kind.UNPAIRED, Kind.WEAK_ID, Kind.NO_ID, Kind.CONFLICTING_IDS, Kind.DUPLICATE, Kind.WHICH_VERSION]
ORDER = [*FIRST, *Kind]
BOX_FOR = {Kind.NO_EXAM: EXAM, Kind.DAYS_UNKNOWN: DAYS_LATE, Kind.NO_TIMEZONE: DAYS_LATE}


@dataclass(frozen=True)
class Look:
    """One question: about a note, alike `cases`, a `shared` text, a `reworded` question or a regrade."""

    name: str  # in its address
    kind: Kind
    title: str  # of all such questions
    text: str
    question: Question | None = None
    cases: Sequence[Case] = ()
    topic: str = ""  # names the messages of its cases
    shared: SharedText | None = None
    reworded: str = ""
    is_open: bool = True  # an adapter that works is listed all the same, so that it can be edited
    regrades: Sequence[Entry] = ()  # all that one student has written about their grade
    asker: SubmissionResult | None = None  # their submission, if they still have one

    @property
    def student(self) -> SubmissionResult | None:
        """The one submission that it is about, if any."""
        return self.question.student if self.question else self.asker

    @property
    def box(self) -> str:
        """The box in which each of its cases is answered, if any."""
        return BOX_FOR.get(self.kind, "")


class Looks:
    """The looks of the class at one moment."""

    def __init__(self, now: Moment) -> None:
        self._now, self._results, self.offers = now, now.results, Offers(now)
        self._language = now.results.settings.language
        self._questions = Questions(now.results, self._language)

    @cached_property
    def all(self) -> dict[str, Look]:
        """In order, by name."""
        looks = [*self._for_the_class(), *self._adapters(), *self._regrades]
        in_boxes = defaultdict(list)
        for student in self._results.students:
            for q in self._questions.own(student.submission):
                if q.note.kind in BOX_FOR:
                    in_boxes[q.note.kind].append(q)
                elif q.note.kind not in (Kind.BAD_ADAPTER, Kind.UNMATCHED) or not self.adapter_for(q):
                    looks.append(self._look(q))
        for kind, alike in in_boxes.items():
            cases = [Case(student) for student in {q.student.submission: q.student for q in alike}.values()]
            title = note_status(alike[0].note, self._language)
            looks.append(Look(kind, kind, title, self._say(f"settle.in_boxes.{kind}"), cases=cases))
        return {look.name: look for look in sorted(looks, key=lambda look: ORDER.index(look.kind))}

    @cached_property
    def open(self) -> dict[str, Look]:
        """Those that can be answered now."""
        return {name: look for name, look in self.all.items() if look.is_open and not self.is_playing(look)}

    def after(self, name: str, step: int = 1) -> list[str]:
        """The names of the others, from the next one round to the one before. A `step` of -1 goes back."""
        names = list(self.all)[::step]
        at = names.index(name) if name in self.all else -1
        return [other for other in names[at + 1 :] + names[: at + 1] if other != name]

    def is_playing(self, look: Look) -> bool:
        """Whether a decision that may answer it is still being played. Nobody has to wait for that."""
        if q := look.question:
            return any(self._is_playing(each, q.levels) for each in q.beside or [q.student])
        return any(self._is_playing(case.student, case.levels) for case in look.cases)

    def of(self, student: SubmissionResult) -> list[Look]:
        """A look for each of a submission's open notes, and for each regrade that it waits for."""
        asked = [look for look in self._regrades if look.asker is student]
        return [*map(self._look, self._questions.by_submission[student.submission]), *asked]

    def adapter_for(self, question: Question) -> str:
        """The name of the look in which its agent's adapter is edited; empty if it has none."""
        choices = self._now.record.overrides.get(question.student.submission, Override()).choices
        sources = (choices[level].adapter for level in question.levels if level in choices)
        return next((adapter_look(source) for source in sources if source), "")

    def choices(self, look: Look) -> tuple[list[Offer], list[Offer]]:
        """The usual ways to settle it, and the others. Of alike cases, any number can be chosen at once."""
        if q := look.question:
            usual, others = ([*map(self.offers.of, some)] for some in remedies(q))
            usual[:0] = self.offers.only_on_pages(q.student, q.note)
            return (usual, others) if usual else (others, [])
        if look.regrades:
            return self.offers.for_regrade(look.regrades), []
        if look.reworded:
            return self.offers.for_rewording(look.reworded), []
        own = for_shared_text(look.shared, self._language) if look.shared else [c.remedy for c in look.cases]
        return [self.offers.of(remedy) for remedy in own if remedy], []

    def at_any_time(self, student: SubmissionResult) -> list[Offer]:
        """What may be decided about a submission whether or not it needs a look."""
        return [*map(self.offers.of, at_any_time(Subject(self._results, self._language, student)))]

    def _look(self, q: Question) -> Look:
        name = digest(q.pair.key if q.pair else [q.student.submission, q.levels, q.note.member], q.note.kind)
        text = about([*map(self._now.snapshot.page.level_name, q.levels)], note_text(q.note, q.language))
        return Look(name[:12], q.note.kind, note_status(q.note, q.language), text, q)

    def _for_the_class(self) -> Iterator[Look]:
        for key in self._results.reworded:
            text = self._say("settle.reworded", title=self._results.questions[key].title)
            yield Look(f"wording-{key}", Kind.STALE_MARKS, self._say("overview.reworded"), text, reworded=key)
        for shared in (text for text in self._results.shared_texts if text.given is None):
            yield Look(shared.key, Kind.COPY, self._say("settle.shared"), "", shared=shared)
        for each in self._questions.for_class():
            name, title = digest(each.note.kind, each.shape)[:12], note_status(each.note, self._language)
            yield Look(name, each.note.kind, title, each.text, cases=each.cases, topic=each.topic)

    @cached_property
    def _regrades(self) -> list[Look]:
        title = self._say("settle.regrade")
        work = {student_id: s for s in self._results.students if s.counts for student_id in s.ids}
        looks = []
        for student_id, regrades in self._now.regrades.items():
            sent = self._now.record.sent.get(student_id)
            text = self._say("settle.asks", id=student_id, total=sent.value.total if sent else "?")
            look = Look(f"regrade-{student_id}", Kind.SENT, title, text, topic="regrade", regrades=regrades)
            looks.append(replace(look, asker=work.get(student_id)))
        return looks

    def _adapters(self) -> Iterator[Look]:
        """A look for each adapter, with every agent that it serves."""
        served = defaultdict(list)
        for name, override in self._now.record.overrides.items():
            for level, choice in override.choices.items():
                if choice.adapter and not self._now.students[name].is_superseded:
                    it = Subject(self._results, self._language, self._now.students[name])
                    remedy = adapting(it, level, replace(choice, reading=None), choice.adapter)
                    served[choice.adapter].append(
                        Case(it.student, choice.student_class or "", remedy, [level])
                    )
        for source, cases in served.items():
            notes = (note for case in cases for note in case.student.levels[case.levels[0]].notes)
            fails = any(
                note.kind in (Kind.BAD_ADAPTER, Kind.UNMATCHED) and note.needs_a_look for note in notes
            )
            title, text = self._say("settle.adapters"), self._say("settle.adapter", count=len(cases))
            yield Look(
                adapter_look(source), Kind.BAD_ADAPTER, title, text, None, cases, "edited", is_open=fails
            )

    def _is_playing(self, student: SubmissionResult, levels: Sequence[str]) -> bool:
        """The choice of another level's agent answers nothing about these."""
        work = self._now.snapshot.works[student.submission]
        names = (self._unplayed.get(alias, ()) for alias in (*work.downloads.values(), *work.ids, work.name))
        return any(name in levels or name not in student.levels for some in names for name in some)

    @cached_property
    def _unplayed(self) -> dict[object, set[str]]:
        """The names of the entries that the class has yet to be played with, by what they are about."""
        found: dict[object, set[str]] = defaultdict(set)
        for key, entry in self._now.entries.items():
            if entry.version > self._now.snapshot.results.version and bears_on_play(entry):
                found[key.work or key.student].add(key.name)
                found[entry.value if key.name == "part_of" else None].add(key.name)
        return found

    def _say(self, key: str, /, **values: object) -> str:
        return say(f"instructor/marking.{key}", self._language, **values)


def adapter_look(source: str) -> str:
    """The name of the look in which an adapter is edited."""
    return digest(source)[:12]


@lru_cache(maxsize=2)
def looks_at(now: Moment) -> Looks:
    """The looks. A decision's request and the next one ask for the same."""
    return Looks(now)
