import shutil

import pytest

from tests.marking_support import SETTINGS, Class, questions, submission
from tests.support import write_files

ANSWERS = {
    "000001": "A pull also teaches, so exploring pays later.",
    "000002": "Because.",
    "000003": "Because.",
    "000004": "",
    "000005": "",
}


@pytest.fixture(scope="session")
def graded_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marking")
    roster = "student_id,name\n" + "".join(f"00000{n},Sample {'ABCDEF'[n - 1]}\n" for n in range(1, 7))
    write_files(
        folder, {"assignment.toml": SETTINGS, ".grader/secret": "s", "roster.csv": roster, **questions()}
    )
    for student_id, answer in ANSWERS.items():
        write_files(folder, submission(student_id, answer))
    Class(folder)
    return folder


@pytest.fixture
def folder(graded_once, tmp_path):
    """A graded course: one answer of its own, two identical ones, two blank ones, and an absent student."""
    return shutil.copytree(graded_once, tmp_path / "course")


@pytest.fixture
def group(folder):
    return Class(folder)


@pytest.fixture
def ana(group):
    return group.marker("Ana")
