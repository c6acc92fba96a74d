import pickle
from string import Formatter

import pytest

from grader.core.errors import UsageError
from grader.messages import catalogue, in_language, mistake
from tests.support import ROOT

FILES = sorted((ROOT / "grader").glob("**/messages/**/*.toml"))


def messages(table, key=""):
    if "en" in table:
        yield key, table
    for name, inner in table.items():
        if isinstance(inner, dict):
            yield from messages(inner, f"{key}.{name}")


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(ROOT)))
def test_every_message_has_the_same_fields_in_spanish(path):
    for key, texts in messages(catalogue(path.parent, path.stem)):
        english, spanish = (
            {field for _, field, _, _ in Formatter().parse(texts[code]) if field} for code in ("en", "es")
        )
        assert english == spanish, key


def test_a_mistake_keeps_its_spanish_on_the_way_from_another_process():
    error = UsageError(mistake("at", place=mistake("row", file="marks.csv", number=2), problem="…"))
    arrived = pickle.loads(pickle.dumps(error))
    assert str(arrived) == in_language(arrived, "en") == "marks.csv, row 2: …"
    assert in_language(arrived, "es") == "marks.csv, fila 2: …"
    assert in_language(OSError(2, "Gone"), "es") == "[Errno 2] Gone"
