"""assignment.toml, validated."""

from collections.abc import Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self, SupportsIndex

from pydantic import (
    ConfigDict,
    Field,
    SerializeAsAny,
    ValidationInfo,
    field_validator,
    model_validator,
)

from grader.assignment import ASSIGNMENTS, Assignment, Section, assignment_type
from grader.core.errors import UsageError
from grader.core.own_assignment import (
    PREFIX,
    Imported,
    OwnAssignment,
    import_own,
    imported,
    is_own,
    package_name,
    read_own,
)
from grader.core.text import suggest
from grader.core.toml_files import keys_of, read_toml, validated

SETTINGS_FILE = "assignment.toml"
MOST_GAMES = 10_000
MOST_MEMBERS = 10

Score = Annotated[float, Field(ge=0, le=10)]
Seconds = Annotated[float, Field(gt=0)]


class CourseDetails(Section):
    """The [course] table: what the handout and the reports say about the course."""

    name: str = ""
    title: str = ""  # of the homework, in place of the assignment's own
    instructor: str = ""
    deadline: datetime | date | None = None
    timezone: str = ""  # of the deadline, as in "America/Mexico_City"
    exam: datetime | date | None = None
    id_digits: int = Field(6, ge=1, le=20)
    team_size: int = Field(1, ge=1, le=MOST_MEMBERS)  # the most students that may share a submission
    canvas_column: str = ""  # this homework's, in the roster; needed only if it cannot be told
    canvas_late_policy: bool = True  # until the instructor says otherwise, Canvas may take lateness off too
    pdf_limit_mib: float = Field(10.0, gt=0)

    @field_validator("deadline", "exam", mode="before")
    @classmethod
    def _a_date(cls, value: object) -> date | None:
        """Stricter than Pydantic, which takes 20270315 for seconds since 1970."""
        if value is None or isinstance(value, date):
            return value
        kind = date if len(str(value)) == len("2027-03-15") else datetime
        try:
            return kind.fromisoformat(value)  # type: ignore[arg-type]
        except (TypeError, ValueError):
            raise ValueError("it should be a date, as in 2027-03-15 or 2027-03-15T23:59:00") from None


class Late(Section):
    """The [late] table: what lateness costs."""

    points_per_day: Score = 1.0
    grace_days: int = Field(0, ge=0)
    max_points: Score = 10.0
    rounding: Literal["up", "down", "exact"] = "up"  # of the time from the deadline to a post, to days


class Exam(Section):
    """The [exam] table: how an exam mark and the homework grade make the total."""

    rule: Literal["lower", "higher", "weighted"] = "lower"
    gap: Score = 1.0  # "lower": where the two differ by less than this, the higher counts after all
    weight: float = Field(0.5, ge=0, le=1)  # "weighted": the exam's share

    @property
    def jumps(self) -> bool:
        """Whether a small change in the homework grade can make a large one in the total."""
        return self.rule == "lower" and self.gap > 0

    @property
    def wording(self) -> str:
        """The name of the messages that describe this rule."""
        return "lower_or_near" if self.jumps else self.rule


class Scoring(Section):
    """The [scoring] table: the scores of the ladder's rungs, and how many games are played."""

    chance: Score = 0.0
    weakest_textbook: Score = 6.0
    best_textbook: Score = 8.0
    reference: Score = 10.0
    pass_mark: Score = 6.0
    agents_weight: float = Field(0.6, ge=0, le=1)
    parts: Literal["weighted", "better"] = "weighted"  # "better": one counts alone, whatever the weight
    margin: float = Field(0.1, gt=0)
    min_games: int = Field(40, ge=1, le=MOST_GAMES)
    max_games: int = Field(400, ge=1, le=MOST_GAMES)
    baseline_games: int = Field(50_000, ge=100, le=1_000_000)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not self.chance < self.weakest_textbook < self.best_textbook < self.reference:
            raise ValueError("the scores must rise: chance < weakest_textbook < best_textbook < reference")
        if self.min_games > self.max_games:
            raise ValueError(f"min_games ({self.min_games}) must not exceed max_games ({self.max_games})")
        return self

    @property
    def needs_agents(self) -> bool:
        """Whether there is no homework grade without the agents' grade."""
        return self.parts == "better" or self.agents_weight > 0

    @property
    def needs_answers(self) -> bool:
        """Whether there is no homework grade without the answers' marks."""
        return self.parts == "better" or self.agents_weight < 1

    def fails(self, grade: float | None) -> bool:
        """Whether a grade, as it is printed, is below the pass mark."""
        return grade is not None and round(grade, 2) < self.pass_mark

    def agents_share(self, agents: float | None, answers: float | None) -> float:
        """The agents' share of the homework of a student who has these two grades."""
        return float((agents or 0) >= (answers or 0)) if self.parts == "better" else self.agents_weight


class Limits(Section):
    """The [limits] table: the time, memory and packages that an agent may use."""

    load_seconds: Seconds = 120.0
    game_seconds: Seconds = 5.0
    total_seconds: Seconds = 30.0
    turn_milliseconds: float = Field(1.0, ge=0)
    memory_mb: int = Field(2048, ge=512, le=1_000_000)  # NumPy and SciPy alone map some 300 MB
    output_kb: int = Field(64, ge=0)
    packages: tuple[str, ...] = ("numpy", "scipy")

    @field_validator("packages")
    @classmethod
    def _importable_names(cls, packages: tuple[str, ...]) -> tuple[str, ...]:
        for name in packages:
            if name == "grader":
                raise ValueError("remove grader, which holds the reference agents")
            if not name.isidentifier():
                raise ValueError(f"{name!r} is not the name that follows `import`, such as sklearn")
        return packages


class EarlierRules(Section):
    """The [games] table as it was stored, for a version of an own assignment that is no longer there."""

    model_config = ConfigDict(extra="allow")


class Settings(Section):
    """The whole of assignment.toml. `games` is validated by the assignment's own `rules_type`."""

    assignment: str = "bandits"
    code_hash: str = Field(default="", validate_default=True)  # of an own assignment; the grader fills it in
    language: Literal["en", "es"] = "en"
    games: SerializeAsAny[Section] = Field(default={}, validate_default=True)
    course: CourseDetails = Field(default={}, validate_default=True)
    late: Late = Field(default={}, validate_default=True)
    exam: Exam = Field(default={}, validate_default=True)
    scoring: Scoring = Field(default={}, validate_default=True)
    limits: Limits = Field(default={}, validate_default=True)

    @field_validator("assignment")
    @classmethod
    def _known(cls, name: str) -> str:
        if is_own(name):
            return PREFIX + package_name(name)
        if name not in ASSIGNMENTS:
            own = f' For one in a folder of this course, write "{PREFIX}NAME".'
            raise ValueError(f"there is no such assignment. {suggest(name, ASSIGNMENTS)}{own}")
        return name

    @field_validator("code_hash")
    @classmethod
    def _of_what_is_imported(cls, stored: str, info: ValidationInfo) -> str:
        own = imported(info.data.get("assignment", ""))
        return stored or (own.source.code_hash if own else "")

    @field_validator("games", mode="before")
    @classmethod
    def _by_the_assignments_rules(cls, table: Any, info: ValidationInfo) -> Section:
        kind = _type_named(info.data)
        return (kind.rules_type if kind else EarlierRules).model_validate(table)

    @field_validator("scoring", mode="before")
    @classmethod
    def _over_the_assignments_defaults(cls, table: Any, info: ValidationInfo) -> Any:
        kind = _type_named(info.data)
        return {**kind.scoring_defaults, **table} if kind and isinstance(table, dict) else table

    @field_validator("limits")
    @classmethod
    def _with_the_assignments_packages(cls, limits: Limits, info: ValidationInfo) -> Limits:
        kind = _type_named(info.data)
        for name in kind.needed_packages if kind else ():
            if name not in limits.packages:
                raise ValueError(f"add {name} to packages, since this assignment is made with it")
        return limits

    @property
    def assignment_name(self) -> str:
        """The assignment's name, as it goes into the names of files and columns."""
        return package_name(self.assignment)

    @property
    def own(self) -> Imported | None:
        """The instructor's own assignment, if these settings are for one, and for its present code."""
        return _own_named(vars(self))

    def load_assignment(self) -> Assignment:
        """The assignment that these settings name, under their rules.

        Raises UsageError if they were stored for an own assignment that has changed since.
        """
        if kind := _type_named(vars(self)):
            return kind(self.games)
        raise UsageError(f"{self.assignment_name}/ has changed since the class was graded. Run: grader grade")

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """An own assignment travels with its settings, since another process may not have it."""
        if not is_own(self.assignment):
            return super().__reduce_ex__(protocol)
        return _received, (self.own and self.own.source, self.model_dump_json())


def _own_named(settings: Mapping[str, Any]) -> Imported | None:
    own = imported(settings.get("assignment", ""))
    return own if own and own.source.code_hash == settings.get("code_hash") else None


def _type_named(settings: Mapping[str, Any]) -> type[Assignment] | None:
    """None if the name is wrong, or is that of an own assignment that has changed or gone."""
    if settings.get("assignment") in ASSIGNMENTS:
        return assignment_type(settings["assignment"])
    own = _own_named(settings)
    return own.kind if own else None


def _received(source: OwnAssignment | None, settings: str) -> Settings:
    if source:
        import_own(source)
    return Settings.model_validate_json(settings)


def load_settings(folder: Path) -> Settings:
    """Read a course folder's assignment.toml, and import its own assignment if it has one.

    Raises UsageError if either is missing or wrong.
    """
    path = folder / SETTINGS_FILE
    if not path.is_file():
        raise UsageError(
            f"There is no {SETTINGS_FILE} here. Run this in a course folder, or make one: grader new DIR"
        )
    table = read_toml(path)
    name = str(table.get("assignment", "bandits"))
    if is_own(name):
        import_own(read_own(folder, name))
    table.pop("code_hash", None)
    own = imported(name)
    kind = own.kind if own else assignment_type(name) if name in ASSIGNMENTS else None
    rules = [f"games.{key}" for key in keys_of(kind.rules_type)] if kind else []
    return validated(path, table, Settings, [key for key in keys_of(Settings) if key != "code_hash"] + rules)


def each_once(names: tuple[str, ...]) -> tuple[str, ...]:
    """Validate a setting that lists names. Raises ValueError if it is empty or repeats one."""
    if not names or len(set(names)) < len(names):
        raise ValueError("list at least one, and each only once")
    return names
