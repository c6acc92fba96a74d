"""Which entry counts for each piece of work, and whether it still holds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from grader.core.records.decisions import Override
from grader.core.records.entries import (
    ABSENCE,
    ADJUSTMENT,
    DAYS_LATE,
    EXAM,
    UNKNOWN,
    Entries,
    Entry,
    Topic,
)
from grader.core.records.notes import Kind
from grader.core.records.work import Work
from grader.engine.decisions.wordings import given_under


@dataclass(frozen=True)
class Found:
    """The entry that counts for something. If it does not hold, it is a question."""

    entry: Entry
    holds: bool
    replaced: Entry | None = None  # one that holds too, and came before it

    @property
    def rank(self) -> tuple[bool, int]:
        """The latest counts, but not if it is surely about other work and an earlier one is about this."""
        return self.holds or self.entry.made_on == UNKNOWN, self.entry.given_at


@dataclass(frozen=True)
class Decision:
    """What counts for one key of overrides.toml, under the name that its download has now."""

    download: str
    key: str
    value: object  # None if it was taken back
    found: Found
    renewed: Entry  # the same decision, about the work as it is now

    @property
    def is_doubted(self) -> bool:
        """Whether it says something, and may have been about other work."""
        return self.value is not None and not self.found.holds


class Record:
    """The entries, as they bear on the class whose submissions are `works`."""

    def __init__(self, entries: Entries, works: Iterable[Work]) -> None:
        self.entries, self.works = entries, list(works)
        self.shown = [entry for entry in entries.values() if entry.key.topic == Topic.SHOWN]  # oldest first
        sent = (entry for entry in entries.values() if entry.key.topic == Topic.SENT and entry.value)
        self.sent = {entry.key.student: entry for entry in sorted(sent, key=lambda e: e.version)}  # the last
        everything = [*(entry.value for entry in self.shown), *self.works]
        self._last = {key: (name, work) for work in everything for name, key in work.downloads.items()}
        self._names = {(key, name) for work in everything for name, key in work.downloads.items()}
        self.shown_under: dict[str, list[Entry]] = {}  # by a download's name, and by its key
        for entry in self.shown:
            for alias in (*entry.value.downloads, *entry.value.downloads.values()):
                self.shown_under.setdefault(alias, []).append(entry)
        self._now = {
            alias: (name, work)
            for work in self.works
            for name, key in work.downloads.items()
            for alias in (name, key)
        }
        self._keys: dict[str, list[str]] = defaultdict(list)  # by ID, and by name
        for key, (name, work) in self._last.items():
            for alias in (name, *work.ids):
                self._keys[alias].append(key)
        self._filed: dict[tuple[Topic, str], list[Entry]] = defaultdict(list)  # by work, and extras by ID
        for entry in entries.values():
            topic, _, student, key, _ = entry.key
            if entry.value is not None or entry.made_on:
                for under in {key, student if topic == Topic.EXTRA else key}:
                    self._filed[topic, under].append(entry)

    def keys_of(self, work: Work) -> set[str]:
        """Its own keys and its students' other works'. While an ID is not known, a name is all there is."""
        namesakes = (key for name in work.downloads for key in self._keys.get(name, ()))
        return {
            *work.downloads.values(),
            *(key for student in work.ids for key in (student, *self._keys.get(student, ()))),
            *(key for key in namesakes if not (work.ids and self._last[key][1].ids)),
        }

    def showings(self, work: Work) -> list[Entry]:
        """Each showing of it or of a version that is gone, oldest first."""
        keys = (key for key in self.keys_of(work) if key not in self._now or self._now[key][1] is work)
        return sorted((e for key in keys for e in self.shown_under.get(key, ())), key=lambda e: e.version)

    def earlier_details(self, work: Work, marks: Iterable[Entry]) -> str:
        """The stored details that the first of these marks to be about another answer was given for."""
        others = (mark for mark in marks if mark.made_on and not self._holds(mark, work))
        shown = [entry.value for entry in self.showings(work)]
        found = (
            version.details
            for mark in others
            for version in reversed(shown)
            if mark.made_on and version.answers.get(mark.key.name) == mark.made_on.part
        )
        return next(found, "")

    @cached_property
    def holders(self) -> dict[str, Work]:
        """By a work's key, the submission that has it now, or else one that has replaced it."""
        heirs = {key: work for work in self.works for key in self.keys_of(work)}
        return heirs | {key: work for work in self.works for key in work.downloads.values()}

    def called(self, name: str) -> tuple[str, Work] | None:
        """The download that the last run showed under a name, as it is called now, and its submission.

        If that is gone, it is the one that has the name now, or else the submission that has replaced it.
        """
        key = self.shown_key(name)
        heir = self.holders.get(key)
        return self._now.get(key) or self._now.get(name) or ((heir.name, heir) if heir else None)

    def shown_key(self, name: str) -> str:
        """The key of the download that the last run showed under a name, or else that has it now."""
        if name in self.shown_under:
            return str(self.shown_under[name][-1].value.downloads.get(name, ""))
        return self._now[name][1].downloads.get(name, "") if name in self._now else ""

    def is_only_joined(self, shown: Work, now: Work) -> bool:
        """Whether `now` is `shown` with other downloads that were shown too."""
        return set(shown.downloads.values()) < set(now.downloads.values()) <= self.shown_under.keys()

    def about(self, work: Work, topic: Topic) -> dict[str, Found]:
        """What counts for each name of a topic."""
        return _by_name(Found(entry, self._holds(entry, work)) for entry in self._entries(work, topic))

    def _holds(self, entry: Entry, work: Work) -> bool:
        topic, name, _, key, _ = entry.key
        if name == f"reviewed.{Kind.SENT}" and any(
            entry.version < self.sent[i].version for i in self.sent.keys() & work.ids
        ):
            return False  # it was about the message before
        now = work.basis(topic, name, entry.value)
        if not entry.made_on or entry.made_on.covers(now):
            return True
        # A later grader may have given the same files other hashes, which its runs have shown.
        rehashed = (shown.value.basis(topic, name, entry.value) for shown in self.shown_under.get(key, ()))
        return any(entry.made_on.covers(basis) and basis.covers(now) for basis in rehashed)

    def extras(self, work: Work, student: str) -> dict[str, Found]:
        """What counts for each of one student's own values. `student` is empty while there is no ID.

        They follow the student. One that was given to somebody else for this work is a question.
        """
        found = []
        for entry in self._entries(work, Topic.EXTRA):
            name, given_to = entry.key.name, entry.key.student
            fits = self._holds(entry, work)
            has_left_it = entry.key.work in self._last and given_to not in self._last[entry.key.work][1].ids
            if given_to and given_to == student:
                outlasts_the_work = name not in (DAYS_LATE, ADJUSTMENT) and entry.made_on != UNKNOWN
                found.append(Found(entry, fits or outlasts_the_work))
            elif not given_to:
                found.append(Found(entry, fits))
            elif name not in (EXAM, ABSENCE) and (
                has_left_it or (name == DAYS_LATE and given_to in work.ids)
            ):
                found.append(Found(replace(entry, made_on=None), False))
        return _by_name(found)

    def renewed_marks(self, work: Work) -> list[Entry]:
        """Entries that give the work as it is now each mark and extra that is in question for it."""
        found = [("", self.about(work, topic)) for topic in (Topic.MARK, Topic.NUMBER)]
        found += [(student, self.extras(work, student)) for student in work.ids or [""]]
        ticked, numbers = found[0][1], found[1][1]
        for question in ticked.keys() & numbers.keys():  # of the two, only the one that counts
            del (ticked if ticked[question].rank < numbers[question].rank else numbers)[question]
        doubted = [(who, each.entry) for who, by_name in found for each in by_name.values() if not each.holds]
        return [
            given_under(
                work.entry(old.key.topic, old.key.name, old.value, student, old.key.source),
                *(old.made_on.wordings if old.made_on else ()),
            )
            for student, old in doubted
        ]

    def decisions(self, work: Work) -> list[Decision]:
        """Each decision on one of the `works`, and any doubted one that would join a file to it."""
        own = self._decisions[work.key]
        return own + [decision for decision in self._joins.get(work.key, ()) if decision not in own]

    @cached_property
    def overrides(self) -> dict[str, Override]:
        """The decisions that hold, by download."""
        overrides: dict[str, Override] = defaultdict(Override)
        for each in (each for decisions in self._decisions.values() for each in decisions):
            if each.found.holds and each.value is not None:
                overrides[each.download] = overrides[each.download].deciding(each.key, each.value)
        return dict(overrides)

    @cached_property
    def _decisions(self) -> dict[str, list[Decision]]:
        return {work.key: list(self._decide(work)) for work in self.works}

    @cached_property
    def _joins(self) -> dict[str, list[Decision]]:
        joins = defaultdict(list)
        for each in (each for decisions in self._decisions.values() for each in decisions):
            if each.key == "part_of" and each.is_doubted:
                joins[self.holders[each.renewed.value].key].append(each)
        return joins

    def _decide(self, work: Work) -> Iterator[Decision]:
        own = work.name
        subjects = [(name, kind) for name in work.downloads for kind in ("id", "version")]
        for download, kind in (*subjects, (own, "")):
            subject = work.subject(download, kind)
            for key, found in self.about(subject, Topic.DECISION).items():
                if work.subject(download, key) != subject or _has_lapsed(key, found):
                    continue
                value = stored = found.entry.value
                if key == "part_of" and value:
                    if value not in self.holders:
                        continue
                    whole = {key: name for name, key in self.holders[value].downloads.items()}
                    found = replace(found, holds=found.holds and value in whole)
                    stored = value if value in whole else next(iter(whole))
                    value = whole[stored]
                elif isinstance(value, dict) and (work.key, value.get("file")) in self._names:
                    value = value | {"file": own}  # a lone file, which may have been renamed
                renewed = subject.entry(Topic.DECISION, key, stored, source=found.entry.key.source)
                yield Decision(download, key, value, found, renewed)

    def _entries(self, work: Work, topic: Topic) -> list[Entry]:
        return [entry for key in self.keys_of(work) for entry in self._filed.get((topic, key), ())]


def _has_lapsed(key: str, found: Found) -> bool:
    """A review of other work leaves its note open. Only a line that is still in the file may be confirmed.

    That of a sent grade never may, since each change has to be seen.
    """
    is_renewable = found.entry.key.source and key != f"reviewed.{Kind.SENT}"
    return key.startswith("reviewed.") and not (found.holds or is_renewable)


def counting(candidates: Iterable[Found]) -> Found | None:
    """The one that counts. It remembers the one that it replaced, if just one of them is from a file."""
    ranked = sorted(candidates, key=lambda found: found.rank)
    if not ranked:
        return None
    last, is_from_a_file = ranked[-1], bool(ranked[-1].entry.key.source)
    others = [each.entry for each in ranked if each.holds and bool(each.entry.key.source) != is_from_a_file]
    return replace(last, replaced=others[-1]) if others and last.holds else last


def _by_name(candidates: Iterable[Found]) -> dict[str, Found]:
    named = defaultdict(list)
    for found in candidates:
        named[found.entry.key.name].append(found)
    return {name: counting(same) or same[0] for name, same in sorted(named.items())}


def set_aside(works: Sequence[Work], overrides: dict[str, Override]) -> set[str]:
    """The keys of the works that were ruled out, or whose every student has another that was chosen."""
    counts = {work.key: overrides.get(work.name, Override()).counts for work in works}
    chosen = {student for work in works if counts[work.key] for student in work.ids}
    replaced = {work.key for work in works if work.ids and chosen.issuperset(work.ids)}
    return {key for key, said in counts.items() if said is False or (said is None and key in replaced)}
