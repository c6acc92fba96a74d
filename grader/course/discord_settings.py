"""discord.toml: what the instructor knows about the channel and the accounts in it."""

from dataclasses import dataclass
from datetime import date

from pydantic import Field

from grader.assignment import Section
from grader.core.errors import UsageError
from grader.core.records.entries import Topic
from grader.core.text import as_id
from grader.core.toml_files import load_toml
from grader.course.folder import Course
from grader.course.posts import Posts, record, recorded
from grader.course.term import own_or_shared
from grader.messages import mistake

DISCORD_FILE = "discord.toml"


class DiscordSettings(Section):
    """The whole of discord.toml. An account is given by its username or its number."""

    since: date | None = Field(default=None, strict=True)  # earlier posts belong to another homework
    staff: tuple[str | int, ...] = ()
    students: dict[str, str | int] = Field(default_factory=dict)  # each one's account, by ID


@dataclass(frozen=True)
class Listed:
    """The accounts that discord.toml names, by their numbers."""

    staff: set[int]
    students: dict[str, int | None]  # by ID. None if no account that has posted has had that name, or several


def load_discord_settings(course: Course) -> DiscordSettings:
    """The course's discord.toml or its term's, which may be absent. Raises UsageError for a mistake."""
    path, digits = own_or_shared(course.folder, DISCORD_FILE), course.settings.course.id_digits
    settings = load_toml(path, DiscordSettings) if path.exists() else DiscordSettings()
    students: dict[str, str | int] = {}
    for written, name in settings.students.items():
        if not (student_id := as_id(written, digits)):
            raise UsageError(mistake("account_id", file=DISCORD_FILE, text=written, digits=digits))
        if student_id in students or _plain(name) in students.values():
            raise UsageError(mistake("account_twice", file=DISCORD_FILE, id=written, name=name))
        students[student_id] = _plain(name)
    return settings.model_copy(update={"students": students})


def pin_accounts(course: Course, settings: DiscordSettings, posts: Posts) -> Listed:
    """The accounts that are named. Each name's is recorded, since a username can pass to someone else."""
    pinned = {name: number for (_, name), number in recorded(course, Topic.USERNAME).items()}
    for name in map(_plain, (*settings.staff, *settings.students.values())):
        holders = [number for number, account in posts.accounts.items() if name in account.usernames]
        if name.isdecimal() and int(name) in posts.accounts:  # a username can be made to look like a number
            pinned[name] = int(name)
        elif len(holders) == 1:
            pinned.setdefault(name, holders[0])
    record(course, {(Topic.USERNAME, "", name): number for name, number in pinned.items()})
    staff = {pinned[name] for name in map(_plain, settings.staff) if name in pinned}
    students = {student_id: pinned.get(_plain(name)) for student_id, name in settings.students.items()}
    return Listed(staff, students)


def _plain(name: str | int) -> str:
    return str(name).strip().removeprefix("@").lower()
