"""How many days late a hand-in is, by the deadline and the course's time zone."""

import math
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from difflib import get_close_matches
from zoneinfo import ZoneInfo, available_timezones

from grader.core.errors import UsageError
from grader.core.records.posts import Posted
from grader.core.records.results import SubmissionResult
from grader.core.settings import SETTINGS_FILE, Settings
from grader.messages import mistake

DAY = timedelta(days=1)
FARTHEST_ZONES = timezone(timedelta(hours=-12)), timezone(timedelta(hours=14))


def time_zone(settings: Settings) -> tzinfo | None:
    """The zone that the course's settings name, if any. Raises UsageError if there is no such zone."""
    name = settings.course.timezone
    if name and name not in (zones := available_timezones()):
        near = get_close_matches(name, zones, 1, 0.8)
        hint = mistake("did_you_mean", near=near[0]) if near else mistake("zone_example")
        raise UsageError(mistake("no_zone", file=SETTINGS_FILE, name=name, hint=hint))
    return ZoneInfo(name) if name else None


class Clock:
    """A course's time zone, and its deadline or another. Raises UsageError if there is no such zone."""

    def __init__(self, settings: Settings, deadline: date | None = None) -> None:
        deadlines = [_last_moment(each) for each in (deadline, settings.course.deadline) if each]
        self._deadline, self._rounding = deadlines[0] if deadlines else None, settings.late.rounding
        self.zone = time_zone(settings) or next((each.tzinfo for each in deadlines if each.tzinfo), None)

    def days_late(self, moment: datetime) -> float | None:
        """The days late at that moment. None if that depends on a time zone, and the course has none."""
        days = {self._days_in(zone, moment) for zone in ((self.zone,) if self.zone else FARTHEST_ZONES)}
        return days.pop() if len(days) == 1 else None

    def may_be_later(self, moment: datetime, earlier: datetime) -> bool:
        """Whether it is more days late than the earlier moment. With no time zone, whether it may be."""
        days = self.days_late(moment)
        return moment > earlier and (days is None or days != self.days_late(earlier))

    @property
    def due(self) -> datetime | None:
        """The last moment that is on time. With no time zone, it is only within a day of that."""
        return self._deadline and self._deadline.replace(tzinfo=self._deadline.tzinfo or self.zone or UTC)

    def local(self, moment: datetime) -> datetime:
        """The moment in the course's time zone, or else in UTC."""
        return moment.astimezone(self.zone or UTC)

    def shown(self, moment: datetime) -> str:
        """The moment to the minute, with its zone."""
        return self.local(moment).strftime("%Y-%m-%d %H:%M %Z")

    def _days_in(self, zone: tzinfo, moment: datetime) -> float:
        if not self._deadline:
            return 0.0
        deadline = self._deadline.astimezone(zone) if self._deadline.tzinfo else self._deadline
        # By the clock on the wall, so that a day ends at the deadline's hour after a change to summer time.
        days = max((moment.astimezone(zone).replace(tzinfo=None) - deadline.replace(tzinfo=None)) / DAY, 0)
        if self._rounding == "exact":
            return round(days, 2)
        return float(math.ceil(days) if self._rounding == "up" else math.floor(days))


def _last_moment(deadline: date) -> datetime:
    """A date lasts to its end, and so does a minute: 23:59:30 is still 23:59."""
    if not isinstance(deadline, datetime):
        return datetime.combine(deadline, time.max)
    return deadline.replace(second=deadline.second or 59, microsecond=time.max.microsecond)


def days_by_own_deadline(student: SubmissionResult, deadline: str, settings: Settings) -> float | None:
    """The days late of a submission's posts, by a deadline in ISO 8601. None if they cannot be told."""
    clock = Clock(
        settings, (date if len(deadline) == len("2027-03-15") else datetime).fromisoformat(deadline)
    )

    def recounted(posted: Posted) -> Posted:
        versions = (
            replace(v, days_late=clock.days_late(v.moment) if v.moment else None) for v in posted.versions
        )
        return replace(posted, versions=tuple(versions))

    return replace(student, posted=tuple(map(recounted, student.posted))).days_by_posts
