"""The choices that the pages offer about a submission. Each is a button, and the entries that it saves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto

from grader.core.records.decisions import MarkedRow, Override, id_decision
from grader.core.records.entries import Entry, Key, Topic, as_text
from grader.core.records.notes import Kind, Note
from grader.core.records.results import Option, SubmissionResult
from grader.engine.made_on.ledger import digest
from grader.engine.made_on.memory import downloads_of
from grader.engine.made_on.overrides import Decision, decisions_of
from grader.engine.made_on.wordings import given_marks, is_marked_in, wording_key, wording_of
from grader.engine.pipeline.entered_decisions import merge_overrides, quoted
from grader.engine.pipeline.entered_marks import bad_cell_key, is_left_out
from grader.engine.reporting.next_steps import needs_its_reading
from grader.engine.reporting.wording import version_text
from grader.marking.live_class import Moment
from grader.messages import say

TYPED = "typed"  # in an offer that asks for something, the value of each entry that is to hold it


class Ask(StrEnum):
    """What has to be typed or picked beside an offer's button."""

    ID = auto()
    NAME = auto()
    REVIEW = auto()
    SCORE = auto()  # and its reason
    ADAPTER = auto()
    SUBMISSION = auto()


@dataclass(frozen=True)
class Offer:
    """A choice. `about` and the code of `option` are shown beside its button."""

    label: str
    entries: tuple[Entry, ...]
    ask: Ask | None = None
    about: str = ""
    option: Option | None = None
    start: str = ""  # of what is to be typed

    @property
    def name(self) -> str:
        """What a form calls it. A form holds nothing else of it, so it can save only what is on offer."""
        entries = [(entry.key, as_text(entry.value), entry.overrules) for entry in self.entries]
        return digest(self.ask, entries, self.option and self.option.file)


class Offers:
    """Makes offers about the class at one moment."""

    def __init__(self, now: Moment) -> None:
        self._now, self._results = now, now.snapshot.results
        self._in_file = now.snapshot.in_files.overrides
        self._overrides = merge_overrides(self._in_file, now.entries).overrides
        self._assignment, self._language = (
            self._results.settings.load_assignment(),
            self._results.settings.language,
        )

    def identity(self, student: SubmissionResult, ids: Sequence[str] = ()) -> list[Offer]:
        """One offer for each of these IDs, and one for an ID to type."""
        typed = Offer(
            self._say("set_id"),
            self._give_id(student, TYPED),
            Ask.ID,
            start=" ".join(member.student_id for member in student.team),
        )
        return [*(self.team(student, [student_id]) for student_id in ids), typed]

    def team(self, student: SubmissionResult, ids: Sequence[str]) -> Offer:
        """To say that it is the work of these students, and of nobody else."""
        names = self._now.snapshot.in_files.roster.names
        name = ", ".join(names[student_id] for student_id in ids if student_id in names)
        label = self._say("is_team" if len(ids) > 1 else "is_id", id=", ".join(ids), name=name)
        return Offer(label.strip(), self._give_id(student, id_decision(ids)))

    def _give_id(self, student: SubmissionResult, value: object) -> tuple[Entry, ...]:
        return tuple(self._decide(name, "id", value) for name in downloads_of(student))

    def name(self, student: SubmissionResult) -> Offer:
        """To type the student's name."""
        return Offer(self._say("set_name"), (self._decide(student.submission, "name", TYPED),), Ask.NAME)

    def review(self, students: Sequence[SubmissionResult], kind: Kind) -> Offer:
        """To record that their notes of this kind were looked at."""
        entries = tuple(self._decide(student.submission, f"reviewed.{kind}", TYPED) for student in students)
        label = f"review.{kind}" if kind in (Kind.COPY, Kind.NOT_ENROLLED) else "review.other"
        return Offer(self._say(label), entries, Ask.REVIEW)

    def acceptance(self, students: Sequence[SubmissionResult], kind: Kind) -> Offer:
        """To give their agents the scores that they played to, in spite of what failed only in grading."""
        return replace(self.review(students, kind), label=self._say("accept_all"))

    def score(self, student: SubmissionResult, levels: Sequence[str]) -> Offer:
        """To type one score for these agents."""
        entries = tuple(self._decide(student.submission, f"{level}.score", TYPED) for level in levels)
        about = self._level(levels[0]) if len(levels) == 1 else self._say("all_agents")
        return Offer(self._say("set_score"), entries, Ask.SCORE, about)

    def zero(self, student: SubmissionResult, level: str, why: str) -> Offer:
        """To give an agent 0, for a reason that is a message of its own."""
        reason = self._say(f"zero.{why}")
        entry = self._decide(student.submission, f"{level}.score", (0.0, reason))
        return Offer(self._say("give_zero"), (entry,), about=f"{self._level(level)}: {reason}")

    def candidates(self, student: SubmissionResult, level: str) -> Iterator[Offer]:
        """An offer for each thing that may be this level's agent."""
        agent, name = student.levels[level], student.submission
        chosen = self._overrides.get(name, Override()).decisions().get(level)
        for option in agent.options:
            if option.is_class:
                yield replace(self.adapter(student, level), option=option)
                continue
            choice = {"file": option.file, "function": option.function}
            if isinstance(chosen, dict) and "adapter" in chosen:
                choice = chosen
            if option.reading and needs_its_reading(agent):
                choice = choice | {"reading": option.reading}
            yield Offer(
                self._say("choose"), (self._decide(name, level, choice),), None, self._level(level), option
            )

    def adapter(self, student: SubmissionResult, level: str) -> Offer:
        """To type a function that makes the student's code into this level's agent."""
        entry = self._decide(student.submission, level, TYPED)
        function = next(each.functions[0] for each in self._assignment.levels() if each.key == level)
        start = f"def {function}(env_info):\n    "
        return Offer(self._say("use_adapter"), (entry,), Ask.ADAPTER, self._level(level), start=start)

    def counts(self, student: SubmissionResult, others: Sequence[SubmissionResult]) -> Offer:
        """To let this one count, of several with one ID."""
        undone = (self._decide(other.submission, "counts", None) for other in others)
        entries = (self._decide(student.submission, "counts", True), *undone)
        return Offer(self._say("counts"), entries, about=student.submission)

    def versions(self, student: SubmissionResult) -> Iterator[Offer]:
        """An offer to grade each version that was posted on Discord."""
        for posted in student.posted:
            for number in range(1, len(posted.versions) + 1):
                entry = self._decide(posted.download, "version", posted.choice(number))
                yield Offer(
                    self._say("version"), (entry,), about=version_text(posted, number, self._language)
                )

    def set_aside(self, student: SubmissionResult) -> Offer:
        """To leave a submission out of the class."""
        return Offer(self._say("set_aside"), (self._decide(student.submission, "counts", False),))

    def join(self, student: SubmissionResult, parts: Sequence[SubmissionResult]) -> Offer:
        """To grade the others as parts of this one."""
        entries = [self._decide(part.submission, "part_of", student.submission) for part in parts]
        entries += [self._decide(each.submission, "counts", None) for each in (student, *parts)]
        return Offer(self._say("join"), tuple(entries))

    def part_of(self, student: SubmissionResult, likely: str = "") -> Offer:
        """To join this one to the submission that it `likely` belongs to, or else to one that is picked."""
        entries = (
            self._decide(student.submission, "part_of", likely or TYPED),
            self._decide(student.submission, "counts", None),
        )
        if likely:
            return Offer(self._say("part_of"), entries, about=self._say("same_number", other=likely))
        return Offer(self._say("part_of"), entries, Ask.SUBMISSION)

    def link(self, student: SubmissionResult, link: str) -> Offer:
        """To fetch the code that a submission links to, under its student's ID."""
        return Offer(
            self._say("fetch"), (Entry(Key(Topic.LINK, student.submission, link), student.student_id or ""),)
        )

    def confirmation(self, student: SubmissionResult, key: str, note: Note) -> Offer:
        """To say that decisions or marks hold for the changed work too."""
        return Offer(self._say(key), (self._decide(student.submission, key, note.values["made_on"]),))

    def drop_doubted(self, student: SubmissionResult, note: Note) -> Offer:
        """To take back the decisions that the note doubts."""
        doubted = [
            d for d in self._decisions(downloads_of(student)) if d.is_listed_in(note, student.submission)
        ]
        return Offer(self._say("drop"), tuple(self._decide(d.download, d.key, None) for d in doubted))

    def for_orphan(self, student: SubmissionResult, orphan: str) -> list[Offer]:
        """To move to this submission, or to drop, what was decided about a download that is gone."""
        own = self._decisions([orphan])
        parts = [name for name, override in self._overrides.items() if override.part_of == orphan]
        dropped = [self._decide(orphan, decision.key, None) for decision in own]
        moved = [
            self._decide(student.submission, d.key, d.value) for d in own if d.value != student.submission
        ]
        moved += [
            self._decide(p, "part_of", None if p == student.submission else student.submission) for p in parts
        ]
        unjoined = [self._decide(part, "part_of", None) for part in parts]
        about = "; ".join(map(_described, own))
        return [
            Offer(self._say("move"), (*dropped, *moved), about=about),
            Offer(self._say("drop"), (*dropped, *unjoined)),
        ]

    def for_clash(self, note: Note) -> list[Offer]:
        """To choose between an entry and what a file says."""
        values = note.values
        key = Key(Topic(values["topic"]), values["subject"], values["name"])
        entry = self._now.entries.get(key, Entry(key, None))
        return [
            Offer(
                self._say("keep", value=values["on_page"]), (Entry(key, entry.value, values["overrules"]),)
            ),
            Offer(self._say("take", value=values["in_file"], file=values["file"]), (Entry(key, None),)),
        ]

    def for_rewording(self, question: str) -> list[Offer]:
        """To keep a reworded question's marks, or, unless the sheet has some, to take them all back."""
        accepted = Entry(wording_key(question), wording_of(self._results.questions[question]))
        keep = Offer(self._say("same_question"), (accepted,))
        if is_marked_in(self._now.snapshot.in_files.marks, question):
            return [keep]
        cleared = [Entry(entry.key, None) for entry in given_marks(self._now.entries, question)]
        return [keep, Offer(self._say("other_question", count=len(cleared)), (*cleared, accepted))]

    def for_bad_cells(self, student: SubmissionResult) -> Iterator[Offer]:
        """An offer to take for empty each of its cells in the marks sheet that holds no mark."""
        for row, cell in self._bad_cells(student):
            if not is_left_out(self._now.entries, row, cell):
                yield Offer(self._say("leave_out"), (Entry(bad_cell_key(row, cell), True),), about=cell)

    def _bad_cells(self, student: SubmissionResult) -> list[tuple[MarkedRow, str]]:
        rows = self._now.snapshot.rows.get(student.submission, [])
        return [(row, cell) for row in rows for cell, _ in row.bad_cells]

    def withdrawal(self, entry: Entry) -> Offer:
        """To drop an entry."""
        _, subject, name = entry.key
        value = entry.value.value if entry.key.topic == Topic.EXTRA else entry.value
        about = f"{subject}: {_described(Decision(subject, name, value))} ({entry.marker})"
        return Offer(self._say("withdraw"), (Entry(entry.key, None),), about=about)

    def withdrawals(self, student: SubmissionResult) -> Iterator[Offer]:
        """An offer to take back each thing that was decided about a submission, here or in overrides.toml."""
        for decision in self._decisions(downloads_of(student)):
            taken_back = self._decide(decision.download, decision.key, None)
            entry = self._now.entries.get(taken_back.key)
            source = entry.marker if entry and entry.value is not None else "overrides.toml"
            about = f"{decision.download}: {_described(decision)} ({source})"
            yield Offer(self._say("withdraw"), (taken_back,), about=about)
        for name in downloads_of(student):
            for decision in decisions_of(name, self._in_file):
                key = Key(Topic.DECISION, name, decision.key)
                entry = self._now.entries.get(key)
                if entry and entry.value is None and entry.overrules == as_text(decision.value):
                    about = f"{name}: {_described(decision)} (overrides.toml)"
                    yield Offer(self._say("apply_again"), (Entry(key, None),), about=about)
        for (topic, subject, _), entry in self._now.entries.items():
            if topic == Topic.LINK and subject in downloads_of(student) and entry.value is not None:
                yield self.withdrawal(entry)
        for row, cell in self._bad_cells(student):
            if is_left_out(self._now.entries, row, cell):
                about = self._say("left_out", cell=cell)
                yield Offer(self._say("withdraw"), (Entry(bad_cell_key(row, cell), None),), about=about)

    def _decisions(self, downloads: Sequence[str]) -> list[Decision]:
        return [decision for name in downloads for decision in decisions_of(name, self._overrides)]

    def _decide(self, download: str, key: str, value: object) -> Entry:
        """An entry in place of what overrides.toml says, which the page shows."""
        in_file = self._in_file.get(download, Override()).decisions().get(key)
        return Entry(Key(Topic.DECISION, download, key), value, as_text(in_file))

    def _level(self, level: str) -> str:
        return self._assignment.label("level", level, self._language)

    def _say(self, key: str, /, **values: object) -> str:
        return say(f"instructor/marking.offer.{key}", self._language, **values)


def _described(decision: Decision) -> str:
    return f"{decision.key} = {quoted(decision.value)}"
