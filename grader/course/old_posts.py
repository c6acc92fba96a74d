"""Takes discord/posts.json and discord/sent.json, which format 2 kept, into the marking database."""

import json
import shutil
from typing import Any

from grader.core.cache import adapter
from grader.core.errors import UsageError
from grader.core.files import write_atomically
from grader.core.records.entries import Topic
from grader.core.records.posts import Delivery
from grader.course.database import BEFORE_UPGRADE
from grader.course.folder import Course
from grader.course.posts import STAMP_FILE, Posts, as_values, record, recorded

Values = dict[tuple[Topic, str, str], object]


def migrate_posts(course: Course) -> None:
    """Does so if the course has either. It adds only what the record lacks, so it can be done again."""
    for name, read in (("posts.json", _posts), ("sent.json", _sent)):
        path = course.folder / "discord" / name
        if not path.exists():
            continue
        try:
            values = read(course, json.loads(path.read_bytes()))
        except (ValueError, KeyError, TypeError):
            raise UsageError(f"{path} is damaged. Restore it from your copy of the course.") from None
        topics = {topic for topic, _, _ in values}
        known = {(topic, subject) for topic in topics for subject, _ in recorded(course, topic)}
        record(course, {key: value for key, value in values.items() if key[:2] not in known})
        (course.folder / BEFORE_UPGRADE).mkdir(parents=True, exist_ok=True)
        shutil.move(path, course.folder / BEFORE_UPGRADE / name)


def _posts(course: Course, stored: Any) -> Values:
    posts = adapter(Posts).validate_python(stored)
    for account in posts.accounts.values():
        account.usernames = [account.username.lower()]
        stamp = course.folder / "submissions" / account.folder / STAMP_FILE
        if account.placed and stamp.parent.is_dir() and not stamp.exists():
            write_atomically(stamp, account.stamp(account.placed))
    return as_values(posts)


def _sent(course: Course, stored: Any) -> Values:
    return {
        (Topic.SENT, each["student_id"], each["reference"]): adapter(Delivery).validate_python(each)
        for each in stored["deliveries"]
    }
