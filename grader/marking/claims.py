"""Who has which answer open, so that no two markers are given the same one."""

import threading
import time
from collections.abc import Callable, Iterable

LAPSE = (
    150  # seconds. An open page renews its claim, but a browser lets a hidden tab do so only once a minute
)

Group = tuple[str, str]  # a question, and `Snapshot.group_of` an answer to it


class Claims:
    """Each open page holds its answer, with those that are identical to it."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._held: dict[Group, tuple[str, float]] = {}  # by whom, and when they last took it

    def take_first(self, marker: str, groups: Iterable[Group]) -> Group | None:
        """Gives the marker the first of these that nobody else holds. Taking one again renews the claim."""
        with self._lock:
            free = next((group for group in groups if not self.holder(group, marker)), None)
            if free:
                self._held[free] = marker, self._clock()
            return free

    def holder(self, group: Group, asking: str) -> str | None:
        """The marker other than `asking` who holds it, if any."""
        marker, since = self._held.get(group, (asking, 0))
        return marker if marker != asking and self._clock() - since < LAPSE else None

    def release(self, marker: str, group: Group) -> None:
        """Frees an answer that the marker has left."""
        with self._lock:
            if not self.holder(group, marker):
                self._held.pop(group, None)
