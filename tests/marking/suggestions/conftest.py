import shutil

import pytest

from tests.marking.suggestions.stand_in import NAMES, StandIn, answer
from tests.marking_support import SETTINGS, Class, questions, submission
from tests.support import write_files


@pytest.fixture(scope="session")
def twelve_graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suggestions")
    roster = "student_id,name\n" + "".join(f"{n:06},{name}\n" for n, name in enumerate(NAMES, start=1))
    files = {"assignment.toml": SETTINGS, ".grader/secret": "s", "roster.csv": roster, **questions()}
    for number in range(1, len(NAMES) + 1):
        files |= submission(f"{number:06}", answer(number))
    Class(write_files(folder, files))
    return folder


@pytest.fixture
def folder(twelve_graded, tmp_path):
    """A graded course with twelve different answers."""
    return shutil.copytree(twelve_graded, tmp_path / "course")


@pytest.fixture
def server():
    stand_in = StandIn()
    yield stand_in
    stand_in.server.shutdown()
