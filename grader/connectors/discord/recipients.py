"""Each student's feedback and the account that it goes to, or else why it goes nowhere."""

from collections.abc import Iterator
from dataclasses import dataclass

from grader.core.errors import UsageError
from grader.core.records.results import Results, SubmissionResult
from grader.core.text import some
from grader.course.discord_settings import DISCORD_FILE, load_discord_settings, pin_accounts
from grader.course.folder import Course
from grader.course.posts import load_posts
from grader.engine.reporting import feedback
from grader.engine.reporting.wording import figure, status, who
from grader.engine.scoring.gate import released_totals


@dataclass(frozen=True)
class Feedback:
    """One student's final grade, and where it goes."""

    student_id: str
    who: str
    account: int
    username: str
    total: str
    figures: tuple[float | None, ...]  # a change in any of these is a correction
    text: str
    caveats: tuple[str, ...]  # which the message itself has to say


class Recipients:
    """The `ready` feedback of the class or of one student, and a line for each who is `withheld`.

    Raises UsageError if no grade can be final.
    """

    def __init__(self, course: Course, results: Results, only: str | None) -> None:
        _require_final(results)
        self.posts, self._released = load_posts(course), released_totals(results)
        named = pin_accounts(course, load_discord_settings(course), self.posts)
        self.listed, self.staff = named.students, named.staff
        # Each ID with each account that has anything to do with it.
        self._pairs = {(i, posted.account) for s in results.students for i in s.ids for posted in s.posted}
        self._pairs |= {(i, n) for n, a in self.posts.accounts.items() for ids in a.stated_ids for i in ids}
        self._pairs |= {(student_id, number) for student_id, number in self.listed.items() if number}
        self._wording = feedback.Feedback(results, results.settings.language)
        found = [self._of(m) for m in results.members if not m.is_superseded and only in (None, m.student_id)]
        found += [
            f"{s.student_id} {s.name}: no hand-in" for s in results.absent if only in (None, s.student_id)
        ]
        self.ready = [each for each in found if isinstance(each, Feedback)]
        self.withheld = [each for each in found if isinstance(each, str)]

    def places_of(self, account: int) -> list[int]:
        """The channels and threads in which an account has posted, the newest first."""
        return sorted({post.place for post in self.posts.accounts[account].posts.values()}, reverse=True)

    def _of(self, student: SubmissionResult) -> Feedback | str:
        student_id, name = student.student_id, who(student) or student.submission
        if student_id not in self._released or not student.counts:
            why = f"needs a look: {status(student)}" if student.open_notes() else "not fully marked"
            return f"{name}: {why}"
        account = self._account(student_id, student)
        if isinstance(account, str):
            return f"{name}: {account}"
        username, text = self.posts.accounts[account].username, "\n".join(self._wording.lines(student)) + "\n"
        figures = tuple(None if number is None else round(number, 2) for number in _figures(student))
        total, caveats = figure(self._released[student_id]), tuple(self._wording.caveats(student))
        return Feedback(student_id, name, account, username, total, figures, text, caveats)

    def _account(self, student_id: str, student: SubmissionResult) -> int | str:
        """The account that is listed for them or that matches them one to one, or else why none does."""
        if student_id in self.listed:
            return self.listed[student_id] or (
                f"no account in the channel has had their username in {DISCORD_FILE}, or several have. Check "
                "it, or give the user ID. If they have not posted there, ask them to, and collect again"
            )
        step = f'Under [students] in {DISCORD_FILE}, add {student_id} = "their username"'
        if not student.posted:
            return f"not handed in on Discord. {step}"
        account = student.posted[0].account
        pairs = sorted((i, n) for i, n in self._pairs if i == student_id or n == account)
        shown = some([f"@{self.posts.accounts[n].username} with {i}" for i, n in pairs])
        return account if len(pairs) == 1 else f"it is not clear which account is whose ({shown}). {step}"


def _require_final(results: Results) -> None:
    if results.is_sample:
        raise UsageError("Nothing was sent: submissions/ is empty, and the sample class gets no messages.")
    if results.is_rough:
        raise UsageError("Nothing was sent: these grades are a rough look. Grade again without --games.")
    if results.is_held:
        raise UsageError("\n".join([*results.problems, "Nothing was sent. Correct this and run again."]))


def _figures(student: SubmissionResult) -> Iterator[float | None]:
    total, marks = student.total, student.marks
    yield from (total.total, total.homework, total.late_penalty, marks.exam if marks else None)
    yield from (agent.score for agent in student.levels.values())
    yield from marks.answers.values() if marks else ()
