"""Which of a term's homeworks a post is for, when they share a channel. Each one's run decides it alike."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from grader.connectors.discord.versions import has_work
from grader.core.records.entries import Topic
from grader.core.settings import load_settings
from grader.course.discord_settings import load_discord_settings
from grader.course.folder import Course
from grader.course.posts import Post, PostedFile, recorded
from grader.course.term import homeworks_of, term_of
from grader.engine.scoring.lateness import Clock

SITTING = timedelta(hours=12)  # posts that are closer than this belong together


@dataclass(frozen=True)
class Homework:
    """What tells a homework's posts from another's."""

    name: str  # of its folder, which its kit puts in each report
    clock: Clock
    since: date | None
    channels: Sequence[int]  # none until it is collected

    @classmethod
    def of(cls, course: Course) -> "Homework":
        """The homework in a course folder."""
        channels = recorded(course, Topic.CHANNELS).get(("", ""), {}).get("channels", [])
        since = load_discord_settings(course).since
        return cls(course.name, Clock(course.settings), since, channels)

    def has_begun(self, moment: datetime) -> bool:
        """Whether it takes a post of that time."""
        return not self.since or self.clock.local(moment).date() >= self.since


def rest_of_term(course: Course) -> list[Course]:
    """The other homeworks of its term; none if it is in no term."""
    term = term_of(course.folder)
    others = [
        each for each in (homeworks_of(term) if term else ()) if not each.folder.samefile(course.folder)
    ]
    load_settings(course.folder)  # another's own assignment may have been imported under the name of its own
    return others


def with_homeworks(
    posts: Iterable[Post], term: Sequence[Homework], kit_of: Callable[[PostedFile], str]
) -> Iterator[tuple[Post, list[str]]]:
    """Each of an account's posts, with the names of the homeworks that it may be for."""
    handed_in: dict[str, datetime] = {}  # when the account last posted work for each
    for post in sorted(posts, key=_time):
        begun = [each for each in term if each.has_begun(_time(post))]
        here = [each for each in begun if post.channel in each.channels or not each.channels]
        # A zip may be a whole repository, with last month's report in it.
        kits = {kit_of(file) for file in post.files if file.sha256 and file.name.lower().endswith(".pdf")}
        names = [each.name for each in here if each.name in kits] or _by_dates(here, post, handed_in)
        if has_work(post):
            handed_in |= dict.fromkeys(names, _time(post))
        yield post, names


def _by_dates(homeworks: Sequence[Homework], post: Post, handed_in: Mapping[str, datetime]) -> list[str]:
    """The one that is due next, and those for which the post may be late or early."""
    time, deadlines = _time(post), sorted({each.clock.due for each in homeworks if each.clock.due})
    at = min(bisect_left(deadlines, time), len(deadlines) - 1)
    due_next = [each.name for each in homeworks if each.clock.due and each.clock.due == deadlines[at]]

    def may_be(homework: Homework) -> bool:
        due = homework.clock.due
        if not due:
            return bool(homework.channels) or all(deadline < time for deadline in deadlines)
        if deadlines.index(due) == at - 1:
            return post.is_reply or homework.name not in handed_in or time - due < deadlines[at] - time
        if deadlines.index(due) == at + 1:
            return has_work(post) and all(time - handed_in.get(name, time) > SITTING for name in due_next)
        return homework.name in due_next

    return [each.name for each in homeworks if may_be(each)]


def _time(post: Post) -> datetime:
    return min((file.time for file in post.files), default=post.time)
