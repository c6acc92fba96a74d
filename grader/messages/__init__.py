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


class Bilingual(str):
    """A message in English, for the terminal, that also has its Spanish, for the pages."""

    spanish: str


def mistake(key: str, /, **values: object) -> Bilingual:
    """The message of that key about a mistake in one of the instructor's files. A value may be one too."""
    name = f"instructor/mistakes.{key}"
    text = Bilingual(say(name, "en", **values))
    text.spanish = say(name, "es", **{field: getattr(v, "spanish", v) for field, v in values.items()})
    return text


def in_language(message: str | Exception, language: str) -> str:
    """A message, or an error's, in that language if it has it."""
    text = message.args[0] if isinstance(message, Exception) and message.args else message
    return text.spanish if language == "es" and isinstance(text, Bilingual) else str(message)


def all_texts(topic: str, language: str) -> list[str]:
    """Every shared message of one file, with its {fields} as they stand."""

    def within(table: dict[str, Any]) -> list[str]:
        if language in table:
            return [table[language]]
        return [text for inner in table.values() for text in within(inner)]

    return within(catalogue(SHARED, topic))
