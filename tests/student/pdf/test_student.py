import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.core.errors import UsageError
from grader.core.settings import Settings
from grader.core.text import printable
from grader.course.folder import STUDENT_FILE, Course
from grader.engine.intake.downloads.identity import identify
from grader.student.pdf.student import Student, discord_message, read_student
from tests.support import write_files


def read(folder, text, team_size=1):
    settings = Settings(course={"team_size": team_size})
    return read_student(Course(write_files(folder, {STUDENT_FILE: text}), settings))


@pytest.mark.parametrize(
    "ids", ['["054321", "012345"]', "[054321, 012345]", '"054321 y 012345"', "[\n054321, # 1st\n'012345',\n]"]
)
def test_a_team_is_graded_as_it_wrote_itself(tmp_path, ids):
    student = read(tmp_path, f'id = {ids}\nname = ["Beto", "Ana"]', team_size=2)
    (line,) = identify("", {"student.toml": student.to_toml().encode()}, 6).lines
    assert (line.ids, line.names) == (("054321", "012345"), ("Beto", "Ana"))
    assert "Student ID: 054321, 012345" in discord_message(student, "Title", "en")


@pytest.mark.parametrize(
    ("ids", "team_size", "message"),
    [
        ("[012345, 054321]", 1, "alone"),
        ("[012345, 054321, 067891]", 2, "at most 2"),
        ("[012345, 54321]", 2, "“54321” is not"),
        ("[012345, 012345]", 2, "listed twice"),
        ("[[012345]]", 2, "must be text"),
        ("[]", 2, "missing"),
    ],
)
def test_a_mistake_in_a_team_is_named(tmp_path, ids, team_size, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, f"id = {ids}", team_size)


@pytest.mark.parametrize("text", ['id = "012345"', "id = 012345 # mine", "\ufeffid=' 012345 '\r\n"])
def test_an_id_keeps_its_zero_however_it_is_typed(tmp_path, text):
    assert read(tmp_path, text) == Student("012345")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('id = ""', "student ID is missing"),
        ("id = 12345", "has 6 digits"),
        ("id = “012345”", "straight quotes"),
        ('id = "012345"\nnombre = "x"', "nombre is not one of its keys"),
        ('id = "012345"\ncode_link = "github.com/x"', "starts with https://"),
        (b'name = "\x81"', "UTF-8"),
        pytest.param("a." * 3000 + "a = 1", "at most 4000 characters", id="long key"),
        pytest.param("a = " + "[" * 3000, "straight quotes", id="deep list"),
    ],
)
def test_a_mistake_in_the_form_is_named(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_the_form_is_read_as_windows_saves_it(tmp_path, encoding):
    assert read(tmp_path, 'id = 012345\r\nname = "Peña"'.encode(encoding)) == Student("012345", "Peña")


@given(st.text(max_size=120).map(printable))
def test_any_name_survives_the_hand_in_and_fits_in_a_message(name):
    student = Student("012345", name, "https://example.org/" + "x" * 480)
    assert tomllib.loads(student.to_toml())["name"] == name
    assert len(discord_message(student, "Title", "es")) <= 2000


def test_a_message_mentions_nobody_and_formats_nothing():
    student = Student("012345", "@everyone <@1> **x** ||y||", "https://example.org/@here")
    message = discord_message(student, "Title", "en")
    assert "@\u200beveryone \\<@\u200b1\\> \\*\\*x\\*\\* \\|\\|y\\|\\|" in message
    assert "<https://example.org/%40here>" in message
