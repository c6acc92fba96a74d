"""overrides.toml: the instructor's word on what the grader would not guess."""

import ast
import re
from pathlib import Path
from typing import Any, Self

from pydantic import Field, RootModel, StrictBool, ValidationError, model_validator

from grader.assignment import Section
from grader.core.errors import UsageError
from grader.core.records.decisions import Override, id_decision
from grader.core.records.matches import COMPARED, GIVEN_OUT
from grader.core.records.notes import Effect, Kind
from grader.core.records.submission import Choice, Reading
from grader.core.settings import Settings
from grader.core.text import as_id, decode, plain_name, suggest
from grader.core.toml_files import load_toml

OVERRIDES_FILE = "overrides.toml"
REVIEWABLE = {
    kind.value for kind in Kind if kind.needs_a_look and kind.effect is not Effect.NO_TOTAL_UNTIL_FIXED
}


class _Scored(Section):
    score: float | None = Field(default=None, ge=0, le=10, strict=True)
    reason: str = ""  # the student reads it

    @model_validator(mode="after")
    def _has_its_reason(self) -> Self:
        if (self.score is None) != (not self.reason.strip()):
            raise ValueError("a score and its reason go together")
        return self


class _AgentTable(_Scored):
    file: str | None = None
    function: str | None = None
    adapter: str | None = None
    student_class: str | None = None
    reading: Reading | None = None


class _Table(_Scored):
    id: str | int | list[str | int] | None = None
    name: str | None = None
    part_of: str | None = None
    counts: StrictBool | None = None
    version: str | int | None = None
    reviewed: dict[str, str] = Field(default_factory=dict)
    made_on: str = ""
    marks_made_on: str = ""


def load_overrides(folder: Path, settings: Settings) -> dict[str, Override]:
    """The folder's overrides, by the name of the download. Raises UsageError for a wrong key or value."""
    path = folder / OVERRIDES_FILE
    for other in folder.iterdir():
        is_misnamed = other.name.lower() in (OVERRIDES_FILE, f"{OVERRIDES_FILE}.txt")
        if is_misnamed and not (path.exists() and other.samefile(path)):
            raise UsageError(f"{other.name} would not be read. Move its lines to {OVERRIDES_FILE}.")
    tables = {name: table for name, table in _tables(path).items() if name not in (COMPARED, GIVEN_OUT)}
    return {plain_name(name): _override(name, table, folder, settings) for name, table in tables.items()}


def load_copy_lines(folder: Path) -> dict[str, str | bool]:
    """What it says of pairs and of shared texts, by their `line`. Raises UsageError for a wrong value."""
    tables, lines = _tables(folder / OVERRIDES_FILE), dict[str, str | bool]()
    for name, kind, example in ((COMPARED, str, '"what you decided"'), (GIVEN_OUT, bool, "true")):
        table = tables.get(name, {})
        if not isinstance(table, dict) or not all(isinstance(v, kind) and v != "" for v in table.values()):
            raise UsageError(f"{OVERRIDES_FILE}: write {name} as in {name}.0123456789 = {example}.")
        lines |= {f"{name}.{key}": value for key, value in table.items()}
    return lines


def _tables(path: Path) -> dict[str, Any]:
    return load_toml(path, RootModel[dict[str, Any]]).root if path.exists() else {}


def _override(name: str, table: Any, folder: Path, settings: Settings) -> Override:
    where, digits = f'{OVERRIDES_FILE}: "{name}"', settings.course.id_digits
    levels = [level.key for level in settings.load_assignment().levels()]
    if not isinstance(table, dict):
        raise UsageError(f'{where} needs a key, as in "{name}".id = "{"1".zfill(digits)}".')
    own = _validated(_Table, {k: v for k, v in table.items() if k not in levels}, where, levels)
    student_id = None if own.id is None else _ids(own.id, digits, f"{where}.id")
    for kind in own.reviewed.keys() - REVIEWABLE:
        raise UsageError(f"{where}.reviewed.{kind} is not a flag. {suggest(kind, sorted(REVIEWABLE))}")
    choices, scores = {}, {}
    for level in levels:
        agent = _validated(_AgentTable, table.get(level, {}), f"{where}.{level}", [])
        if agent.file or agent.function or agent.adapter or agent.reading:
            adapter = _adapter(folder / agent.adapter, f"{where}.{level}") if agent.adapter else None
            choices[level] = Choice(agent.file, agent.function, adapter, agent.reading, agent.student_class)
        for scored in (own, agent):
            if scored.score is not None:
                scores[level] = scored.score, scored.reason
    return Override(
        student_id,
        own.name,
        own.part_of and plain_name(own.part_of),
        own.counts,
        own.reviewed,
        choices,
        scores,
        own.made_on.strip(),
        own.marks_made_on.strip(),
        version=_version(own.version, where),
    )


def _ids(typed: str | int | list[str | int], digits: int, where: str) -> str | tuple[str, ...]:
    ids = []
    for text in (typed or [""]) if isinstance(typed, list) else [typed]:
        if not (student_id := as_id(str(text), digits)):
            raise UsageError(f'{where}: "{text}" is not an ID of {digits} digits.')
        ids.append(student_id)
    return id_decision(ids)


def _version(written: str | int | None, where: str) -> str | None:
    if written is None:
        return None
    found = re.fullmatch(r"([1-9][0-9]{0,3}) of ([1-9][0-9]{0,3})", str(written).strip())
    if not found or int(found[1]) > int(found[2]):
        raise UsageError(f'{where}.version should say which one of how many, as in "1 of 2".')
    return found[0]


def _validated(model: type[Any], table: Any, where: str, more_keys: list[str]) -> Any:
    try:
        return model.model_validate(table)
    except ValidationError as errors:
        error = errors.errors()[0]
    key = "".join(f".{part}" for part in error["loc"][:1])
    if error["type"] == "extra_forbidden":
        fix = suggest(key[1:], [*model.model_fields, *more_keys])
        raise UsageError(f"{where}{key} is not a key. {fix} A submission's name goes in quotes.")
    if error["type"] == "model_type":
        raise UsageError(f'{where} should be a table, as in {{ file = "agents.py", function = "my_agent" }}.')
    raise UsageError(f"{where}{key}: {error['msg'].removeprefix('Value error, ').replace('Input', 'it')}.")


def _adapter(path: Path, where: str) -> str:
    try:
        source = decode(path.read_bytes()).text
        ast.parse(source, path.name)
    except (OSError, SyntaxError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UsageError(f"{where}: the adapter {path} cannot be read: {cause}.") from None
    return source
