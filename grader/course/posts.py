"""The record of who posted what on Discord, and when. `grader collect` writes it, and grading reads it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum, auto
from pathlib import Path
from typing import Any

from grader.core.cache import adapter
from grader.core.records.entries import Entry, Key, Topic, as_text
from grader.core.text import digest
from grader.course.database import Database
from grader.course.folder import Course

FILES_FOLDER = Path("discord/files")  # every file that was ever fetched, in a folder for each account
STAMP_FILE = ".collected"  # in a collected folder, so that it is known for one under any name


@dataclass(frozen=True)
class PostedFile:
    """One file of a post."""

    name: str  # in the submission
    stored: str  # in its account's folder of discord/files/
    time: datetime  # of the post, or of the edit that added it
    sha256: str = ""  # empty if it has not been fetched
    is_deleted: bool = False  # from Discord


@dataclass(frozen=True)
class Post:
    """One message, with every file that it has been seen to have."""

    channel: int  # that was collected
    place: int  # that channel, or one of its threads
    time: datetime  # since when it has had this text
    text: str
    files: tuple[PostedFile, ...] = ()
    is_reply: bool = False  # to the bot, which sends grades


class Doubt(StrEnum):
    """Why a version may not be what its student meant to hand in. Each is a message under [doubt]."""

    OVERLAPS = auto()
    REPLACES = auto()
    LACKS = auto()
    DELETED = auto()
    NOT_FETCHED = auto()
    LINK = auto()
    GONE = auto()
    LATE_PART = auto()
    LATE_EXTRA = auto()
    BY_HAND = auto()
    NEWER = auto()
    HOMEWORK = auto()


@dataclass(frozen=True)
class Version:
    """An account's submission as it stood after one of its posts."""

    time: datetime
    files: tuple[PostedFile, ...]
    adds_work: bool  # and not only pictures, text or a link
    doubts: tuple[tuple[Doubt, str], ...] = ()  # each with the file or link that it is about
    link: str = ""  # if that is all there is

    @property
    def contents(self) -> dict[str, str]:
        """The hash of each file, by name."""
        return {file.name: file.sha256 for file in self.files}


@dataclass
class Account:
    """Someone who posted, and what follows from their posts."""

    username: str
    folder: str  # in submissions/ and in discord/files/. It stays when the username changes
    posts: dict[int, Post] = field(default_factory=dict)  # by message
    versions: tuple[Version, ...] = ()  # the oldest first; none if the account handed nothing in
    stated_ids: tuple[tuple[str, ...], ...] = ()  # those that each of its files or texts gives
    placed: dict[str, str] = field(default_factory=dict)  # the hash of each file put in its folder, by name
    usernames: list[str] = field(default_factory=list)  # every one that it has been seen with, in lower case

    def stored(self, course_folder: Path, file: PostedFile) -> Path:
        """Where one of its files is kept."""
        return course_folder / FILES_FOLDER / self.folder / file.stored

    def stamp(self, contents: Mapping[str, str]) -> bytes:
        """What the STAMP_FILE of its folder says once those files have been put there."""
        return digest(self.folder, contents).encode()


@dataclass
class Posts:
    """All that was collected for a course."""

    channels: list[int] = field(default_factory=list)
    accounts: dict[int, Account] = field(default_factory=dict)  # by Discord's number
    is_complete: bool = True  # false while `grader collect` takes in new posts, and if it was cut short


def load_posts(course: Course) -> Posts:
    """What the course's record holds. Call `migrate_posts` first."""
    accounts = {number: value for (number, _), value in recorded(course, Topic.POSTS).items()}
    channels = recorded(course, Topic.CHANNELS).get(("", ""), {})
    return adapter(Posts).validate_python(channels | {"accounts": accounts})


def as_values(posts: Posts) -> dict[tuple[Topic, str, str], object]:
    """The posts as `record` takes them. Each account has its own entry, so that few change at a time."""
    accounts = {(Topic.POSTS, str(number), ""): account for number, account in posts.accounts.items()}
    return {(Topic.CHANNELS, "", ""): replace(posts, accounts={}), **accounts}


def recorded(course: Course, topic: Topic) -> dict[tuple[str, str], Any]:
    """The latest values of a topic by their student and name, the oldest first."""
    entries = Database.of(course).latest(topics=[topic])
    return {(key.student, key.name): entry.value for key, entry in entries.items() if entry.value}


def record(course: Course, values: Mapping[tuple[Topic, str, str], object]) -> None:
    """Saves those that have changed, all or none. Each is given by its topic, student and name."""
    database = Database.of(course)
    before = {key: as_text(e.value) for key, e in database.latest(topics={key[0] for key in values}).items()}
    entries = (Entry(Key(topic, name, student), value) for (topic, student, name), value in values.items())
    if changed := [entry for entry in entries if as_text(entry.value) != before.get(entry.key, "")]:
        database.add(changed)
