"""marking.sqlite: every entry ever made on the marking pages. Rows are added, and never changed."""

import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from grader.assignment import Rubric
from grader.core.cache import adapter
from grader.core.errors import UsageError
from grader.core.records.entries import AnswerMark, Entry, Extra, Key, Topic, as_text
from grader.course.folder import Course

DATABASE_FILE = "marking.sqlite"
SAMPLE_DATABASE_FILE = "sample_marking.sqlite"  # in .grader/, so that trying the pages leaves no real mark
FORMAT = 1
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS entries (
    version INTEGER PRIMARY KEY,
    topic TEXT NOT NULL,
    subject TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,      -- JSON; empty if the earlier value was taken back
    overrules TEXT NOT NULL,
    marker TEXT NOT NULL,
    time TEXT NOT NULL,
    step INTEGER NOT NULL,    -- the same for entries that were saved together
    undoes INTEGER            -- a step
);
CREATE INDEX IF NOT EXISTS by_key ON entries (topic, subject, name, version);
CREATE INDEX IF NOT EXISTS by_step ON entries (step);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
SELECT = "SELECT version, topic, subject, name, value, overrules, marker, time FROM entries"
NEVER = 2**62  # a version after every other
OF_KEY = "WHERE topic = ? AND subject = ? AND name = ?"
VALUE_TYPES: dict[Topic, Any] = {Topic.MARK: AnswerMark, Topic.EXTRA: Extra, Topic.RUBRIC: Rubric}


class ClashError(Exception):
    """Someone has changed a value since the person who wants to change it saw it. Nothing was saved."""

    def __init__(self, theirs: Entry) -> None:
        super().__init__(theirs.key)
        self.theirs = theirs


class Database:
    """The marking database. Any thread or process may use it. Only `save` creates its file."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def of(cls, course: Course, is_sample: bool = False) -> "Database":
        """The course's database, or the one for its sample class."""
        return cls(course.private / SAMPLE_DATABASE_FILE if is_sample else course.folder / DATABASE_FILE)

    def latest(self, after: int = 0) -> dict[Key, Entry]:
        """The latest entry for each key that has changed since the version `after`, oldest first."""
        newest = (
            "SELECT max(version) FROM entries NOT INDEXED WHERE version > ? GROUP BY topic, subject, name"
        )
        entries = self._select(f"WHERE version IN ({newest}) ORDER BY version", (after,))
        return {entry.key: entry for entry in entries}

    def history(self, key: Key) -> list[Entry]:
        """Every entry for a key, the latest first."""
        return self._select(f"{OF_KEY} ORDER BY version DESC", key)

    def holds(self, entry: Entry) -> bool:
        """Whether an entry that was read from it is still there, as it is unless the file was replaced."""
        return self._select("WHERE version = ?", (entry.version,)) == [entry]

    def save(self, entries: Sequence[Entry], marker: str) -> None:
        """Saves all or none, and returns once they are on the disk.

        Raises ClashError if a key has an entry after the new one's `version`, unless the two agree. So a
        request whose reply was lost can be sent again.
        """
        with self._writing() as connection:
            changed = []
            for entry in entries:
                current = _before(connection, entry.key)
                if _says(current) == _says(entry):
                    continue
                if current.version > entry.version:
                    raise ClashError(current)
                changed.append(entry)
            _insert(connection, changed, marker)

    def undo(self, marker: str, topics: Collection[Topic], seen: int = NEVER) -> list[Key]:
        """Takes back the marker's latest step on these topics that still stands, and gives its keys.

        If they have undone one since the version `seen`, this is a repeat, and only gives that step's keys.
        Raises ClashError if someone has changed one of them since.
        """
        with self._writing() as connection:
            own = f"marker = ? AND topic IN ({', '.join('?' * len(topics))})"
            query = f"{SELECT} WHERE {own} AND undoes IS NOT NULL AND version > ? ORDER BY version"
            if undone := connection.execute(query, (marker, *topics, seen)).fetchall():
                return [_entry(row).key for row in undone]
            (step,) = connection.execute(
                f"SELECT max(step) FROM entries WHERE {own} "
                "AND undoes IS NULL AND step NOT IN (SELECT undoes FROM entries WHERE undoes IS NOT NULL)",
                (marker, *topics),
            ).fetchone()
            rows = connection.execute(f"{SELECT} WHERE step = ? ORDER BY version", (step,)).fetchall()
            restored = []
            for entry in map(_entry, rows):
                if _says(current := _before(connection, entry.key)) != _says(entry):
                    raise ClashError(current)
                restored.append(_before(connection, entry.key, entry.version))
            _insert(connection, restored, marker, undoes=step)
        return [entry.key for entry in restored]

    def _select(self, clause: str, values: Sequence[object]) -> list[Entry]:
        if not self.path.exists():
            return []
        with self._connected() as connection:
            return [_entry(row) for row in connection.execute(f"{SELECT} {clause}", values)]

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._connected() as connection, connection:
            connection.execute("PRAGMA synchronous = EXTRA")  # or a power cut could bring the journal back
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as connection:
                (stored_format,) = connection.execute("PRAGMA user_version").fetchone()
                if stored_format > FORMAT:
                    raise UsageError(f"{self.path} was written by a newer grader. Upgrade this one.")
                if stored_format == 0:
                    connection.executescript(SCHEMA)
                yield connection
        except sqlite3.OperationalError as error:
            raise UsageError(f"{self.path} cannot be used: {error}.") from None
        except (sqlite3.DatabaseError, ValueError):
            raise UsageError(f"{self.path} is damaged. Restore it from your copy.") from None


def _entry(row: Sequence[Any]) -> Entry:
    version, topic, subject, name, text, overrules, marker, time = row
    key = Key(Topic(topic), subject, name)
    value = adapter(VALUE_TYPES.get(key.topic, Any)).validate_json(text) if text else None
    return Entry(key, value, overrules, version, marker, time)


def _says(entry: Entry) -> tuple[str, str]:
    return as_text(entry.value), entry.overrules


def _before(connection: sqlite3.Connection, key: Key, version: int = NEVER) -> Entry:
    """The key's last entry before a version, or an empty one."""
    query = f"{SELECT} {OF_KEY} AND version < ? ORDER BY version DESC LIMIT 1"
    row = connection.execute(query, (*key, version)).fetchone()
    return _entry(row) if row else Entry(key, None)


def _insert(
    connection: sqlite3.Connection, entries: Sequence[Entry], marker: str, undoes: int | None = None
) -> None:
    (step,) = connection.execute("SELECT coalesce(max(step), 0) + 1 FROM entries").fetchone()
    time = datetime.now(UTC).isoformat(timespec="seconds")
    rows = [(*entry.key, *_says(entry), marker, time, step, undoes) for entry in entries]
    connection.executemany("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
