"""Who has which answer open, so that no two markers are given the same one."""

import threading
import time
from collections.abc import Callable, Iterable

LAPSE = (
    150  # seconds. An open page renews its claim, but a browser lets a hidden tab do so only once a minute
)

Group = tuple[str, str]  # a question, and `Snapshot.group_of` an answer to it


class Claims:
    """Each marker holds one answer at most, with those that are identical to it."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._held: dict[str, tuple[Group, float]] = {}  # by marker, with when it was last renewed

    def take_first(self, marker: str, groups: Iterable[Group]) -> Group | None:
        """Gives the marker the first of these that nobody else holds, in place of what they held."""
        with self._lock:
            taken = self._of_others(marker)
            self._held.pop(marker, None)
            free = next((group for group in groups if group not in taken), None)
            if free:
                self._held[marker] = free, self._clock()
            return free

    def holder(self, group: Group, asking: str) -> str | None:
        """The marker other than `asking` who holds it, if any."""
        with self._lock:
            return self._of_others(asking).get(group)

    def renew(self, marker: str) -> None:
        """Keeps the marker's claim from lapsing. One that has lapsed is not revived."""
        with self._lock:
            group, since = self._held.get(marker, (None, 0))
            if group and self._clock() - since < LAPSE:
                self._held[marker] = group, self._clock()

    def _of_others(self, marker: str) -> dict[Group, str]:
        now = self._clock()
        return {
            group: other
            for other, (group, since) in self._held.items()
            if other != marker and now - since < LAPSE
        }
