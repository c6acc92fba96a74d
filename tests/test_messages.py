from string import Formatter

import pytest

from grader.messages import catalogue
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
