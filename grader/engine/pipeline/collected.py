"""What grading takes from the record of Discord's posts: which version counts, its time, and its doubts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from grader.core.records.decisions import Override
from grader.core.records.notes import Kind, Note, translated
from grader.core.records.posts import HandIn, Posted
from grader.core.records.results import SubmissionResult
from grader.core.text import some
from grader.course.discord_settings import load_discord_settings
from grader.course.folder import Course
from grader.course.posts import POSTS_FILE, Account, Doubt, Posts, Version, load_record
from grader.engine.intake.downloads.download import Download
from grader.engine.intake.downloads.identity import NAMED_BY_HAND
from grader.engine.made_on.memory import downloads_of
from grader.engine.scoring.lateness import Clock
from grader.messages import mistake, say


@dataclass(frozen=True)
class _Choice:
    number: int  # of the version that counts, from 1
    doubts: tuple[tuple[Doubt, str], ...]


class Collected:
    """The submissions that `grader collect` put in `source`. No other is ever taken for one of them."""

    def __init__(self, course: Course, source: Path, is_its_folder: bool) -> None:
        self._folder, self._source = course.folder, source
        posts = load_record(course.folder / POSTS_FILE, Posts) if is_its_folder else Posts()
        self.problems = [] if posts.is_complete else [mistake("cut_short")]
        self._clock = Clock(course.settings)
        self._accounts = {a.folder: (number, a) for number, a in posts.accounts.items() if a.versions}
        self._listed = load_discord_settings(course).accounts_in(posts) if self._accounts else {}
        self._chosen: dict[str, _Choice] = {}  # by download
        self._paths: dict[str, set[Path]] = {}  # of each of those
        self._repeats: set[str] = set()

    @property
    def names(self) -> set[str]:
        """Of their folders."""
        return set(self._accounts)

    def as_chosen(self, downloads: Sequence[Download], overrides: Mapping[str, Override]) -> list[Download]:
        """The downloads, each collected one with the files of the version that counts."""
        return [
            self._with_version(download, overrides.get(download.name, Override()).version)
            if download.name in self._accounts and download.parts == (("", self._source / download.name),)
            else download
            for download in downloads
        ]

    def note_repeats(self, registered: Sequence[Download]) -> None:
        """Finds the downloads that were joined to a teammate's without their files, being the same work."""
        for whole in registered:
            paths = {path for _, path in whole.parts}
            self._repeats |= {name for name in whole.joined if not self._paths.get(name, paths) <= paths}

    def posted(self, student: SubmissionResult) -> tuple[Posted, ...]:
        """How each of a submission's downloads came from Discord."""
        found = []
        for name in filter(self._chosen.__contains__, downloads_of(student)):
            number, account = self._accounts[name]
            hand_ins = tuple(map(self._hand_in, account.versions))
            found.append(Posted(name, number, hand_ins, self._chosen[name].number, name in self._repeats))
        return tuple(found)

    def notes(self, student: SubmissionResult) -> Iterator[Note]:
        """What needs a look in how a submission was posted."""
        for posted in self.posted(student):
            name, account = posted.download, self._accounts[posted.download][1]
            if doubts := self._chosen[name].doubts:
                values = {"download": name, "version": str(posted.counting), "of": str(len(posted.versions))}
                yield Note(Kind.WHICH_VERSION, values | translated("doubts", partial(_in_words, doubts)))
            if link := account.versions[posted.counting - 1].link:
                yield Note(Kind.ONLY_A_LINK, {"link": link})
            if ids := self._ids_of_others(posted.account, account, student):
                yield Note(Kind.OTHER_ID, {"account": account.username, "ids": some(sorted(ids))})

    def _with_version(self, download: Download, decided: str | None) -> Download:
        account = self._accounts[download.name][1]
        choice = self._chosen[download.name] = self._choice(account, decided)
        version = account.versions[choice.number - 1]
        title = " / ".join(file.name for file in version.files if file.name.lower().endswith(NAMED_BY_HAND))
        parts = download.parts  # in submissions/, where the instructor may have mended it
        if not _is_placed(version, account):
            parts = tuple((file.name, account.stored(self._folder, file)) for file in version.files)
        self._paths[download.name] = {path for _, path in parts}
        return replace(download, title=title, parts=parts)

    def _choice(self, account: Account, decided: str | None) -> _Choice:
        versions = account.versions
        if decided:
            number, of = map(int, decided.split(" of "))
            return _Choice(
                min(number, len(versions)), () if of == len(versions) else ((Doubt.NEWER, decided),)
            )

        doubts = list(versions[-1].doubts)
        if not _is_placed(versions[-1], account):
            doubts.append((Doubt.BY_HAND, account.folder))
        with_work = [version for version in versions if version.adds_work] or [versions[0]]
        last = with_work[-1]
        # A screenshot or a link after the deadline must not make the work late.
        counting = [version for version in versions if not self._clock.may_be_later(version.time, last.time)]
        if len(counting) < len(versions):
            doubts.append((Doubt.LATE_EXTRA, self._clock.shown(versions[-1].time)))
        # A late file may as well be a question's example as a correction.
        began = next((version for version in reversed(with_work) if version.is_whole), with_work[0])
        if self._clock.may_be_later(last.time, began.time):
            doubts.append((Doubt.LATE_PART, self._clock.shown(last.time)))
        return _Choice(len(counting), tuple(doubts))

    def _hand_in(self, version: Version) -> HandIn:
        files = tuple(file.name for file in version.files)
        return HandIn(self._clock.shown(version.time), self._clock.days_late(version.time), files)

    def _ids_of_others(self, number: int, account: Account, student: SubmissionResult) -> set[str]:
        """The IDs that the account has posted or is listed for, unless all can be its own or its team's."""
        stated = [set(ids) for ids in account.stated_ids]
        every, own = set().union(*stated), set(student.ids)
        listed_for = {student_id for student_id, listed in self._listed.items() if listed == number}
        is_anothers = own and (not listed_for <= own if listed_for else own <= self._listed.keys())
        return every | own | listed_for if is_anothers or (stated and every not in stated) else set()


def _is_placed(version: Version, account: Account) -> bool:
    return account.placed == {file.name: file.sha256 for file in version.files}


def _in_words(doubts: Sequence[tuple[Doubt, str]], language: str) -> str:
    return " ".join(say(f"instructor/discord.doubt.{doubt}", language, what=what) for doubt, what in doubts)
