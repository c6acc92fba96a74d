"""The buttons on the pages, each with the entries that it saves: the remedies, and what no line can say."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from grader.core.records.decisions import Override
from grader.core.records.entries import Entry, Topic, as_text, quoted
from grader.core.records.notes import Kind, Note
from grader.core.records.results import SubmissionResult
from grader.core.records.work import Work
from grader.core.text import digest
from grader.engine.decisions.copies import copy_entry
from grader.engine.decisions.from_sheet import bad_cell_key
from grader.engine.decisions.record import Decision
from grader.engine.decisions.wordings import keeping, rewordings
from grader.engine.reporting.remedies import Ask, Remedy
from grader.marking.live_class import Moment
from grader.messages import say


@dataclass(frozen=True)
class Offer:
    """A button, and what it saves."""

    remedy: Remedy
    entries: tuple[Entry, ...]

    @property
    def name(self) -> str:
        """What a form calls it. A form holds nothing else of it, so it can save only what is on offer."""
        entries = [(entry.key, as_text(entry.value), as_text(entry.made_on)) for entry in self.entries]
        return digest(self.remedy.ask, entries)[:16]

    def entries_with(self, typed: object) -> Iterator[Entry]:
        """Its entries, with what the remedy asked for in place of each draft."""
        for entry in self.entries:
            if not self.remedy.ask or entry.value is None:
                yield entry
            elif self.remedy.ask == Ask.ANSWER:
                yield replace(entry, value=replace(entry.value, answer=typed))
            else:
                is_adapter = self.remedy.ask == Ask.ADAPTER
                yield replace(entry, value=entry.value | {"adapter": typed} if is_adapter else typed)


class Offers:
    """Makes offers about the class at one moment."""

    def __init__(self, now: Moment) -> None:
        self._now, self._results = now, now.results
        self._works = {name: work for work in now.record.works for name in work.downloads}

    def of(self, remedy: Remedy) -> Offer:
        """The remedy, with its decisions as entries about the work as it is now."""
        entries = []
        for download, key, value in remedy.decisions:
            if key == "part_of" and not remedy.ask:
                value = self._works[str(value)].key
            elif key.endswith(".reading"):  # the rest of the choice stays
                key = key.removesuffix(".reading")
                chosen = self._now.record.overrides.get(download, Override()).decisions().get(key)
                value = (chosen if isinstance(chosen, dict) else {}) | {"reading": value}
            keys = [f"{level}.score" for level in self._results.ladders] if key == "score" else [key]
            entries += [self._decide(download, each, value) for each in keys]
        return Offer(remedy, tuple({entry.key: entry for entry in entries}.values()))

    def only_on_pages(self, student: SubmissionResult, note: Note) -> list[Offer]:
        """What settles a note through the record itself, and not through a decision."""
        work = self._works[student.submission]
        match note.kind:
            case Kind.LINKED:
                return [
                    self._offer(
                        "fetch", work.entry(Topic.LINK, note.values["link"], student.student_id or "")
                    )
                ]
            case Kind.STALE_MARKS:
                return [self._offer("marks_made_on", *self._now.record.renewed_marks(work))]
            case Kind.STALE_OVERRIDE:
                return self._for_doubted(work)
            case Kind.UNMATCHED | Kind.NO_SUCH_READING:
                return list(self.withdrawals(student))
            case Kind.BAD_MARKS:
                return list(self._for_bad_cells(work))
        return []

    def for_rewording(self, question: str) -> list[Offer]:
        """To keep a reworded question's marks, or, unless the sheet has some, to take them all back."""
        keep = self._offer("same_question", keeping(question, self._results, self._now.entries))
        given = rewordings(self._results, self._now.entries)[question].marks
        if any(entry.key.source for entry in given):
            return [keep]
        cleared = [Entry(entry.key, None) for entry in given]
        return [keep, self._offer("other_question", *cleared, count=len(given))]

    def for_regrade(self, regrades: Sequence[Entry]) -> list[Offer]:
        """To answer a student's unanswered messages, and to say that they need no answer."""
        unanswered = (entry for entry in regrades if entry.value.answer is None)
        entries = tuple(Entry(entry.key, replace(entry.value, answer="")) for entry in unanswered)
        return [
            Offer(Remedy(self._say("answer"), ask=Ask.ANSWER), entries),
            self._offer("no_answer", *entries),
        ]

    def withdrawals(self, student: SubmissionResult) -> Iterator[Offer]:
        """An offer to take back each thing that was decided about a submission, here or in overrides.toml."""
        work = self._works[student.submission]
        for each in self._now.record.decisions(work):
            line = each.found.replaced
            if each.value is not None:
                about = f"{each.download}: {_described(each)} ({each.found.entry.marker})"
                yield self._offer("withdraw", self._decide(each.download, each.key, None), about=about)
            elif line and line.value is not None:
                about = f"{each.download}: {each.key} ({line.marker})"
                yield self._offer("apply_again", Entry(each.found.entry.key, None), about=about)
        for key, entry in self._now.entries.items():
            is_its_own = key.work in work.downloads.values() or entry.value in work.ids
            if key.topic == Topic.LINK and entry.value is not None and is_its_own:
                yield self._offer("withdraw", Entry(key, None), about=f"{key.name} ({entry.marker})")
        yield from self._for_bad_cells(work, left_out=True)
        compared = {key.name for key in self._now.entries if key.topic == Topic.COPY}
        for pair in (p for p in self._now.page.pairs_of(student) if p.decision and p.line in compared):
            about = f"{pair.first}, {pair.second}: {pair.decision}"
            yield self._offer("withdraw", self._decide("", pair.line, None), about=about)

    def _for_doubted(self, work: Work) -> list[Offer]:
        """To say that the decisions that are in question hold for the work as it is, or to drop them."""
        doubted = [d for d in self._now.record.decisions(work) if d.value is not None and not d.found.holds]
        about = "; ".join(map(_described, doubted))
        return [
            self._offer("made_on", *(each.renewed for each in doubted), about=about),
            self._offer("drop", *(self._decide(each.download, each.key, None) for each in doubted)),
        ]

    def _for_bad_cells(self, work: Work, left_out: bool = False) -> Iterator[Offer]:
        """An offer to take for empty each of its cells in the sheet that holds no mark, or no longer to."""
        rows = self._now.snapshot.in_files.marks.rows
        for row in (row for row in rows if row.student_id in work.ids or row.submission in work.downloads):
            for cell, _ in row.bad_cells:
                entry = self._now.entries.get(key := bad_cell_key(row, cell))
                if left_out and entry and entry.value:
                    yield self._offer("withdraw", Entry(key, None), about=self._say("left_out", cell=cell))
                elif not left_out and not (entry and entry.value):
                    yield self._offer("leave_out", Entry(key, True), about=cell)

    def _offer(self, label: str, /, *entries: Entry, about: str = "", **values: object) -> Offer:
        return Offer(Remedy(self._say(label, **values), about=about), entries)

    def _decide(self, download: str, key: str, value: object) -> Entry:
        if not download:
            return copy_entry(self._results, key, value)
        return self._works[download].subject(download, key).entry(Topic.DECISION, key, value)

    def _say(self, key: str, /, **values: object) -> str:
        return say(f"instructor/marking.offer.{key}", self._results.settings.language, **values)


def _described(decision: Decision) -> str:
    return f"{decision.key} = {quoted(decision.value)}"
