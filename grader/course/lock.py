"""One `grader grade` at a time in a course."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from grader.course.folder import Course


@contextmanager
def locked(course: Course) -> Iterator[None]:
    """The system frees the lock of a run that is killed."""
    lock = FileLock(course.private / "lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print("Another `grader grade` is running in this course. Waiting for it to end.", flush=True)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
