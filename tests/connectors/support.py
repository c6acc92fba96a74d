"""A course whose homework is handed in on the stand-in."""

import io
import sys
import zipfile
from datetime import UTC, datetime, timedelta

from grader.cli.collect import collect_and_show
from grader.cli.send import send_and_show
from grader.course.folder import Course
from grader.course.posts import load_posts
from grader.engine.intake.downloads.containers import list_entries
from tests.connectors.stand_in import CHANNEL, TOKEN
from tests.support import HAS_SANDBOX, write_files
from tests.term_support import Term, code, marks

DEADLINE = datetime(2027, 3, 16, 6, tzinfo=UTC)  # the end of March 15 in Mexico City
LATE = DEADLINE + timedelta(hours=30)
ZONE = 'timezone = "America/Mexico_City"\n'
# Only the answers count, so that a total is the mark less the days late.
SETTINGS = (
    f"[course]\ndeadline = 2027-03-15\n{ZONE}[scoring]\nmin_games = 1\nmax_games = 1\nagents_weight = 0\n"
)


def report(student_id, answer="Explore first.", **more):
    """A whole submission in one zip, as a post's files."""
    files = {"student.toml": f"id = {student_id!r}", "agents.py": code(), "answers/fixed_constant.md": answer}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in (files | more).items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return {"handin.zip": packed.getvalue()}


def sheet(*ids, **changed):
    """A marks sheet that gives each of them 8."""
    rows = [marks(student_id, **changed).splitlines() for student_id in ids]
    return "\n".join([rows[0][0], *(row[1] for row in rows)]) + "\n"


def students(**ids):
    """A discord.toml that gives each username's ID."""
    return "[students]\n" + "".join(f'{student_id} = "{name}"\n' for name, student_id in ids.items())


class DiscordCourse(Term):
    def __init__(self, course, monkeypatch, capsys):
        write_files(course, {"assignment.toml": SETTINGS})
        super().__init__(course, monkeypatch)
        self.monkeypatch, self.capsys = monkeypatch, capsys

    def write(self, files):
        write_files(self.course, files)

    def _run(self, command, *arguments, token=TOKEN):
        self.monkeypatch.setenv("DISCORD_TOKEN", token)
        self.capsys.readouterr()
        command(*arguments)
        return self.capsys.readouterr().out

    def collect(self, channel=CHANNEL, **more):
        return self._run(collect_and_show, channel and str(channel), **more)

    def send(self, only=None, yes=True, again=False):
        return self._run(send_and_show, only, yes, again, 0, not HAS_SANDBOX)

    def confirm(self, answer=True, **more):
        """Runs `grader send` in a terminal, and answers its question."""
        with self.monkeypatch.context() as patch:
            patch.setattr(sys.stdin, "isatty", lambda: True)
            patch.setattr("typer.confirm", lambda question: print(question) or answer)
            return self.send(yes=False, **more)

    def submissions(self):
        """The names of each submission's files, by the username in its folder's name."""
        folders = sorted((self.course / "submissions").glob("discord-*"))
        return {
            f.name.removeprefix("discord-"): sorted(path.name for path in list_entries(f)) for f in folders
        }

    def versions(self, username):
        accounts = load_posts(Course.here()).accounts.values()
        return next(account.versions for account in accounts if account.username == username)

    def totals(self):
        return {name.removeprefix("discord-"): row.total.total for name, row in self.rows.items()}
