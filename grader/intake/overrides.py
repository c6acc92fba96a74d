"""overrides.toml: the instructor's word on what the grader would not guess."""

import ast
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from pydantic import Field, RootModel, StrictBool, ValidationError, model_validator

from grader.assignment import Section
from grader.errors import UsageError
from grader.intake.containers import plain_name
from grader.intake.identity import as_id
from grader.intake.submission import Choice, Reading
from grader.notes import Effect, Kind
from grader.settings import Settings, load_toml, suggest
from grader.text import decode

OVERRIDES_FILE = "overrides.toml"


class _Scored(Section):
    score: float | None = Field(default=None, ge=0, le=10, strict=True)
    reason: str = ""  # the student reads it

    @model_validator(mode="after")
    def _has_its_reason(self) -> Self:
        if (self.score is None) != (not self.reason.strip()):
            raise ValueError("a score and its reason go together")
        return self


class AgentOverride(_Scored):
    file: str | None = None
    function: str | None = None
    adapter: str | None = None
    reading: Reading | None = None


class _Table(_Scored):
    id: str | int | None = None
    name: str | None = None
    part_of: str | None = None
    counts: StrictBool | None = None
    reviewed: dict[str, str] = Field(default_factory=dict)
    made_on: str = ""
    marks_made_on: str = ""


@dataclass(frozen=True)
class Override:
    student_id: str | None = None
    name: str | None = None
    part_of: str | None = None
    counts: bool | None = None
    reviewed: Mapping[str, str] = field(default_factory=dict)  # kind of note -> what was decided
    choices: Mapping[str, Choice] = field(default_factory=dict)  # by level
    scores: Mapping[str, tuple[float, str]] = field(default_factory=dict)  # by level, with the reason
    made_on: str = ""  # the hash by which a look named the work, to confirm the decisions on it
    marks_made_on: str = ""  # the same for the marks

    def decisions(self) -> dict[str, object]:
        """The value of each thing that it decides, by its key in overrides.toml."""
        values: dict[str, object] = {
            "id": self.student_id,
            "name": self.name,
            "part_of": self.part_of,
            "counts": self.counts,
        }
        for level, choice in self.choices.items():
            values[level] = {key: value for key, value in asdict(choice).items() if value is not None}
        values |= {f"{level}.score": score for level, score in self.scores.items()}
        values |= {f"reviewed.{kind}": text for kind, text in self.reviewed.items()}
        return {key: value for key, value in values.items() if value is not None}

    def without(self, keys: Collection[str]) -> "Override":
        """As if those of its `decisions` had not been written."""
        return replace(
            self,
            student_id=None if "id" in keys else self.student_id,
            name=None if "name" in keys else self.name,
            part_of=None if "part_of" in keys else self.part_of,
            counts=None if "counts" in keys else self.counts,
            choices={level: choice for level, choice in self.choices.items() if level not in keys},
            scores={level: score for level, score in self.scores.items() if f"{level}.score" not in keys},
            reviewed={kind: text for kind, text in self.reviewed.items() if f"reviewed.{kind}" not in keys},
        )


def load_overrides(folder: Path, settings: Settings) -> dict[str, Override]:
    """By the name of the submission."""
    path = folder / OVERRIDES_FILE
    tables = load_toml(path, RootModel[dict[str, Any]]).root if path.exists() else {}
    return {plain_name(name): _override(name, table, folder, settings) for name, table in tables.items()}


def _override(name: str, table: Any, folder: Path, settings: Settings) -> Override:
    where, digits = f'{OVERRIDES_FILE}: "{name}"', settings.course.id_digits
    levels = [level.key for level in settings.homework().levels()]
    if not isinstance(table, dict):
        raise UsageError(f'{where} needs a key, as in "{name}".id = "{"1".zfill(digits)}".')
    own = _validated(_Table, {k: v for k, v in table.items() if k not in levels}, where, levels)
    student_id = None if own.id is None else as_id(str(own.id), digits)
    if own.id is not None and not student_id:
        raise UsageError(f'{where}.id: "{own.id}" is not an ID of {digits} digits.')
    for kind in own.reviewed.keys() - (flags := _reviewable()):
        raise UsageError(f"{where}.reviewed.{kind} is not a flag. {suggest(kind, sorted(flags))}")
    choices, scores = {}, {}
    for level in levels:
        agent = _validated(AgentOverride, table.get(level, {}), f"{where}.{level}", [])
        if agent.file or agent.function or agent.adapter or agent.reading:
            adapter = _adapter(folder / agent.adapter, f"{where}.{level}") if agent.adapter else None
            choices[level] = Choice(agent.file, agent.function, adapter, agent.reading)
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
    )


def _reviewable() -> set[str]:
    return {
        kind.value for kind in Kind if kind.needs_a_look and kind.effect is not Effect.NO_TOTAL_UNTIL_FIXED
    }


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
