"""The message catalogue. In each TOML file, a message is a table with one text for each language.

Shared messages are in this folder, and an assignment's own in its messages/.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

SHARED = Path(__file__).parent


@cache
def catalogue(folder: Path, topic: str) -> dict[str, Any]:
    """The contents of `folder`/`topic`.toml. They are read once and shared, so do not change them."""
    return tomllib.loads((folder / f"{topic}.toml").read_text("utf-8"))


def say_from(folder: Path, key: str, language: str, /, **values: object) -> str:
    """The message "file.table", as plain text with its {fields} filled in."""
    topic, *tables = key.split(".")
    message = catalogue(folder, topic)
    for table in tables:
        message = message[table]
    text: str = message[language]
    return text.format(**values)


def say(key: str, language: str, /, **values: object) -> str:
    """The shared message "file.table", with its {fields} filled in."""
    return say_from(SHARED, key, language, **values)


def all_texts(topic: str, language: str) -> list[str]:
    """Every shared message of one file, with its {fields} as they stand."""

    def within(table: dict[str, Any]) -> list[str]:
        if language in table:
            return [table[language]]
        return [text for inner in table.values() for text in within(inner)]

    return within(catalogue(SHARED, topic))
