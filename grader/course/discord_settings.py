"""discord.toml: what the instructor knows about the channel and the accounts in it."""

from collections.abc import Iterator
from datetime import date

from pydantic import Field

from grader.assignment import Section
from grader.core.errors import UsageError
from grader.core.text import as_id
from grader.core.toml_files import load_toml
from grader.course.folder import Course
from grader.course.posts import Posts
from grader.messages import mistake

DISCORD_FILE = "discord.toml"


class DiscordSettings(Section):
    """The whole of discord.toml. An account is given by its username or its number."""

    since: date | None = Field(default=None, strict=True)  # earlier posts belong to another homework
    staff: tuple[str | int, ...] = ()
    students: dict[str, str | int] = Field(default_factory=dict)  # each one's account, by ID

    def staff_in(self, posts: Posts) -> set[int]:
        """The accounts of the staff."""
        return {number for name in self.staff for number in _accounts_called(name, posts)}

    def accounts_in(self, posts: Posts) -> dict[str, int | None]:
        """Each listed student's account, by ID. None if no one account of that name has posted."""
        found = {student_id: [*_accounts_called(name, posts)] for student_id, name in self.students.items()}
        return {student_id: each[0] if len(each) == 1 else None for student_id, each in found.items()}


def load_discord_settings(course: Course) -> DiscordSettings:
    """The course's discord.toml, which may be absent. Raises UsageError for a mistake in it."""
    path, digits = course.folder / DISCORD_FILE, course.settings.course.id_digits
    settings = load_toml(path, DiscordSettings) if path.exists() else DiscordSettings()
    students: dict[str, str | int] = {}
    for written, name in settings.students.items():
        if not (student_id := as_id(written, digits)):
            raise UsageError(mistake("account_id", file=DISCORD_FILE, text=written, digits=digits))
        if student_id in students or _plain(name) in students.values():
            raise UsageError(mistake("account_twice", file=DISCORD_FILE, id=written, name=name))
        students[student_id] = _plain(name)
    return settings.model_copy(update={"students": students})


def _plain(name: str | int) -> str:
    return str(name).strip().removeprefix("@").lower()


def _accounts_called(name: str | int, posts: Posts) -> Iterator[int]:
    name = _plain(name)
    if name.isdecimal() and int(name) in posts.accounts:  # a username can be made to look like a number
        yield int(name)
    else:
        yield from (number for number, account in posts.accounts.items() if account.username.lower() == name)
