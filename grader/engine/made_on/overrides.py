"""Which lines of overrides.toml were written for work that has changed since, or that no run had shown."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from grader.core.records.decisions import Override
from grader.core.records.notes import ONLY_HERE, Kind, Note
from grader.core.records.results import Results, SubmissionResult
from grader.engine.intake.downloads.download import Download
from grader.engine.made_on.ledger import JudgedWork, digest
from grader.engine.made_on.memory import CourseMemory, ShownClass, downloads_of, partners_of
from grader.engine.made_on.versions import CurrentDownloads, DownloadVersion

ABOUT_ONE_DOWNLOAD = ("id", "name", "part_of")  # the other keys are about the whole submission
JOINING = ("id", "part_of")
CODE_REVIEWS = (
    Kind.LIBRARY,
    Kind.FORBIDDEN,
    Kind.COPY,
    Kind.STOPPED,
    *ONLY_HERE,
    Kind.IMPRECISE,
    Kind.TOO_GOOD,
    Kind.HALF_LOADED,
    Kind.HOPELESS,
    Kind.BELOW_RECEIPT,
    Kind.OTHER_RULES,
)
COPY_REVIEW = f"reviewed.{Kind.COPY}"

Names = tuple[str, ...]  # of the downloads that make one submission, its own first


@dataclass(frozen=True)
class Decision:
    """One key of one download in overrides.toml, with its value."""

    download: str
    key: str
    value: object

    @property
    def judgement(self) -> str:
        """Its name in the ledger."""
        return digest("decision", self.download, self.key, self.value)

    @property
    def is_about_code(self) -> bool:
        """Whether it is a score, a choice of agent, or a review of what the code does."""
        if self.key.startswith("reviewed."):
            return self.key.removeprefix("reviewed.") in CODE_REVIEWS
        return self.key not in (*ABOUT_ONE_DOWNLOAD, "counts")

    def label(self, submission: str) -> str:
        """How a note on that submission names it."""
        return self.key if self.download == submission else f'"{self.download}".{self.key}'

    def is_listed_in(self, note: Note, submission: str) -> bool:
        """Whether a note on that submission names it. A name may hold a comma, so the list is not split."""
        return f", {self.label(submission)}, " in f", {note.values['keys']}, "


@dataclass(frozen=True)
class _StaleDecision:
    decision: Decision
    judgement: str
    bears_on: Names


def decisions_of(download: str, overrides: Mapping[str, Override]) -> list[Decision]:
    """Each thing that the overrides decide about the download of that name."""
    values = overrides.get(download, Override()).decisions()
    return [Decision(download, key, value) for key, value in values.items()]


class OverrideCheck:
    """Compares overrides.toml with the work as it is now. `applied` holds the overrides that are not stale.

    Call `drop_stale` before the submissions are graded, and `drop_stale_reviews` and `notes` afterwards.
    """

    def __init__(
        self, memory: CourseMemory, current: CurrentDownloads, overrides: Mapping[str, Override]
    ) -> None:
        self.applied = dict(overrides)
        self._ledger, self._folders, self._current = memory.ledger, memory.folders.values(), current
        self._present = ShownClass(current.versions)  # what a folder would show of the work as it is now
        self._joined_by_hand = {name for name, override in overrides.items() if override.part_of}
        self._confirmed = {made_on for override in overrides.values() for made_on in override.made_on}
        self._stale: list[_StaleDecision] = []
        self._now: dict[str, JudgedWork] = {}  # by judgement
        for made_on in self._confirmed:
            self._ledger.confirm(made_on)

    def drop_stale(self, downloads: Sequence[Download]) -> bool:
        """Takes stale decisions out of `applied`. If there were any, register again and repeat."""
        already = len(self._stale)
        by_id: dict[str, list[Names]] = {}
        for download in downloads:
            for student_id in download.ids:
                by_id.setdefault(student_id, []).append(download.names)
        for download in downloads:
            names = download.names
            namesakes = list(
                dict.fromkeys(other for i in download.ids for other in by_id[i] if other != names)
            )
            for name in names:
                for decision in decisions_of(name, self.applied):
                    if decision.key == "version":  # its value says what it was made on
                        continue
                    if decision.key in ABOUT_ONE_DOWNLOAD or name == names[0]:
                        self._check(decision, names, namesakes)
        return len(self._stale) > already

    def drop_stale_reviews(self, results: Results) -> None:
        """Takes the review of a suspected copy out of `applied` if a partner has turned up since."""
        partners = partners_of(results)
        for student in results.students:
            for decision in decisions_of(student.submission, self.applied):
                if decision.key == COPY_REVIEW:
                    self._check_partners(decision, partners.get(student.submission, ()))

    def notes(self, student: SubmissionResult) -> list[Note]:
        """Notes on its stale and unseen decisions. `student` is as it played, before any score was set."""
        stale = [s for s in self._stale if not set(s.bears_on).isdisjoint(downloads_of(student))]
        unseen = [d for d in self._contradictions(student) if d.judgement in self._ledger.unseen]
        doubts: list[_StaleDecision | Decision] = [*stale, *unseen]
        if not doubts:
            return []
        doubted = {d.judgement: self._now[d.judgement] for d in doubts}
        made_on = self._ledger.offer(doubted)
        if made_on in self._confirmed:  # the line came with the overrides, into a course with no memory
            self._ledger.confirm(made_on)
            unseen = []
        by_kind = {Kind.STALE_OVERRIDE: [s.decision for s in stale], Kind.UNSEEN_OVERRIDE: unseen}
        return [
            Note(
                kind, {"keys": ", ".join(d.label(student.submission) for d in decisions), "made_on": made_on}
            )
            for kind, decisions in by_kind.items()
            if decisions
        ]

    def _check(self, decision: Decision, names: Names, namesakes: Sequence[Names]) -> None:
        judgement, now = decision.judgement, self._work(decision, names, namesakes, self._present)
        if not self._ledger.knows(judgement):
            folders = [folder for folder in self._folders if decision.download in folder.versions]
            shown = [[self._work(decision, names, namesakes, folder)] for folder in folders]
            self._ledger.bind_as_shown(judgement, now, shown)
            if not shown:
                self._ledger.unseen.add(judgement)
        # Without a join, the rest of the submission would be graded as if nothing were missing.
        bears_on = names if decision.key in JOINING else (decision.download,)
        self._drop_unless_it_holds(decision, judgement, now, bears_on)

    def _check_partners(self, decision: Decision, partners: Names) -> None:
        judgement, now = digest("partners", decision.judgement), JudgedWork("", others=partners)
        if not self._ledger.knows(judgement):
            earlier = (folder.submissions.get(decision.download) for folder in self._folders)
            shown = [[JudgedWork("", others=submission.partners)] for submission in earlier if submission]
            self._ledger.bind_as_shown(judgement, now, shown)
        self._drop_unless_it_holds(decision, judgement, now, (decision.download,))

    def _drop_unless_it_holds(
        self, decision: Decision, judgement: str, now: JudgedWork, bears_on: Names
    ) -> None:
        self._now[judgement] = now
        if self._ledger.holds(judgement, now):
            self._ledger.bind(judgement, [now])  # one of its two hashes may be new
        else:
            self._stale.append(_StaleDecision(decision, judgement, bears_on))
            self.applied[decision.download] = self.applied[decision.download].without([decision.key])

    def _work(
        self, decision: Decision, names: Names, namesakes: Sequence[Names], folder: ShownClass
    ) -> JudgedWork:
        """What the decision is about, as the folder showed it."""
        if decision.key in ABOUT_ONE_DOWNLOAD:
            versions = self._current.versions | folder.versions
            own = versions[decision.download].sha256
            if decision.key == "part_of" and decision.value in self._current.versions:
                return JudgedWork(digest(own, versions[str(decision.value)].sha256))
            return JudgedWork(own)
        files = self._files_hash(names, folder)
        if decision.is_about_code:
            return JudgedWork(
                digest(sorted(v.code_hash for v in self._with_code(names, folder))), source=files
            )
        if decision.key != "counts":
            return JudgedWork(files)
        if decision.value:  # it sets all others aside, so each must have been seen
            return JudgedWork(files, others=tuple(self._files_hash(other, folder) for other in namesakes))
        # Setting a submission aside is how the instructor makes way for one that has only just come.
        others = [
            self._files_hash(other, folder if other[0] in folder.versions else self._present)
            for other in namesakes
        ]
        return JudgedWork(digest(files, sorted(others)))

    def _files_hash(self, names: Names, folder: ShownClass) -> str:
        return digest(sorted(version.sha256 for version in self._with_code(names, folder)))

    def _with_code(self, names: Names, folder: ShownClass) -> list[DownloadVersion]:
        """The downloads that hold code. With none, the one that gives the submission its name."""
        versions = folder.versions_of(names, self._current, self._joined_by_hand)
        with_code = [version for version in versions.values() if version.holds_code]
        return with_code or [version for name, version in versions.items() if name == names[0]]

    def _contradictions(self, student: SubmissionResult) -> Iterator[Decision]:
        """The applied decisions that go against what the submission itself shows."""
        for name in downloads_of(student):
            override, stated = self.applied.get(name, Override()), self._current.stated_ids[name]
            if override.ids and stated and set(override.ids).isdisjoint(stated):
                yield Decision(name, "id", override.student_id)
        for level, (score, reason) in self.applied.get(student.submission, Override()).scores.items():
            agent = student.levels[level]
            if score == 0 and agent.score and not any(note.needs_a_look for note in agent.notes):
                yield Decision(student.submission, f"{level}.score", (score, reason))
