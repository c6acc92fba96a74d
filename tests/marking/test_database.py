import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.core.errors import UsageError
from grader.core.records.entries import Entry, Key, Topic
from grader.course.database import ClashError, Database

FIRST, SECOND = (Key(Topic.EXTRA, "exam", student_id) for student_id in ("000001", "000002"))


@pytest.fixture
def database(tmp_path):
    return Database(tmp_path / "marking.sqlite")


def values(database):
    return {key: entry.value for key, entry in database.latest().items() if entry.value is not None}


def test_reading_creates_no_file(database):
    assert database.latest() == {}
    assert not database.path.exists()


def test_a_clash_saves_nothing_and_a_repeat_is_no_clash(database):
    database.save([Entry(FIRST, 7.0)], "Ana")
    database.save([Entry(FIRST, 7.0)], "Ana")
    with pytest.raises(ClashError) as clash:
        database.save([Entry(SECOND, 1.0), Entry(FIRST, 8.0)], "Beto")
    assert (clash.value.theirs.marker, values(database)) == ("Ana", {FIRST: 7.0})
    database.save([Entry(FIRST, 8.0, version=clash.value.theirs.version)], "Beto")
    assert [(entry.marker, entry.value) for entry in database.history([Topic.EXTRA], "exam")] == [
        ("Beto", 8.0),
        ("Ana", 7.0),
    ]


def test_of_markers_who_save_at_once_exactly_one_succeeds(database):
    def save(number):
        try:
            database.save([Entry(FIRST, float(number))], f"Marker {number}")
        except ClashError:
            return None
        return number

    with ThreadPoolExecutor(8) as pool:
        (winner,) = (number for number in pool.map(save, range(8)) if number is not None)
    assert values(database) == {FIRST: winner}


def test_undo_does_not_take_back_what_another_has_changed_since(database):
    database.save([Entry(FIRST, 7.0)], "Ana")
    database.save([Entry(FIRST, 8.0, version=1)], "Beto")
    assert database.undo("Ana", [Topic.EXTRA]) == []
    assert values(database) == {FIRST: 8.0}


@given(st.lists(st.none() | st.dictionaries(st.sampled_from([FIRST, SECOND]), st.integers(0, 2)), max_size=6))
@pytest.mark.slow
def test_undo_goes_back_through_every_earlier_state(tmp_path_factory, steps):
    database, states = Database(tmp_path_factory.mktemp("undo") / "marking.sqlite"), [{}]
    for step in steps:
        if step is None:
            database.undo("Ana", [Topic.EXTRA])
            states = states[:-1] or [{}]
        else:
            database.save([Entry(key, value, version=99) for key, value in step.items()], "Ana")
            states += [states[-1] | step] if step else []
        assert values(database) == states[-1]


def test_a_damaged_or_newer_file_is_named_and_left_alone(database):
    database.path.write_text("These are not the marks. " * 20)
    with pytest.raises(UsageError, match=r"marking\.sqlite is damaged"):
        database.save([Entry(FIRST, 7.0)], "Ana")
    assert database.path.read_text().startswith("These")
    database.path.unlink()
    with closing(sqlite3.connect(database.path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(UsageError, match="newer grader"):
        database.latest()
