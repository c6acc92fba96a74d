"""What grading takes from the record of Discord's posts: which version counts, its time, and its doubts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from grader.core.errors import UsageError
from grader.core.records.notes import Kind, Note, translated
from grader.core.records.posts import HandIn, Posted
from grader.core.records.results import SubmissionResult
from grader.core.text import some
from grader.course.discord_settings import load_discord_settings, pin_accounts
from grader.course.folder import Course
from grader.course.old_posts import migrate_posts
from grader.course.posts import STAMP_FILE, Account, Doubt, load_posts
from grader.engine.intake.downloads.download import Download
from grader.engine.intake.downloads.identity import NAMED_BY_HAND
from grader.engine.scoring.lateness import Clock
from grader.messages import mistake, say


class Collected:
    """The submissions that `grader collect` put in `source`, by their `names`.

    Raises UsageError unless the folders agree with the record, since the days late would be lost.
    """

    def __init__(self, course: Course, source: Path, is_its_folder: bool) -> None:
        migrate_posts(course)
        self._folder, self._source, self._clock = course.folder, source, Clock(course.settings)
        posts = load_posts(course)
        self.problems = [mistake("cut_short")] if is_its_folder and not posts.is_complete else []
        self._accounts = {
            account.folder: (number, account)
            for number, account in posts.accounts.items()
            if account.versions and (is_its_folder or (source / account.folder / STAMP_FILE).exists())
        }
        self.names = set(self._accounts)
        self._require_agreement()
        self._listed = pin_accounts(course, load_discord_settings(course), posts).students
        self._chosen: dict[str, tuple[int, list[tuple[Doubt, str]]]] = {}  # `_choice`, by download
        self._repeats: set[str] = set()

    def as_chosen(self, downloads: Sequence[Download], versions: Mapping[str, str | None]) -> list[Download]:
        """The downloads, each collected one with the files that count. `versions` are as in "1 of 2"."""
        return [
            self._with_version(download, versions.get(download.name))
            if download.name in self._accounts and download.parts == (("", self._source / download.name),)
            else download
            for download in downloads
        ]

    def note_repeats(self, registered: Sequence[Download]) -> None:
        """Remembers the downloads that were joined to a teammate's, being the same work."""
        self._repeats = {name for whole in registered for name in whole.repeats}

    def posted(self, student: SubmissionResult) -> tuple[Posted, ...]:
        """How each of a submission's downloads came from Discord."""
        found = []
        for name in filter(self._chosen.__contains__, (student.submission, *student.joined)):
            number, account = self._accounts[name]
            hand_ins = tuple(
                HandIn(self._clock.shown(v.time), self._clock.days_late(v.time), tuple(v.contents), v.time)
                for v in account.versions
            )
            found.append(Posted(name, number, hand_ins, self._chosen[name][0], name in self._repeats))
        return tuple(found)

    def notes(self, student: SubmissionResult) -> Iterator[Note]:
        """What needs a look in how a submission was posted."""
        for posted in self.posted(student):
            name, account = posted.download, self._accounts[posted.download][1]
            if doubts := self._chosen[name][1]:
                values = {"download": name, "version": str(posted.counting), "of": str(len(posted.versions))}
                yield Note(Kind.WHICH_VERSION, values | translated("doubts", partial(_in_words, doubts)))
            if link := account.versions[posted.counting - 1].link:
                yield Note(Kind.ONLY_A_LINK, {"link": link})
            if ids := self._ids_of_others(posted.account, account, student):
                yield Note(Kind.OTHER_ID, {"account": account.username, "ids": some(sorted(ids))})

    def _require_agreement(self) -> None:
        stamps = {name: account.stamp(account.placed) for name, (_, account) in self._accounts.items()}
        wrong = self.names ^ {path.name for path in self._source.glob("discord-*") if path.is_dir()}
        stamp_files = self._source.glob(f"*/{STAMP_FILE}")
        wrong |= {p.parent.name for p in stamp_files if p.read_bytes() != stamps.get(p.parent.name)}
        if wrong:
            raise UsageError(mistake("not_as_collected", folder=self._source, names=some(sorted(wrong))))

    def _with_version(self, download: Download, decided: str | None) -> Download:
        account = self._accounts[download.name][1]
        number, doubts = self._chosen[download.name] = self._choice(account, decided)
        version = account.versions[number - 1]
        title = " / ".join(file.name for file in version.files if file.name.lower().endswith(NAMED_BY_HAND))
        parts = download.parts  # in submissions/, where the instructor may have mended it
        if version.contents != account.placed:
            parts = tuple((file.name, account.stored(self._folder, file)) for file in version.files)
        doubts += [(Doubt.GONE, str(path)) for _, path in parts if not path.exists()]
        return replace(download, title=title, parts=parts)

    def _choice(self, account: Account, decided: str | None) -> tuple[int, list[tuple[Doubt, str]]]:
        """The number of the version that counts, from 1, and why it may be the wrong one."""
        versions = account.versions
        if decided:
            number, of = map(int, decided.split(" of "))
            return min(number, len(versions)), [] if of == len(versions) else [(Doubt.NEWER, decided)]

        doubts = list(versions[-1].doubts)
        if versions[-1].contents != account.placed:
            doubts.append((Doubt.BY_HAND, account.folder))
        with_work = [version for version in versions if version.adds_work] or [versions[0]]
        last = with_work[-1]
        # A screenshot or a link after the deadline must not make the work late.
        counting = [version for version in versions if not self._clock.may_be_later(version.time, last.time)]
        if len(counting) < len(versions):
            doubts.append((Doubt.LATE_EXTRA, self._clock.shown(versions[-1].time)))
        # Nor may work that came earlier become late unasked, through a new part or by being posted again.
        earlier = [version for version in with_work if self._clock.may_be_later(last.time, version.time)]
        if any(file.sha256 in last.contents.values() for version in earlier for file in version.files):
            doubts.append((Doubt.LATE_PART, self._clock.shown(last.time)))
        return len(counting), doubts

    def _ids_of_others(self, number: int, account: Account, student: SubmissionResult) -> set[str]:
        """The IDs that the account has posted or is listed for, unless all can be its own or its team's."""
        stated = [set(ids) for ids in account.stated_ids]
        every, own = set().union(*stated), set(student.ids)
        listed_for = {student_id for student_id, listed in self._listed.items() if listed == number}
        is_anothers = own and (not listed_for <= own if listed_for else own <= self._listed.keys())
        return every | own | listed_for if is_anothers or (stated and every not in stated) else set()


def _in_words(doubts: Sequence[tuple[Doubt, str]], language: str) -> str:
    return " ".join(say(f"instructor/discord.doubt.{doubt}", language, what=what) for doubt, what in doubts)
