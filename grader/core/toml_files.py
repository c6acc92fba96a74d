"""Reads the TOML files that people write, and names the key and the fix for each mistake."""

import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from grader.core.errors import UsageError
from grader.core.text import read_text, suggest, unix_newlines

Model = TypeVar("Model", bound=BaseModel)


class TomlError(UsageError):
    """A mistake in a TOML file. `place` gives the file with its line or keys, in no language."""

    def __init__(self, message: str, place: str = "") -> None:
        super().__init__(message)
        self.place = place


def load_toml(path: Path, model: type[Model]) -> Model:
    """Read a TOML file into `model`. Raises UsageError with the key and the fix for each mistake."""
    return validated(path, read_toml(path), model, keys_of(model))


def read_toml(path: Path) -> dict[str, Any]:
    """The file's table. Raises TomlError if it is not TOML."""
    text = unix_newlines(read_text(path).text)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise TomlError(
            f"{path.name} is not valid TOML: {error}. Text goes in straight quotes, decimals take a point, "
            "and true and false are in lower case.",
            f"{path.name}:{toml_line(error, text)}",
        ) from None


def validated(path: Path, table: dict[str, Any], model: type[Model], keys: list[str]) -> Model:
    """The table of `path` as a `model`. Raises TomlError, which offers one of `keys` for a misspelt one."""
    try:
        loaded = model.model_validate(table)
    except ValidationError as error:
        message = "\n".join(f"{path.name}: {_explain(e, keys)}" for e in error.errors())
        wrong = ", ".join(".".join(map(str, e["loc"])) for e in error.errors())
        raise TomlError(message, f"{path.name}: {wrong}") from None
    if key := next(_taken_for_numbers(table, loaded), None):
        raise TomlError(f"{path.name}: {key}: it should be a number", f"{path.name}: {key}")
    return loaded


def toml_line(error: Exception, text: str) -> int:
    """The line of `text` that an error of tomllib names, or else the last."""
    named = re.search(r"\(at line ([0-9]+)", str(error))
    return int(named[1]) if named else text.rstrip().count("\n") + 1


def _taken_for_numbers(table: dict[str, Any], loaded: object) -> Iterator[str]:
    """Each `key = true` or `key = false` that Pydantic has read as a number."""
    for key, value in table.items():
        result = getattr(loaded, key, None)
        if isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in _taken_for_numbers(value, result))
        elif isinstance(value, bool) and type(result) in (int, float):
            yield f"{key} = {json.dumps(value)}"


def keys_of(model: type[BaseModel]) -> list[str]:
    """The model's keys, and those of its tables, as in "course.name"."""
    keys = list(model.model_fields)
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            keys += [f"{name}.{key}" for key in keys_of(field.annotation)]
    return keys


def _explain(error: ErrorDetails, keys: list[str]) -> str:
    names = [part for part in error["loc"] if isinstance(part, str)]
    key = ".".join(names)
    if error["type"] == "extra_forbidden":
        in_another_table = [known for known in keys if known.split(".")[-1] == names[-1]]
        siblings = [known for known in keys if known.split(".")[:-1] == names[:-1]]
        fix = f"Did you mean {in_another_table[0]}?" if in_another_table else suggest(key, siblings or keys)
        return f"{key} is not a setting. {fix}"
    reason = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if error["type"] in ("tuple_type", "too_long", "missing") and not isinstance(error["input"], dict):
        reason = "it should be a list in square brackets; a range has two numbers, as in [1, 300]"
    if isinstance(error["input"], dict):
        return f"[{key}]: {reason}"
    return f"{key} = {json.dumps(error['input'], default=str, ensure_ascii=False)}: {reason}"
