"""Whose grade is final, and which account is surely theirs."""

from collections.abc import Iterator
from dataclasses import dataclass

from grader.core.errors import UsageError
from grader.core.records.results import Results, SubmissionResult
from grader.course.discord_settings import DISCORD_FILE, load_discord_settings
from grader.course.folder import Course
from grader.course.posts import POSTS_FILE, Posts, load_record
from grader.engine.reporting import feedback
from grader.engine.reporting.wording import figure, status, who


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


@dataclass(frozen=True)
class Withheld:
    """A student who gets no message, and why."""

    student_id: str | None
    who: str
    why: str


class Recipients:
    """The class's `ready` feedback, and who is `withheld`. Raises UsageError if no grade can be final."""

    def __init__(self, course: Course, results: Results) -> None:
        _require_final(results)
        self.posts = load_record(course.folder / POSTS_FILE, Posts)
        self._listed = load_discord_settings(course).accounts_in(self.posts)
        self._listed_accounts = set(self._listed.values())
        self._claims: dict[str, set[int]] = {}  # the accounts that have handed in under each ID
        for student in results.students:
            for student_id in student.ids:
                self._claims.setdefault(student_id, set()).update(p.account for p in student.posted)
        self._teams = {student.submission for student in results.students if student.team}
        self._wording = feedback.Feedback(results, results.settings.language)
        found = [self._of(member) for member in results.members if not member.is_superseded]
        found += [Withheld(s.student_id, f"{s.student_id} {s.name}", "no hand-in") for s in results.absent]
        self.ready = [each for each in found if isinstance(each, Feedback)]
        self.withheld = [each for each in found if isinstance(each, Withheld)]

    def _of(self, student: SubmissionResult) -> Feedback | Withheld:
        student_id, name = student.student_id, who(student) or student.submission
        if student.open_notes() or not student.counts or not student_id:
            why = status(student) if student.open_notes() else "whose it is"
            return Withheld(student_id, name, f"needs a look: {why}")
        if student.total.total is None:
            return Withheld(student_id, name, "not fully marked")
        account = self._account(student_id, student)
        if isinstance(account, str):
            return Withheld(student_id, name, account)
        username, text = self.posts.accounts[account].username, "\n".join(self._wording.lines(student)) + "\n"
        figures = tuple(None if number is None else round(number, 2) for number in _figures(student))
        return Feedback(student_id, name, account, username, figure(student.total.total), figures, text)

    def _account(self, student_id: str, student: SubmissionResult) -> int | str:
        """The student's account, or else why it is not known."""
        if student_id in self._listed:
            return self._listed[student_id] or (
                f"their account in {DISCORD_FILE} has not posted in the channel. Check its spelling, or ask "
                "them to post any message there and collect again"
            )
        accounts = self._claims[student_id]
        stated = {i for number in accounts for ids in self.posts.accounts[number].stated_ids for i in ids}
        if not student.posted:
            why = "not handed in on Discord"
        elif student.submission in self._teams:
            why = "a team's post does not show which account is whose"
        elif len(accounts) > 1:
            why = f"{' and '.join(sorted(self.posts.accounts[n].username for n in accounts))} gave this ID"
        elif accounts & self._listed_accounts or len(stated) > 1:  # as for a team that has split since
            why = f"{self.posts.accounts[student.posted[0].account].username} posted another ID too"
        else:
            return student.posted[0].account
        return f'{why}. Under [students] in {DISCORD_FILE}, add {student_id} = "their username"'


def _require_final(results: Results) -> None:
    if results.is_sample:
        raise UsageError("Nothing was sent: submissions/ is empty, and the sample class gets no messages.")
    if results.is_rough:
        raise UsageError("Nothing was sent: these grades are a rough look. Grade again without --games.")
    if results.problems:
        raise UsageError("\n".join([*results.problems, "Nothing was sent. Correct this and run again."]))


def _figures(student: SubmissionResult) -> Iterator[float | None]:
    total, marks = student.total, student.marks
    yield from (total.total, total.homework, total.late_penalty, marks.exam if marks else None)
    yield from (agent.score for agent in student.levels.values())
    yield from marks.answers.values() if marks else ()
