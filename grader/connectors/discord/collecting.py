"""Brings a channel's hand-ins into submissions/. It can be stopped at any point, and run again."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from hikari import Attachment, Message

from grader.connectors.discord.client import READING, Channel, Discord, DiscordError, files_in, text_in
from grader.connectors.discord.homeworks import Homework, rest_of_term, with_homeworks
from grader.connectors.discord.names import TEXT_FILE, file_name, folder_name
from grader.connectors.discord.regrades import collect_regrades, unanswered
from grader.connectors.discord.versions import History, has_work
from grader.core.capped import Capped
from grader.core.errors import UsageError
from grader.core.files import write_atomically
from grader.core.processes import Progress
from grader.core.records.entries import Topic
from grader.core.text import plain_name
from grader.course.database import Database
from grader.course.discord_settings import load_discord_settings, pin_accounts
from grader.course.folder import Course
from grader.course.lock import locked
from grader.course.old_posts import migrate_posts
from grader.course.posts import (
    STAMP_FILE,
    Account,
    Post,
    PostedFile,
    Posts,
    as_values,
    load_posts,
    record,
    recorded,
)
from grader.engine.intake.downloads.containers import MOST_BYTES, list_entries
from grader.engine.intake.downloads.download import Download, FirstReading
from grader.engine.intake.downloads.hashes import sha256_of
from grader.engine.intake.downloads.identity import NAMED_BY_HAND
from grader.engine.pipeline.class_grader import first_reading_of
from grader.engine.pipeline.grading import SUBMISSIONS

MOST_FILES = 200  # that are fetched for one account
UPLOAD = timedelta(seconds=10)  # a file that came with its message was uploaded no later than this after it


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
    too_large: list[str] = field(default_factory=list)  # or past the MOST_FILES
    for_others: dict[str, list[str]] = field(default_factory=dict)  # by homework, who posted files for it
    failed: list[str] = field(default_factory=list)
    regrades: dict[str, list[str]] = field(default_factory=dict)  # by homework, who waits for an answer
    unread: list[str] = field(default_factory=list)  # students whose replies the bot may no longer read


def collect(
    course: Course,
    discord: Discord,
    channel: int | None,
    progress: Progress = lambda what, done, total: None,
    on_wait: Callable[[], None] = lambda: None,
) -> Collection:
    """Collects that channel, or else all that were collected before. Raises UsageError if Discord refuses."""
    with locked(course, on_wait):
        Database.of(course).require()
        migrate_posts(course)
        posts = load_posts(course)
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
        self._settings, self._other_courses = load_discord_settings(course), rest_of_term(course)
        self._others = [Homework.of(other) for other in self._other_courses]
        self._homework = replace(Homework.of(course), channels=posts.channels)
        self._submissions, self._found = course.folder / SUBMISSIONS, Collection(posts)

    def run(self, only: int | None) -> Collection:
        posts, owners = self._posts, self._discord.owners()
        messages = [
            message for number in ([only] if only else posts.channels) for message in self._read(number)
        ]
        self._course.hide_from_git()
        staff = owners | pin_accounts(self._course, self._settings, posts).staff
        self._found.in_the_open -= staff
        self._found.staff = sorted(
            {m.author.username for m in messages if m.author.id in staff and files_in(m)}
        )

        posts.is_complete &= posts == load_posts(self._course)
        record(self._course, as_values(posts))
        self._fetch(
            m for m in messages if m.author.id not in staff and self._homework.has_begun(_last_change(m))
        )
        talk = self._collect_regrades()
        with Capped() as reader:
            read = partial(first_reading_of, self._course, self._course.cache(), reader)
            for done, (number, account) in enumerate(posts.accounts.items(), start=1):
                work = [post for key, post in account.posts.items() if key not in talk or has_work(post)]
                self._make_versions(account, [] if number in staff else work, read)
                self._place(account)
                self._progress("Sorting", done, len(posts.accounts))
        posts.is_complete = True
        record(self._course, as_values(posts))
        return self._found

    def _collect_regrades(self) -> set[int]:
        """Does so for the whole term. Gives this homework's, which in a thread are posts but no hand-ins."""
        courses = [self._course, *self._other_courses]
        self._found.unread = collect_regrades(courses, self._discord)
        self._found.regrades = {course.name: unanswered(course) for course in courses}
        return {each.message for each in recorded(self._course, Topic.REGRADE).values()}

    def _read(self, number: int) -> list[Message]:
        """The channel's messages. Notes each in its account's posts, and what has been deleted."""
        channel = self._discord.channel(number)
        messages: list[Message] = []
        for done, place in enumerate(channel.places, start=1):
            messages += self._discord.history(place)
            self._progress("Reading", done, len(channel.places))
        if not messages:
            raise DiscordError(f"Discord shows the bot no post in #{channel.name}. If it has any: {READING}")
        self._found.channels.append(channel)

        # Every file counts as deleted until it is seen again.
        for account in self._posts.accounts.values():
            for key, post in account.posts.items():
                if post.channel == number and (post.place in channel.places or not channel.may_hide_threads):
                    files = tuple(replace(file, is_deleted=True) for file in post.files)
                    account.posts[key] = replace(post, files=files)
        for message in sorted(messages, key=lambda message: message.id):
            self._note(message, number)
            if files_in(message) and not channel.places[message.channel_id]:
                self._found.in_the_open.add(message.author.id)
        return messages

    def _note(self, message: Message, channel: int) -> None:
        accounts, author, username = self._posts.accounts, int(message.author.id), message.author.username
        if author not in accounts:
            folder = folder_name(username, author, {account.folder for account in accounts.values()})
            accounts[author] = Account(username, folder)
        account = accounts[author]
        account.username, before = username, account.posts.get(message.id)
        account.usernames = sorted({*account.usernames, username.lower()})

        files = {_number(file): replace(file, is_deleted=True) for file in (before.files if before else ())}
        names: set[str] = set()
        for attachment in files_in(message):
            # The time of the last edit would not do, since that may have changed only the text.
            is_added = message.edited_timestamp and attachment.id.created_at > message.timestamp + UPLOAD
            time = attachment.id.created_at if is_added else message.timestamp
            name = file_name(attachment.filename, attachment.title or "", names)
            file = files.get(attachment.id) or PostedFile(name, f"{attachment.id}-{name}", time)
            files[attachment.id] = replace(file, time=time, is_deleted=False)
            names.add(file.name.lower())
        time = before.time if before and before.text == text_in(message) else _last_change(message)
        replied_to = message.referenced_message and message.referenced_message.author
        is_reply = bool(replied_to and replied_to.is_bot)
        post = Post(channel, int(message.channel_id), time, text_in(message), (*files.values(),), is_reply)
        account.posts[int(message.id)] = post

    def _fetch(self, messages: Iterable[Message]) -> None:
        """Brings what it can into discord/files/, and gives each file the hash of what is then there."""
        wanted = {(int(message.id), int(f.id)): f for message in messages for f in files_in(message)}
        for done, account in enumerate(self._posts.accounts.values(), start=1):
            for key, post in account.posts.items():
                files = (self._fetched(account, wanted.get((key, _number(f))), f) for f in post.files)
                account.posts[key] = replace(post, files=tuple(files))
            self._progress("Downloading", done, len(self._posts.accounts))

    def _fetched(self, account: Account, attachment: Attachment | None, file: PostedFile) -> PostedFile:
        path = account.stored(self._course.folder, file)
        placed = self._submissions / account.folder / file.name
        if not path.exists():
            if file.sha256 and _hash_of(placed) == file.sha256:
                write_atomically(path, placed.read_bytes())  # it may be the last copy, and will be replaced
            elif attachment:
                self._download(attachment, path, f"{account.folder}: {file.name}")
        return replace(file, sha256=_hash_of(path))

    def _download(self, attachment: Attachment, path: Path, what: str) -> None:
        if attachment.size > MOST_BYTES or len([*path.parent.glob("[0-9]*")]) >= MOST_FILES:
            self._found.too_large.append(what)
            return
        try:
            write_atomically(path, self._discord.download(attachment, MOST_BYTES))
            self._found.fetched += 1
        except DiscordError as error:
            self._found.failed.append(f"{what}: {error}")

    def _make_versions(
        self, account: Account, posts: Sequence[Post], read: Callable[[Download, str], FirstReading]
    ) -> None:
        def first_reading(file: PostedFile) -> FirstReading:
            title = file.name if file.name.lower().endswith(NAMED_BY_HAND) else ""
            parts = ((file.name, account.stored(self._course.folder, file)),)
            return read(Download(file.name, parts, title), sha256_of(f"{file.name} {file.sha256}".encode()))

        def keep_text(text: str, time: datetime) -> PostedFile:
            content = text.encode(errors="replace")
            file = PostedFile(TEXT_FILE, f"text-{sha256_of(content)[:16]}.txt", time, sha256_of(content))
            if not (path := account.stored(self._course.folder, file)).exists():
                write_atomically(path, content)
            return file

        own, term = [], [self._homework, *self._others]
        shared: dict[PostedFile, str] = {}
        for post, names in with_homeworks(
            self._recent(posts), term, lambda file: first_reading(file).homework
        ):
            if self._homework.name in names:
                own.append(post)
                shared |= dict.fromkeys(post.files if len(names) > 1 else (), ", ".join(sorted(names)))
            elif post.files:
                self._found.for_others.setdefault(", ".join(names), []).append(account.username)
        history = History(own, first_reading, keep_text, shared)
        account.versions, account.stated_ids = tuple(history.versions), tuple(sorted(history.stated_ids))

    def _recent(self, posts: Sequence[Post]) -> Iterator[Post]:
        for post in posts:
            files = tuple(file for file in post.files if self._homework.has_begun(file.time))
            if files or (not post.files and self._homework.has_begun(post.time)):
                yield replace(post, files=files)

    def _place(self, account: Account) -> None:
        """Makes the account's folder hold its latest version, unless that would touch a file of someone's."""
        folder = self._submissions / account.folder
        latest = account.versions[-1] if account.versions else None
        stamp, wanted = folder / STAMP_FILE, latest.contents if latest else {}
        if latest and stamp.exists() and stamp.read_bytes() == account.stamp(wanted):
            account.placed = wanted  # which a restored record may not know
            return
        ours = {*account.placed.items(), *(each for v in account.versions for each in v.contents.items())}
        there = list_entries(folder) if folder.is_dir() else []
        is_plain = not (folder.is_symlink() or folder.is_file() or any(map(Path.is_symlink, there)))
        if not is_plain or any((plain_name(path.name), _hash_of(path)) not in ours for path in there):
            self._found.left_alone += [account.folder] if latest or account.placed else []
            return
        if latest:
            write_atomically(stamp, b"")  # so that a folder that is left half done is not graded
            for path in there:
                path.unlink()
            for file in latest.files:
                write_atomically(folder / file.name, account.stored(self._course.folder, file).read_bytes())
            write_atomically(stamp, account.stamp(wanted))
            (self._found.changed if there else self._found.new).append(account.folder)
        elif folder.exists() and {*folder.iterdir()} <= {*there, stamp}:
            shutil.rmtree(folder)
        account.placed = wanted


def _last_change(message: Message) -> datetime:
    return message.edited_timestamp or message.timestamp


def _hash_of(path: Path) -> str:
    return sha256_of(path.read_bytes()) if path.is_file() else ""


def _number(file: PostedFile) -> int:
    return int(file.stored.partition("-")[0])
