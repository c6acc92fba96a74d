"""One `grader grade` at a time in a course. Sending has a lock of its own, by another name."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from grader.course.folder import Course


@contextmanager
def locked(course: Course, on_wait: Callable[[], None] = lambda: None, name: str = "lock") -> Iterator[None]:
    """Holds the course's lock. If another run has it, calls `on_wait` and waits. A killed run's is freed."""
    lock = FileLock(course.private / name)
    try:
        held = lock.acquire(timeout=0)
    except Timeout:
        on_wait()
        held = lock.acquire()
    with held:
        yield
