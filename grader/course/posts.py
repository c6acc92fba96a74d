"""The record of who posted what on Discord, and when. `grader collect` writes it, and grading reads it."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum, auto
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from grader.core.errors import UsageError
from grader.core.files import write_atomically

FOLDER = Path("discord")
POSTS_FILE = FOLDER / "posts.json"
FILES_FOLDER = FOLDER / "files"  # every file that was ever fetched, in a folder for each account
FORMAT = 1

Record = TypeVar("Record")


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


class Doubt(StrEnum):
    """Why a version may not be what its student meant to hand in. Each is a message under [doubt]."""

    OVERLAPS = auto()
    REPLACES = auto()
    LACKS = auto()
    DELETED = auto()
    NOT_FETCHED = auto()
    LINK = auto()
    LATE_PART = auto()
    LATE_EXTRA = auto()
    BY_HAND = auto()
    NEWER = auto()


@dataclass(frozen=True)
class Version:
    """An account's submission as it stood after one of its posts."""

    time: datetime
    files: tuple[PostedFile, ...]
    adds_work: bool  # and not only pictures, text or a link
    is_whole: bool = False  # the post replaced all that came before it
    doubts: tuple[tuple[Doubt, str], ...] = ()  # each with the file or link that it is about
    link: str = ""  # if that is all there is


@dataclass
class Account:
    """Someone who posted, and what follows from their posts."""

    username: str
    folder: str  # in submissions/ and in discord/files/. It stays when the username changes
    posts: dict[int, Post] = field(default_factory=dict)  # by message
    versions: tuple[Version, ...] = ()  # the oldest first; none if the account handed nothing in
    stated_ids: tuple[tuple[str, ...], ...] = ()  # those that each of its files or texts gives
    placed: dict[str, str] = field(default_factory=dict)  # the hash of each file put in its folder, by name

    def stored(self, course_folder: Path, file: PostedFile) -> Path:
        """Where one of its files is kept."""
        return course_folder / FILES_FOLDER / self.folder / file.stored


@dataclass
class Posts:
    """All that was collected for a course."""

    channels: list[int] = field(default_factory=list)
    accounts: dict[int, Account] = field(default_factory=dict)  # by Discord's number
    collected_at: datetime | None = None
    is_complete: bool = True  # false while `grader collect` runs, and after one that was cut short
    format: int = FORMAT


@dataclass(frozen=True)
class _Numbered:
    format: int


def load_record(path: Path, kind: type[Record]) -> Record:
    """One of the records in discord/, or an empty one. Raises UsageError if it is damaged or too new."""
    if not path.exists():
        return kind()
    content = path.read_bytes()
    try:
        if TypeAdapter(_Numbered).validate_json(content).format > FORMAT:
            raise UsageError(f"{path} was written by a newer grader. Update this one.")
        return TypeAdapter(kind).validate_json(content)
    except ValidationError:
        raise UsageError(f"{path} is damaged. Restore it from your copy of the course.") from None


def save_record(path: Path, record: object) -> None:
    """Writes one of the records in discord/, in one step."""
    write_atomically(path, TypeAdapter(type(record)).dump_json(record, indent=1))
