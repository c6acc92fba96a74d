"""Which of a term's homeworks a post is for, when they share a channel. Each one's run decides it alike."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from grader.connectors.discord.versions import has_work
from grader.core.records.entries import Topic
from grader.core.settings import load_settings
from grader.course.discord_settings import load_discord_settings
from grader.course.folder import Course
from grader.course.posts import Post, PostedFile, recorded
from grader.course.term import homework_folders, term_of
from grader.engine.intake.downloads.receipt import rules_fingerprint
from grader.engine.scoring.lateness import Clock


@dataclass(frozen=True)
class Homework:
    """What tells a homework's posts from another's."""

    name: str
    rules: str  # their fingerprint, which each of its reports has
    clock: Clock
    since: date | None
    channels: Sequence[int]  # none until it is collected

    @classmethod
    def of(cls, course: Course) -> "Homework":
        """The homework in a course folder."""
        channels = recorded(course, Topic.CHANNELS).get(("", ""), {}).get("channels", [])
        rules, since = rules_fingerprint(course.settings), load_discord_settings(course).since
        return cls(course.folder.resolve().name, rules, Clock(course.settings), since, channels)

    def has_begun(self, moment: datetime) -> bool:
        """Whether it takes a post of that time."""
        return not self.since or self.clock.local(moment).date() >= self.since


def other_homeworks(course: Course) -> list[Homework]:
    """The rest of its term; none if it is in no term."""
    term = term_of(course.folder)
    folders = [
        folder for folder in (homework_folders(term) if term else ()) if not folder.samefile(course.folder)
    ]
    others = [Homework.of(Course(folder, load_settings(folder))) for folder in folders]
    load_settings(course.folder)  # another's own assignment may have been imported under the name of its own
    return others


def with_homeworks(
    posts: Iterable[Post], term: Sequence[Homework], rules_of: Callable[[PostedFile], str]
) -> Iterator[tuple[Post, list[str]]]:
    """Each of an account's posts, with the names of the homeworks that it may be for."""
    handed_in: set[str] = set()
    for post in sorted(posts, key=_time):
        begun = [each for each in term if each.has_begun(_time(post))]
        here = [each for each in begun if post.channel in each.channels or not each.channels]
        # A zip may be a whole repository, with last month's report in it.
        reports = {
            rules_of(file) for file in post.files if file.sha256 and file.name.lower().endswith(".pdf")
        }
        names = _by_dates([each for each in here if each.rules in reports] or here, _time(post), handed_in)
        if has_work(post):
            handed_in.update(names)
        yield post, names


def _by_dates(homeworks: Sequence[Homework], time: datetime, handed_in: set[str]) -> list[str]:
    """The one that is due next, and the one before if the post may be late for that."""
    deadlines = sorted({each.clock.due for each in homeworks if each.clock.due})
    at = min(bisect_left(deadlines, time), len(deadlines) - 1)

    def may_be(homework: Homework) -> bool:
        due = homework.clock.due
        if not due:
            return bool(homework.channels) or all(deadline < time for deadline in deadlines)
        if deadlines.index(due) == at - 1:
            return homework.name not in handed_in or time - due < deadlines[at] - time
        return due == deadlines[at]

    return [each.name for each in homeworks if may_be(each)]


def _time(post: Post) -> datetime:
    return min((file.time for file in post.files), default=post.time)
