"""What has changed in one of the instructor's files since the last run read it."""

from collections import defaultdict
from collections.abc import Mapping

from grader.core.records.entries import Entry, Key, Topic, as_text
from grader.engine.decisions.record import Record


class OwnFile:
    """Collects the `entries` that a file's changes make, and its `problems`.

    Each problem comes after the key of the work that it holds back, which is empty if it may be anyone's.
    """

    def __init__(self, record: Record, name: str) -> None:
        self.entries: list[Entry] = []
        self.problems: list[tuple[str, str]] = []
        self._name = name
        self._read: dict[str, dict[str, object]] = {}  # each row's or table's values, by source
        self._given: dict[tuple[str, str], list[Key]] = defaultdict(list)  # by source and name
        for (topic, column, _, _, source), entry in record.entries.items():
            if source.startswith(f"{name}:") and entry.value is not None:
                if topic == Topic.READ:
                    self._read[source] = entry.value
                else:
                    self._given[source, column].append(entry.key)

    def source(self, whose: str) -> str:
        """The source of the entries from the row or the table that is called so."""
        return f"{self._name}: {whose}"

    def changed(self, source: str, values: Mapping[str, object]) -> dict[str, object]:
        """Those of a row's values that it did not have when it was last taken in."""
        before = self._read.get(source, {})
        return {name: value for name, value in values.items() if as_text(before.get(name)) != as_text(value)}

    def take_in(self, source: str, values: Mapping[str, object]) -> None:
        """Records that a row has these values, and withdraws those that it has lost."""
        before = self._read.get(source, {})
        if as_text(before) != as_text(values):
            self.entries.append(Entry(Key(Topic.READ, "", source=source), dict(values) or None))
        for name in sorted(before.keys() - values.keys()):
            self.entries += [Entry(key, None) for key in self._given[source, name]]

    def drop_all_but(self, sources: Mapping[str, object]) -> None:
        """Withdraws the values of every other row, since it has been deleted."""
        for source in sorted(self._read.keys() - sources.keys()):
            self.take_in(source, {})
