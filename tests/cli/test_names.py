import pytest

from grader.core.errors import UsageError
from grader.engine.pipeline.names import pick

ALIASES = {"tarea (1).zip": ("012345", "Ana Pérez"), "tarea.zip": ("054321", "Ana Ruiz", "README.md")}


@pytest.mark.parametrize(
    "name", ["tarea (1).zip", "submissions/tarea (1).zip", "tarea (1)", "12345", "perez"]
)
def test_a_submission_is_found_by_file_id_or_name(name):
    assert pick(name, ALIASES, 6) == "tarea (1).zip"


@pytest.mark.parametrize(
    ("name", "message"), [("ana", "could be any of"), ("123", "No submission"), ("", "No submission")]
)
def test_a_name_that_is_not_one_submissions_is_refused(name, message):
    with pytest.raises(UsageError, match=message):
        pick(name, ALIASES, 6)
