"""From an account's posts to the versions of its submission. What cannot be known becomes a doubt."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby

from grader.core.text import some
from grader.course.posts import Doubt, Post, PostedFile, Version
from grader.engine.intake.downloads.download import FirstReading
from grader.engine.intake.downloads.repositories import URL, without_password

PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".mov", ".mp4", ".ogg")
PACKAGES = (".pdf", ".zip")
CHATTER = re.compile(r"https://([\w-]+\.)*(discord\.com|discord\.gg|tenor\.com|giphy\.com)/")
PROSE_CHARACTERS = 200  # a post this long may be an answer that was typed into Discord
MOST_TEXTS = 30  # of an account's posts, in its TEXT_FILE


@dataclass(frozen=True)
class _Held:
    """A file, with the agents and the answers that it may hold."""

    file: PostedFile
    agents: frozenset[str]
    work: frozenset[str]  # those agents, and the answers
    ids: frozenset[str]
    is_deleted: bool = False

    @property
    def role(self) -> tuple[str, frozenset[str] | str]:
        """What two posts of the same file share. A new name can make it another answer, or another module."""
        return self.file.sha256, self.work or _unnumbered(self.file.name)

    @property
    def is_package(self) -> bool:
        """Whether it is a report or a zip with code, and so is meant to stand alone."""
        return bool(self.agents) and self.file.name.lower().endswith(PACKAGES)

    def replaces(self, old: "_Held") -> bool:
        """Whether it surely does: by its name, or as a report of the same students."""
        is_report = self.is_package and bool(self.ids) and old.ids <= self.ids
        return old.work <= self.work and (
            is_report or _unnumbered(self.file.name) == _unnumbered(old.file.name)
        )

    def overlaps(self, old: "_Held") -> bool:
        """Whether it has some of that file's work, or may correct it, as helper_1.py does helper.py."""
        is_renamed = _unnumbered(self.file.name) == old.file.name.lower()
        return bool(self.work & old.work) or (is_renamed and not old.work and not is_picture(self.file.name))


class History:
    """The `versions` that an account's posts make, and the `stated_ids` of their files and texts."""

    def __init__(
        self,
        posts: Iterable[Post],
        read: Callable[[PostedFile], FirstReading],
        keep_text: Callable[[str, datetime], PostedFile],
        shared: Mapping[PostedFile, str],
    ) -> None:
        self._shared = shared  # the files that may be another homework's, each with the names of all
        self._keep_text = keep_text  # it stores a text as a TEXT_FILE
        self._posts = sorted(posts, key=lambda post: post.time)
        self._held: list[_Held] = []
        self._doubts: list[tuple[Doubt, str]] = []
        self.versions: list[Version] = []

        fetched = [_held(file, read(file)) for post in self._posts for file in post.files if file.sha256]
        # A file that was deleted and posted again is not deleted.
        there = {held.role for held in fetched if not held.file.is_deleted}
        self._fetched = {held.file: replace(held, is_deleted=held.role not in there) for held in fetched}

        texts = [(post, read(keep_text(post.text, post.time))) for post in self._posts if _may_tell(post)]
        self._with_id = [post for post, reading in texts if reading.identity.ids]
        self._with_link = [post for post, reading in texts if reading.link or _bare_link(post)]
        self._prose = [post for post, r in texts if len(post.text) >= PROSE_CHARACTERS and not r.agents]
        stated = [*(held.ids for held in fetched), *(reading.identity.ids for _, reading in texts)]
        self.stated_ids = {tuple(sorted(ids)) for ids in stated if ids}

        # An edit that adds a file is a post of its own.
        events: list[tuple[datetime, Sequence[PostedFile], str]] = []
        for post in self._posts:
            by_time = groupby(sorted(post.files, key=lambda file: file.time), key=lambda file: file.time)
            events += [(time, list(files), "") for time, files in by_time]
            if link := _bare_link(post):
                events.append((post.time, (), link))
            elif post in self._prose:
                events.append((post.time, (), ""))
        for time, files, link in sorted(events, key=lambda event: event[0]):
            if link:
                self._add_link(time, link)
            elif files:
                self._add_files(time, files)
            elif self._held and self._lacks_answers() and time > self.versions[-1].time:
                self._close(time, adds_work=False)

    def _add_link(self, time: datetime, link: str) -> None:
        if any(held.work for held in self._held):
            self._close(time, adds_work=False, more_doubts=[(Doubt.LINK, link)])
        else:
            self._close(time, adds_work=True, link=link)

    def _add_files(self, time: datetime, files: Sequence[PostedFile]) -> None:
        posted = [self._fetched[file] for file in files if file.sha256]
        missing = [(Doubt.NOT_FETCHED, file.name) for file in files if not file.sha256]
        # The same file again is no new version, and so is never late.
        repeats = {held.role for held in posted}
        known = {held.role for held in self._held}
        new = [held for held in posted if held.role not in known]
        if not new and not missing:
            return

        adds_work = any(not is_picture(held.file.name) for held in new)
        earlier = [held for held in self._held if held.role not in repeats]
        again = [held for held in self._held if held not in earlier]
        doubts: list[tuple[Doubt, str]] = []
        kept = [old for old in earlier if self._stays(old, new, doubts)]
        is_whole = any(held.agents for held in posted) and not doubts and not any(old.work for old in kept)
        if is_whole and any(held.is_package for held in posted):
            kept = []
        self._doubts = [*(() if is_whole else self._doubts), *doubts, *missing]
        self._held = [*kept, *again, *new]
        self._close(time, adds_work)

    def _stays(self, old: _Held, new: Sequence[_Held], doubts: list[tuple[Doubt, str]]) -> bool:
        """Whether an earlier file is still part of the submission. Adds to `doubts` if that is unsure."""
        work, name = frozenset[str]().union(*(held.work for held in new)), old.file.name
        if any(held.file.name.lower() == name.lower() for held in new):
            # Discord calls every pasted picture image.png, and each may be a page of the answers.
            if not old.work <= work or (is_picture(name) and self._lacks_answers()):
                doubts.append((Doubt.LACKS, name))
            return False
        if old.work and old.work <= work:
            if not old.is_deleted and not any(held.replaces(old) for held in new):
                doubts.append((Doubt.REPLACES, name))
            return False
        if old.is_deleted and not old.work and work:
            return False
        doubts += [(Doubt.OVERLAPS, held.file.name) for held in new if held.overlaps(old)]
        return True

    def _close(
        self, time: datetime, adds_work: bool, more_doubts: Sequence[tuple[Doubt, str]] = (), link: str = ""
    ) -> None:
        files = [held.file for held in self._held]
        # An ID may come in a later post. Text that the files make needless stays out, so marks keep holding.
        told = [] if any(held.ids for held in self._held) else list(self._with_id)
        if more_doubts or not any(held.agents for held in self._held):
            told += [post for post in reversed(self._with_link) if post.time <= time]
        if self._lacks_answers():
            told += [post for post in self._prose if post.time <= time]
        if texts := list(dict.fromkeys(post.text for post in told))[:MOST_TEXTS]:
            files.append(self._keep_text("\n\n".join(texts), time))
        self._doubts += more_doubts
        deleted = [(Doubt.DELETED, held.file.name) for held in self._held if held.is_deleted]
        shared = [f"{file.name} ({self._shared[file]})" for file in files if file in self._shared]
        unsorted = [(Doubt.HOMEWORK, some(shared))] if shared else []
        doubts = tuple(dict.fromkeys([*unsorted, *self._doubts, *deleted]))
        self.versions.append(Version(time, tuple(files), adds_work, doubts, link))

    def _lacks_answers(self) -> bool:
        return all(len(held.work) == len(held.agents) for held in self._held)


def _held(file: PostedFile, reading: FirstReading) -> _Held:
    work = {f"agent {level}" for level in reading.agents} | reading.answers
    return _Held(file, reading.agents, frozenset(work), frozenset(reading.identity.ids))


def _may_tell(post: Post) -> bool:
    """Whether its text could hold an ID, a link or an answer."""
    return len(post.text) >= PROSE_CHARACTERS or bool(re.search("[0-9]|://", post.text))


def _bare_link(post: Post) -> str:
    """The link of a post that has no files, unless it is a GIF or leads to another message."""
    links = [] if post.files else [url for url in URL.findall(post.text) if not CHATTER.match(url)]
    return without_password(links[0].rstrip(").,"))[:300] if links else ""


def _unnumbered(name: str) -> str:
    """Discord makes agents_1.py of a second download's "agents (1).py"."""
    return re.sub(r"_[0-9]{1,2}(?=\.\w+$)", "", name.lower())


def has_work(post: Post) -> bool:
    """Whether it has a file that is no picture."""
    return any(not is_picture(file.name) for file in post.files)


def is_picture(name: str) -> bool:
    """Whether a file of this name is one."""
    return name.lower().endswith(PICTURES)
