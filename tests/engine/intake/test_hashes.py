import pytest

from grader.engine.intake.answers.finding import ATTACHMENTS
from grader.engine.intake.code.data_files import agents_files
from grader.engine.intake.downloads.hashes import NOT_DATA, code_hash
from grader.engine.intake.downloads.identity import Identity

NAMES = [
    f"a{ending}" if ending.startswith(".") else ending for ending in NOT_DATA if ending not in ATTACHMENTS
]


@pytest.mark.parametrize("name", [*NAMES, "a.py", "a.txt", "a.npy", "answers/a.csv"])
def test_the_code_hash_covers_the_files_that_an_agent_may_read(name):
    one, other = (code_hash({"agents.py": b"", name: content}, Identity()) for content in (b"1", b"2"))
    assert (one != other) == bool(agents_files({name: b""}))
