"""marking.sqlite: the course's one record of what people did and decided. Rows are added, never changed."""

import shutil
import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.assignment import Rubric
from grader.core.cache import adapter
from grader.core.errors import UsageError
from grader.core.records.entries import AnswerMark, Basis, Entry, Key, Suggestion, Topic, as_text
from grader.core.records.posts import Delivery, Regrade
from grader.core.records.work import Work

if TYPE_CHECKING:
    from grader.course.folder import Course

DATABASE_FILE = "marking.sqlite"
SAMPLE_DATABASE_FILE = "sample_marking.sqlite"  # in .grader/, so that trying the pages leaves no real mark
BEFORE_UPGRADE = Path(".grader/before_format_3")
FORMAT = 2
SCHEMA = """
CREATE TABLE record (
    version INTEGER PRIMARY KEY,
    topic TEXT NOT NULL,
    name TEXT NOT NULL,
    student TEXT NOT NULL,
    work TEXT NOT NULL,
    source TEXT NOT NULL,
    value TEXT NOT NULL,      -- JSON, or empty
    made_on TEXT NOT NULL,    -- JSON, or empty
    marker TEXT NOT NULL,
    time TEXT NOT NULL,
    step INTEGER,             -- the same for entries that a marker saved together
    undoes INTEGER            -- a step
);
CREATE INDEX by_work ON record (topic, name, work, version);
CREATE INDEX in_steps ON record (step)
"""
# What is needed before the class is known. The next run converts the rest, and drops the table.
FROM_FORMAT_1 = """
INSERT INTO record
SELECT version, topic, name, iif(topic = 'bad_cell', subject, ''), iif(topic = 'bad_cell', '', subject), '',
    value, iif(topic = 'rubric', json_object('part', overrules), ''), marker, time, NULL, NULL
FROM entries
WHERE topic IN ('rubric', 'wording', 'bad_cell', 'link') OR (topic, name) = ('decision', 'version')
"""
KEY = "topic, name, student, work, source"
SELECT = f"SELECT {KEY}, value, made_on, version, marker, time FROM record"
NEVER = 2**62  # a version after every other
VALUE_TYPES: dict[Topic, Any] = {
    Topic.MARK: AnswerMark,
    Topic.RUBRIC: Rubric,
    Topic.SHOWN: Work,
    Topic.SENT: Delivery,
    Topic.REGRADE: Regrade,
    Topic.SUGGESTION: Suggestion,
}


class ClashError(Exception):
    """Someone has changed a value since the person who wants to change it saw it. Nothing was saved."""

    def __init__(self, theirs: Entry) -> None:
        super().__init__(theirs.key)
        self.theirs = theirs


class Database:
    """The record on disk. Any thread or process may use it. Only saving creates its file."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def of(cls, course: "Course", is_sample: bool = False) -> "Database":
        """The course's database, or the one for its sample class."""
        return cls(course.private / SAMPLE_DATABASE_FILE if is_sample else course.folder / DATABASE_FILE)

    def require(self, version: int = 0, notify: Callable[[str], None] = lambda notice: None) -> None:
        """Raises UsageError if the file is gone, though it has had entries. An older one was put there."""
        with suppress(OSError, ValueError):
            version = max(version, int(self._last_version_file.read_text()))
        if version and not self.path.exists():
            raise UsageError(
                f"{self.path} is missing, with every mark and decision. Restore it from your copy. "
                "To go on without all that, put an empty file in its place."
            )
        if (
            version
            and not self._select("WHERE version >= ? LIMIT 1", (version,))
            and not self.rows_of_format_1()
        ):
            notify(
                f"{self.path} is older than the last run. Enter again what was entered on the pages since."
            )

    @property
    def _last_version_file(self) -> Path:
        return self.path.parent / ".grader" / f"{self.path.stem}.version"

    def latest(self, after: int = 0, topics: Collection[Topic] = tuple(Topic)) -> dict[Key, Entry]:
        """The latest entry for each key that has changed since the version `after`, oldest first."""
        wanted = f"version > ? AND topic IN ({_places(topics)})"
        newest = f"SELECT max(version) FROM record NOT INDEXED WHERE {wanted} GROUP BY {KEY}"
        entries = self._select(f"WHERE version IN ({newest}) ORDER BY version", (after, *topics))
        return {entry.key: entry for entry in entries}

    def history(self, topics: Collection[Topic], name: str, works: Collection[str] = ("",)) -> list[Entry]:
        """Every entry of that name about these works, the latest first."""
        wanted = f"topic IN ({_places(topics)}) AND name = ? AND work IN ({_places(works)})"
        return self._select(f"WHERE {wanted} ORDER BY version DESC", (*topics, name, *works))

    def holds(self, entry: Entry) -> bool:
        """Whether an entry that was read from it is still there, as it is unless the file was replaced."""
        return self._select("WHERE version = ?", (entry.version,)) == [entry]

    def save(self, entries: Sequence[Entry], marker: str) -> int:
        """Saves a marker's step, all or none, and gives the latest version once it is on the disk.

        Raises ClashError if a key has an entry after the new one's `version`, unless the two agree. So a
        request whose reply was lost can be sent again.
        """
        with self._writing() as connection:
            new = []
            for entry in entries:
                current = _before(connection, entry.key)
                if current.version <= entry.version:
                    new.append(entry)
                elif _says(current) != _says(entry):
                    raise ClashError(current)
            return _insert_step(connection, new, marker)

    def add(self, entries: Sequence[Entry], ends_upgrade: bool = False) -> int:
        """Adds what a command has read or done, all or none, and gives the latest version."""
        with self._writing() as connection:
            version = _insert(connection, entries)
            if ends_upgrade:
                connection.execute("DROP TABLE IF EXISTS entries")
        with suppress(OSError):  # it only helps to notice a loss
            self._last_version_file.write_text(str(version))
        return version

    def rows_of_format_1(self) -> list[sqlite3.Row]:
        """What the marking pages stored in their first format, until a run has converted it."""
        if not self.path.exists():
            return []
        with self._connected() as connection:
            connection.row_factory = sqlite3.Row
            is_there = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'entries'").fetchone()
            return connection.execute("SELECT * FROM entries ORDER BY version").fetchall() if is_there else []

    def undo(
        self,
        marker: str,
        topics: Collection[Topic],
        seen: int = NEVER,
        on_overruled: Callable[[Entry], None] = lambda theirs: None,
    ) -> list[Key]:
        """Takes back the marker's latest step on these topics that still stands, and gives its keys.

        If they have undone one since the version `seen`, this is a repeat, and only gives that step's keys.
        A step is passed over if someone has changed a part of it since, and `on_overruled` is given that.
        """
        with self._writing() as connection:
            own = f"marker = ? AND topic IN ({_places(topics)})"
            query = f"{SELECT} WHERE {own} AND undoes IS NOT NULL AND version > ? ORDER BY version"
            if undone := connection.execute(query, (marker, *topics, seen)).fetchall():
                return [_entry(row).key for row in undone]
            steps = connection.execute(
                f"SELECT DISTINCT step FROM record WHERE {own} AND step IS NOT NULL AND undoes IS NULL "
                "AND step NOT IN (SELECT undoes FROM record WHERE undoes IS NOT NULL) ORDER BY step DESC",
                (marker, *topics),
            ).fetchall()
            for (step,) in steps:
                try:
                    return _undo_step(connection, step, marker)
                except ClashError as clash:
                    on_overruled(clash.theirs)
        return []

    def take_back(self, entry: Entry, marker: str) -> None:
        """Undoes the step that saved an entry. Raises ClashError if any of it has been changed since."""
        with self._writing() as connection:
            query = "SELECT step FROM record WHERE version = ?"
            _undo_step(connection, connection.execute(query, (entry.version,)).fetchone()[0], marker)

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
                if _format(connection) != FORMAT:
                    self._bring_up_to_date(connection)
                yield connection
        except sqlite3.OperationalError as error:
            raise UsageError(f"{self.path} cannot be used: {error}.") from None
        except (sqlite3.DatabaseError, ValueError):
            raise UsageError(f"{self.path} is damaged. Restore it from your copy.") from None

    def _bring_up_to_date(self, connection: sqlite3.Connection) -> None:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            stored_format = _format(connection)  # another process may have got there first
            if stored_format > FORMAT:
                raise UsageError(f"{self.path} was written by a newer grader. Upgrade this one.")
            for statement in SCHEMA.split(";\n") if stored_format < FORMAT else ():
                connection.execute(statement)
            if stored_format == 1 and self.path.name == DATABASE_FILE:
                (self.path.parent / BEFORE_UPGRADE).mkdir(parents=True, exist_ok=True)
                shutil.copy2(self.path, self.path.parent / BEFORE_UPGRADE)
                connection.execute(FROM_FORMAT_1)
            connection.execute(f"PRAGMA user_version = {FORMAT}")


def _format(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _places(values: Collection[object]) -> str:
    return ", ".join("?" * len(values))


def _entry(row: Sequence[Any]) -> Entry:
    topic, *key, text, made_on, version, marker, time = row
    value = adapter(VALUE_TYPES.get(topic, Any)).validate_json(text) if text else None
    basis = adapter(Basis).validate_json(made_on) if made_on else None
    return Entry(Key(Topic(topic), *key), value, basis, version, marker, time)


def _says(entry: Entry) -> tuple[str, str]:
    return as_text(entry.value), as_text(entry.made_on)


def _before(connection: sqlite3.Connection, key: Key, version: int = NEVER) -> Entry:
    """The key's last entry before a version, or an empty one."""
    query = f"{SELECT} WHERE ({KEY}) = ({_places(key)}) AND version < ? ORDER BY version DESC LIMIT 1"
    row = connection.execute(query, (*key, version)).fetchone()
    return _entry(row) if row else Entry(key, None)


def _undo_step(connection: sqlite3.Connection, step: int | None, marker: str) -> list[Key]:
    rows = connection.execute(f"{SELECT} WHERE step = ? ORDER BY version", (step,)).fetchall()
    restored = []
    for entry in map(_entry, rows):
        if _says(current := _before(connection, entry.key)) != _says(entry):
            raise ClashError(current)
        restored.append(_before(connection, entry.key, entry.version))
    _insert_step(connection, restored, marker, undoes=step)
    return [entry.key for entry in restored]


def _insert_step(
    connection: sqlite3.Connection, entries: Sequence[Entry], marker: str, undoes: int | None = None
) -> int:
    (step,) = connection.execute("SELECT coalesce(max(step), 0) + 1 FROM record").fetchone()
    return _insert(connection, [replace(entry, marker=marker, time="") for entry in entries], step, undoes)


def _insert(
    connection: sqlite3.Connection,
    entries: Sequence[Entry],
    step: int | None = None,
    undoes: int | None = None,
) -> int:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    rows = [(*e.key, *_says(e), e.marker, e.time or now, step, undoes) for e in entries]
    connection.executemany(f"INSERT INTO record VALUES (NULL, {_places(range(11))})", rows)
    return int(connection.execute("SELECT coalesce(max(version), 0) FROM record").fetchone()[0])
