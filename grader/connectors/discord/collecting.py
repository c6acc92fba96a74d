"""Brings a channel's hand-ins into submissions/. It can be stopped at any point, and run again."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from grader.connectors.discord.client import (
    READING,
    Attachment,
    Channel,
    Discord,
    DiscordError,
    Message,
    NotFetchedError,
)
from grader.connectors.discord.names import TEXT_FILE, file_name, folder_name
from grader.connectors.discord.versions import History
from grader.core.capped import Capped
from grader.core.errors import UsageError
from grader.core.files import write_atomically
from grader.core.processes import Progress
from grader.core.text import plain_name
from grader.course.discord_settings import load_discord_settings
from grader.course.folder import Course
from grader.course.lock import locked
from grader.course.posts import POSTS_FILE, Account, Post, PostedFile, Posts, load_record, save_record
from grader.engine.intake.downloads.containers import MOST_BYTES, list_entries
from grader.engine.intake.downloads.download import Download, FirstReading
from grader.engine.intake.downloads.identity import NAMED_BY_HAND
from grader.engine.pipeline.class_grader import first_reading_of
from grader.engine.pipeline.grading import SUBMISSIONS
from grader.engine.scoring.lateness import Clock

MOST_FILES = 200  # that are fetched for one account
# A file that came with its message was uploaded about then.
UPLOAD_BEFORE, UPLOAD_AFTER = timedelta(hours=1), timedelta(seconds=10)


@dataclass
class Collection:
    """What one run found. The lists are lines for the instructor, or names of submissions."""

    posts: Posts
    channels: list[Channel] = field(default_factory=list)
    fetched: int = 0  # files
    new: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    left_alone: list[str] = field(default_factory=list)  # since they were changed by hand
    staff: list[str] = field(default_factory=list)  # whose files were passed over
    in_the_open: set[int] = field(default_factory=set)  # accounts whose files the whole channel can see
    too_large: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)


def collect(
    course: Course,
    discord: Discord,
    channel: int | None,
    progress: Progress = lambda what, done, total: None,
    on_wait: Callable[[], None] = lambda: None,
) -> Collection:
    """Collects that channel, or else all that were collected before. Raises UsageError if Discord refuses."""
    with locked(course, on_wait):
        posts = load_record(course.folder / POSTS_FILE, Posts)
        if channel and channel not in posts.channels:
            posts.channels.append(channel)
        if not posts.channels:
            raise UsageError(
                "Name the channel, as in `grader collect 123456789012345678` or `make collect CHANNEL=…`."
            )
        return _Collector(course, discord, posts, progress).run(channel)


class _Collector:
    def __init__(self, course: Course, discord: Discord, posts: Posts, progress: Progress) -> None:
        self._course, self._discord, self._posts, self._progress = course, discord, posts, progress
        self._settings, self._clock = load_discord_settings(course), Clock(course.settings)
        self._submissions, self._found = course.folder / SUBMISSIONS, Collection(posts)
        by_hand = list_entries(self._submissions) if self._submissions.is_dir() else []
        self._taken = {path.name.lower() for path in by_hand} | {a.folder for a in posts.accounts.values()}

    def run(self, only: int | None) -> Collection:
        posts, began = self._posts, datetime.now(UTC)
        owners = self._discord.owners()
        messages = [
            message for number in ([only] if only else posts.channels) for message in self._read(number)
        ]
        staff = owners | self._settings.staff_in(posts)
        self._found.in_the_open -= staff
        self._found.staff = sorted({m.username for m in messages if m.author in staff and m.attachments})

        posts.is_complete = False
        self._save()
        self._fetch([m for m in messages if m.author not in staff and self._is_recent(m.edited or m.time)])
        with Capped() as reader:
            read = partial(first_reading_of, self._course, self._course.cache(), reader)
            for done, (number, account) in enumerate(posts.accounts.items(), start=1):
                self._make_versions(account, [] if number in staff else [*account.posts.values()], read)
                self._progress("Sorting", done, len(posts.accounts))
        self._save()
        for account in posts.accounts.values():
            self._place(account)
        posts.collected_at, posts.is_complete = began, True
        self._save()
        return self._found

    def _read(self, number: int) -> list[Message]:
        """The channel's messages. Notes each in its account's posts, and what has been deleted."""
        channel, shows_any = self._discord.channel(number), False
        messages: list[Message] = []
        for done, place in enumerate(channel.places, start=1):
            history, is_shown = self._discord.history(place)
            messages += history
            shows_any |= is_shown
            self._progress("Reading", done, len(channel.places))
        if not shows_any:
            doubt = "" if channel.has_messages else "If it is not empty: "
            raise DiscordError(f"Discord shows the bot no message in #{channel.name}. {doubt}{READING}")
        self._found.channels.append(channel)

        present = {message.number for message in messages}
        for account in self._posts.accounts.values():
            for key, post in account.posts.items():
                is_in_sight = post.place in channel.places or not channel.may_hide_threads
                if post.channel == number and key not in present and is_in_sight:
                    files = tuple(replace(file, is_deleted=True) for file in post.files)
                    account.posts[key] = replace(post, files=files)
        for message in sorted(messages, key=lambda message: message.number):
            self._note(message, number)
            if message.attachments and not channel.places[message.place]:
                self._found.in_the_open.add(message.author)
        return messages

    def _note(self, message: Message, channel: int) -> None:
        accounts = self._posts.accounts
        if message.author not in accounts:
            folder = folder_name(message.username, message.author, self._taken)
            accounts[message.author] = Account(message.username, folder)
            self._taken.add(folder)
        account = accounts[message.author]
        account.username, before = message.username, account.posts.get(message.number)

        files = {_number(file): replace(file, is_deleted=True) for file in (before.files if before else ())}
        names: set[str] = set()
        for attachment in message.attachments:
            if attachment.number not in files:
                name = file_name(attachment.name, attachment.title, names)
                time = _time_of(attachment, message, is_added=before is not None)
                files[attachment.number] = PostedFile(name, f"{attachment.number}-{name}", time)
            files[attachment.number] = replace(files[attachment.number], is_deleted=False)
            names.add(files[attachment.number].name.lower())
        time = before.time if before and before.text == message.text else message.edited or message.time
        account.posts[message.number] = Post(channel, message.place, time, message.text, (*files.values(),))

    def _fetch(self, messages: Sequence[Message]) -> None:
        for done, message in enumerate(sorted(messages, key=lambda message: message.number), start=1):
            account = self._posts.accounts[message.author]
            post = account.posts[message.number]
            attachments = {attachment.number: attachment for attachment in message.attachments}
            files = (self._fetched(account, message, attachments.get(_number(f)), f) for f in post.files)
            account.posts[message.number] = replace(post, files=tuple(files))
            self._progress("Downloading", done, len(messages))

    def _fetched(
        self, account: Account, message: Message, attachment: Attachment | None, file: PostedFile
    ) -> PostedFile:
        path, what = account.stored(self._course.folder, file), f"{account.folder}: {file.name}"
        if path.exists():
            return file if file.sha256 else replace(file, sha256=_sha256(path.read_bytes()))
        if not attachment:
            return file
        if sum(bool(f.sha256) for post in account.posts.values() for f in post.files) >= MOST_FILES:
            self._found.too_large.append(f"{what}: the account has posted more than {MOST_FILES} files")
            return file
        try:
            content = self._discord.download(message, attachment, MOST_BYTES)
        except NotFetchedError as error:
            lines = self._found.too_large if attachment.size > MOST_BYTES else self._found.failed
            lines.append(f"{what}: {error}")
            return replace(file, sha256="")
        write_atomically(path, content)
        self._found.fetched += 1
        return replace(file, sha256=_sha256(content))

    def _make_versions(
        self, account: Account, posts: Sequence[Post], read: Callable[[Download, str], FirstReading]
    ) -> None:
        def first_reading(file: PostedFile) -> FirstReading:
            title = file.name if file.name.lower().endswith(NAMED_BY_HAND) else ""
            parts = ((file.name, account.stored(self._course.folder, file)),)
            return read(Download(file.name, parts, title), _sha256(f"{file.name} {file.sha256}".encode()))

        def keep_text(text: str, time: datetime) -> PostedFile:
            content = text.encode(errors="replace")
            file = PostedFile(TEXT_FILE, f"text-{_sha256(content)[:16]}.txt", time, _sha256(content))
            if not (path := account.stored(self._course.folder, file)).exists():
                write_atomically(path, content)
            return file

        history = History(self._recent(posts), first_reading, keep_text)
        account.versions, account.stated_ids = tuple(history.versions), tuple(sorted(history.stated_ids))

    def _recent(self, posts: Sequence[Post]) -> Iterator[Post]:
        for post in posts:
            files = tuple(file for file in post.files if self._is_recent(file.time))
            if files or (not post.files and self._is_recent(post.time)):
                yield replace(post, files=files)

    def _is_recent(self, moment: datetime) -> bool:
        since = self._settings.since
        return not since or moment.astimezone(self._clock.zone or UTC).date() >= since

    def _place(self, account: Account) -> None:
        """Makes the account's folder hold its latest version, unless that would touch a file of someone's."""
        folder = self._submissions / account.folder
        files = account.versions[-1].files if account.versions else ()
        wanted = {file.name: file.sha256 for file in files}
        if wanted == account.placed and folder.exists() == bool(account.versions):
            return
        ours = {*account.placed.items(), *((f.name, f.sha256) for v in account.versions for f in v.files)}
        there = _contents(folder)
        if there is None or not set(there.values()) <= ours:
            self._found.left_alone += [account.folder] if account.versions or account.placed else []
            return
        for path, (name, sha256) in there.items():
            if wanted.get(name) != sha256:
                path.unlink()
        for file in files:
            write_atomically(folder / file.name, account.stored(self._course.folder, file).read_bytes())
        if account.versions:
            folder.mkdir(parents=True, exist_ok=True)  # with no file, it still needs a look
            (self._found.changed if there else self._found.new).append(account.folder)
        elif folder.exists() and not any(folder.iterdir()):
            folder.rmdir()
        account.placed = wanted

    def _save(self) -> None:
        save_record(self._course.folder / POSTS_FILE, self._posts)


def _contents(folder: Path) -> dict[Path, tuple[str, str]] | None:
    """The name and hash of each file in a folder. None if it is, or holds, anything but plain files."""
    if folder.is_symlink() or folder.is_file():
        return None
    paths = list_entries(folder) if folder.exists() else []
    if any(path.is_symlink() or not path.is_file() for path in paths):
        return None
    return {path: (plain_name(path.name), _sha256(path.read_bytes())) for path in paths}


def _time_of(attachment: Attachment, message: Message, is_added: bool) -> datetime:
    """Since when the message has had the file. `is_added` if the message was once seen without it."""
    came_with_it = message.time - UPLOAD_BEFORE <= attachment.uploaded <= message.time + UPLOAD_AFTER
    return message.edited if message.edited and (is_added or not came_with_it) else message.time


def _number(file: PostedFile) -> int:
    return int(file.stored.partition("-")[0])


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
