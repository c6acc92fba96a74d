"""Which lines of overrides.toml were written for work that has changed since, or that no run had shown."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from grader.core.records.decisions import Override
from grader.core.records.notes import Kind, Note
from grader.core.records.results import Results, SubmissionResult
from grader.engine.intake.downloads.register import HandIn
from grader.engine.made_on.inventory import Inventory, Version
from grader.engine.made_on.ledger import Content, digest
from grader.engine.made_on.record import Record, partners_of

ABOUT_THE_ENTRY = ("id", "name", "part_of")  # the other keys are about the hand-in's code
JOINING = ("id", "part_of")
CODE_REVIEWS = (
    Kind.LIBRARY,
    Kind.FORBIDDEN,
    Kind.COPY,
    Kind.STOPPED,
    Kind.TOO_HEAVY,
    Kind.HALF_LOADED,
    Kind.HOPELESS,
    Kind.BELOW_RECEIPT,
    Kind.OTHER_RULES,
)
COPY_REVIEW = f"reviewed.{Kind.COPY}"


@dataclass(frozen=True)
class Decision:
    entry: str
    key: str
    value: object

    @property
    def judgement(self) -> str:
        return digest("decision", self.entry, self.key, self.value)

    @property
    def is_about_code(self) -> bool:
        """Whether it is a score, a choice of agent, or a review of what the code does."""
        if self.key.startswith("reviewed."):
            return self.key.removeprefix("reviewed.") in CODE_REVIEWS
        return self.key not in (*ABOUT_THE_ENTRY, "counts")

    def label(self, submission: str) -> str:
        """How a note on that submission names it."""
        return self.key if self.entry == submission else f'"{self.entry}".{self.key}'


@dataclass(frozen=True)
class _Doubt:
    decision: Decision
    judgement: str
    now: Content
    entries: Sequence[str]  # whose grades it bears on


def decisions_of(entry: str, overrides: Mapping[str, Override]) -> list[Decision]:
    values = overrides[entry].decisions() if entry in overrides else {}
    return [Decision(entry, key, value) for key, value in values.items()]


class OverrideCheck:
    """Call `drop_stale` before the hand-ins are graded, and `drop_stale_reviews` and `notes` afterwards."""

    def __init__(self, record: Record, present: Inventory, overrides: Mapping[str, Override]) -> None:
        self.record, self.ledger, self.present = record, record.ledger, present
        self.applied = dict(overrides)
        self._joined_by_hand = {name for name, override in overrides.items() if override.part_of}
        self._confirmed = {override.made_on for override in overrides.values()}
        self._stale: list[_Doubt] = []
        self._now: dict[str, Content] = {}  # by judgement
        for made_on in self._confirmed:
            self.ledger.confirm(made_on)

    def drop_stale(self, hand_ins: Sequence[HandIn]) -> bool:
        """Takes stale decisions out of `applied`. If there were any, register again and repeat."""
        already = len(self._stale)
        by_id: dict[str | None, list[tuple[str, ...]]] = {}
        for hand_in in hand_ins:
            by_id.setdefault(hand_in.student_id, []).append((hand_in.entry.name, *hand_in.joined))
        for hand_in in hand_ins:
            names = (hand_in.entry.name, *hand_in.joined)
            namesakes = [
                other for other in by_id[hand_in.student_id] if hand_in.student_id and other != names
            ]
            for name in names:
                for decision in decisions_of(name, self.applied):
                    if decision.key in ABOUT_THE_ENTRY or name == names[0]:
                        self._check(decision, names, namesakes)
        return len(self._stale) > already

    def drop_stale_reviews(self, results: Results) -> None:
        """A review of a suspected copy says nothing about a partner who turns up later."""
        partners = partners_of(results)
        for name in (student.submission for student in results.students):
            for decision in decisions_of(name, self.applied):
                if decision.key == COPY_REVIEW:
                    self._check_partners(decision, partners.get(name, ()))

    def notes(self, student: SubmissionResult) -> list[Note]:
        """`student` is as it played, before any score was set."""
        names = {student.submission, *student.joined}
        stale = [doubt for doubt in self._stale if not names.isdisjoint(doubt.entries)]
        unseen = [d for d in self._contradictions(student) if d.judgement in self.ledger.unseen]
        if not stale and not unseen:
            return []
        doubted = {d.judgement: d.now for d in stale} | {d.judgement: self._now[d.judgement] for d in unseen}
        made_on = self.ledger.offer(doubted)
        if made_on in self._confirmed:  # the line came with the overrides, into a course with no record
            self.ledger.confirm(made_on)
            unseen = []
        notes = []
        for kind, decisions in (
            (Kind.STALE_OVERRIDE, [doubt.decision for doubt in stale]),
            (Kind.UNSEEN_OVERRIDE, unseen),
        ):
            if keys := ", ".join(decision.label(student.submission) for decision in decisions):
                notes.append(Note(kind, {"keys": keys, "made_on": made_on}))
        return notes

    def _check(self, decision: Decision, names: Sequence[str], namesakes: Sequence[Sequence[str]]) -> None:
        judgement = decision.judgement
        now = self._now[judgement] = self._content(decision, names, namesakes, as_shown=False)
        if not self.ledger.knows(judgement):
            if decision.entry in self.record.entries:
                self.ledger.bind(judgement, [self._content(decision, names, namesakes, as_shown=True)])
            else:
                self.ledger.bind(judgement, [now])
                self.ledger.unseen.add(judgement)
        if self.ledger.holds(judgement, now):
            self.ledger.bind(judgement, [now])  # one of its two hashes may be new
        else:
            # Without it, the rest of the hand-in would be graded as if nothing were missing.
            self._drop(
                _Doubt(decision, judgement, now, names if decision.key in JOINING else [decision.entry])
            )

    def _check_partners(self, decision: Decision, partners: tuple[str, ...]) -> None:
        judgement, now = digest("partners", decision.judgement), Content("", others=partners)
        if not self.ledger.knows(judgement):
            shown = self.record.hand_ins.get(decision.entry)
            self.ledger.bind(judgement, [Content("", others=shown.partners) if shown else now])
        if not self.ledger.holds(judgement, now):
            self._drop(_Doubt(decision, judgement, now, [decision.entry]))

    def _drop(self, doubt: _Doubt) -> None:
        entry = doubt.decision.entry
        self._stale.append(doubt)
        self.applied[entry] = self.applied[entry].without([doubt.decision.key])

    def _content(
        self, decision: Decision, names: Sequence[str], namesakes: Sequence[Sequence[str]], as_shown: bool
    ) -> Content:
        """What the decision is about: now, or as it was last shown."""
        if decision.key in ABOUT_THE_ENTRY:
            entries = self.record.entries if as_shown else self.present.entries
            if decision.key == "part_of" and decision.value in self.present.entries:
                whole = entries.get(str(decision.value)) or self.present.entries[str(decision.value)]
                return Content(digest(entries[decision.entry].sha256, whole.sha256))
            return Content(entries[decision.entry].sha256)
        code = self._code(names, as_shown)
        if decision.is_about_code:
            return Content(digest(sorted(v.code_hash for v in self._with_code(names, as_shown))), source=code)
        if decision.key != "counts":
            return Content(code)
        if decision.value:  # it sets all others aside, so each must have been seen
            return Content(code, others=tuple(self._code(other, as_shown) for other in namesakes))
        # Setting a hand-in aside is how the instructor makes way for one that has only just come.
        others = [self._code(other, as_shown and other[0] in self.record.entries) for other in namesakes]
        return Content(digest(code, sorted(others)))

    def _code(self, names: Sequence[str], as_shown: bool) -> str:
        return digest(sorted(version.sha256 for version in self._with_code(names, as_shown)))

    def _with_code(self, names: Sequence[str], as_shown: bool) -> list[Version]:
        """The downloads that hold code. With none, the one that gives the submission its name."""
        versions: dict[str, Version] = {name: self.present.entries[name] for name in names}
        if as_shown:
            versions = self.record.as_shown(names, self.present, self._joined_by_hand)
        with_code = [version for version in versions.values() if version.holds_code]
        return with_code or [version for name, version in versions.items() if name == names[0]]

    def _contradictions(self, student: SubmissionResult) -> Iterator[Decision]:
        """The applied decisions that go against what the hand-in itself shows."""
        for name in (student.submission, *student.joined):
            student_id, stated = self.applied.get(name, Override()).student_id, self.present.stated_ids[name]
            if student_id and stated and student_id not in stated:
                yield Decision(name, "id", student_id)
        for level, given in self.applied.get(student.submission, Override()).scores.items():
            agent = student.levels[level]
            if given[0] == 0 and agent.score and not any(note.needs_a_look for note in agent.notes):
                yield Decision(student.submission, f"{level}.score", given)
