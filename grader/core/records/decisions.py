"""What the instructor's own files say: the roster, the marks and the overrides."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from grader.core.records.gradebooks import CanvasColumn, Worksheet
from grader.core.records.marks import Marks
from grader.core.records.results import Enrolled, SubmissionResult
from grader.core.records.submission import Choice, Reading
from grader.core.text import fold

CONFIRMATIONS = ("made_on", "marks_made_on")  # keys that say what was decided on, and decide nothing
FIELDS = {"id": "student_id", "name": "name", "part_of": "part_of", "counts": "counts", "version": "version"}


@dataclass(frozen=True)
class Override:
    """What is decided about one submission. None, or an empty value, decides nothing."""

    student_id: str | tuple[str, ...] | None = None  # a team has several
    name: str | None = None
    part_of: str | None = None
    counts: bool | None = None
    reviewed: Mapping[str, str] = field(default_factory=dict)  # kind of note -> what was decided
    choices: Mapping[str, Choice] = field(default_factory=dict)  # by level
    scores: Mapping[str, tuple[float, str]] = field(default_factory=dict)  # by level, with the reason
    made_on: tuple[str, ...] = ()  # hashes of work, copied from notes to confirm that the decisions hold
    marks_made_on: tuple[str, ...] = ()  # the same for the marks
    version: str | None = None  # which of those posted on Discord counts, as in "1 of 2"

    @property
    def ids(self) -> tuple[str, ...]:
        """The IDs that it gives, if any."""
        return (self.student_id,) if isinstance(self.student_id, str) else self.student_id or ()

    def decisions(self) -> dict[str, object]:
        """The value of each thing that it decides, by its key in overrides.toml."""
        values: dict[str, object] = {key: getattr(self, name) for key, name in FIELDS.items()}
        for level, choice in self.choices.items():
            values[level] = {key: value for key, value in asdict(choice).items() if value is not None}
        values |= {f"{level}.score": score for level, score in self.scores.items()}
        values |= {f"reviewed.{kind}": text for kind, text in self.reviewed.items()}
        return {key: value for key, value in values.items() if value is not None}

    def deciding(self, key: str, value: Any) -> "Override":
        """A copy with one more decision, given as `decisions` gives it, or with one more confirmation."""
        table, _, inner = key.partition(".")
        changed: dict[str, Any]
        if key in FIELDS:
            changed = {FIELDS[key]: tuple(value) if isinstance(value, list) else value}
        elif key in CONFIRMATIONS:
            changed = {key: (*getattr(self, key), value)}
        elif table == "reviewed":
            changed = {"reviewed": {**self.reviewed, inner: value}}
        elif inner == "score":
            changed = {"scores": {**self.scores, table: tuple(value)}}
        else:
            reading = Reading(value["reading"]) if "reading" in value else None
            changed = {"choices": {**self.choices, key: replace(Choice(**value), reading=reading)}}
        return replace(self, **changed)

    def without(self, keys: Collection[str]) -> "Override":
        """A copy that lacks the decisions under these keys, which are those of `decisions`."""
        return replace(
            self,
            student_id=None if "id" in keys else self.student_id,
            name=None if "name" in keys else self.name,
            part_of=None if "part_of" in keys else self.part_of,
            counts=None if "counts" in keys else self.counts,
            version=None if "version" in keys else self.version,
            choices={level: choice for level, choice in self.choices.items() if level not in keys},
            scores={level: score for level, score in self.scores.items() if f"{level}.score" not in keys},
            reviewed={kind: text for kind, text in self.reviewed.items() if f"reviewed.{kind}" not in keys},
        )


def id_decision(ids: Collection[str]) -> str | tuple[str, ...]:
    """One or more IDs as the value of an override's `id`."""
    ordered = sorted(set(ids))
    return ordered[0] if len(ordered) == 1 else tuple(ordered)


@dataclass(frozen=True)
class Roster:
    """The enrolled students, and the problems found in reading their list."""

    students: tuple[Enrolled, ...] = ()
    problems: tuple[str, ...] = ()
    encoding: str = ""  # empty for UTF-8 and workbooks
    canvas_columns: tuple[CanvasColumn, ...] = ()

    @cached_property
    def names(self) -> dict[str, str]:
        """Each student's name, by ID."""
        return {student.student_id: student.name for student in self.students}

    def id_of(self, canvas_id: str | None, name: str | None) -> str | None:
        """The ID of the one student with this Canvas ID, or else this name in any word order; or None."""
        if not canvas_id and not name:
            return None
        found = self._ids.get(canvas_id or _words(name or ""), [])
        return found[0] if len(found) == 1 else None

    @cached_property
    def _ids(self) -> dict[str | tuple[str, ...], list[str]]:
        ids: dict[str | tuple[str, ...], list[str]] = {}
        for student in self.students:
            ids.setdefault(_words(student.name), []).append(student.student_id)
            if student.canvas:
                ids.setdefault(student.canvas[1], []).append(student.student_id)
        return ids


def _words(name: str) -> tuple[str, ...]:
    return tuple(sorted(fold(name).split("_")))


@dataclass(frozen=True)
class MarkedRow:
    """A filled-in row of the marks sheet, with its place there and whom it names."""

    place: str
    student_id: str | None
    submission: str  # says whose it is when there is no ID
    marks: Marks
    problems: tuple[str, ...] = ()
    absence: str = ""  # ABSENT or EXCUSED, if that stands in place of an answer's mark
    bad_cells: tuple[tuple[str, str], ...] = ()  # each as "heading: text", with its line among the `problems`


@dataclass(frozen=True)
class MarkSheet:
    """The marks sheet as it was read. It is empty if the course has none."""

    file: str = ""
    rows: tuple[MarkedRow, ...] = ()  # those in which anything is filled in
    ignored: tuple[str, ...] = ()  # headings
    encoding: str = ""  # empty for UTF-8 and workbooks
    numbered: tuple[str, ...] = ()  # questions whose marks stand under a heading such as q1
    listed: tuple[tuple[str, str | None], ...] = ()  # the submission and the ID in every row, blank or not

    @cached_property
    def has_exam(self) -> bool:
        """Whether anyone has an exam mark."""
        return any(row.marks.exam is not None for row in self.rows)


@dataclass(frozen=True)
class Decisions:
    """The roster, the overrides by submission, the marks sheet, and Moodle's worksheet if there is one."""

    roster: Roster
    overrides: Mapping[str, Override]
    marks: MarkSheet
    worksheet: Worksheet | None = None

    def override(self, submission: str) -> Override:
        """A submission's override; an empty one if it has none."""
        return self.overrides.get(submission, Override())

    def not_set_aside(self, students: Sequence[SubmissionResult]) -> list[SubmissionResult]:
        """Those chosen to count, and those not ruled out that have a student whom no chosen one has."""
        chosen = {i for s in students if self.override(s.submission).counts for i in s.ids}

        def stands(student: SubmissionResult) -> bool:
            counts = self.override(student.submission).counts
            is_replaced = bool(student.ids) and chosen.issuperset(student.ids)
            return not is_replaced if counts is None else counts

        return list(filter(stands, students))

    def set_aside(self, students: Sequence[SubmissionResult]) -> set[str]:
        """The names of the submissions that do not count, by the overrides."""
        return {s.submission for s in students} - {s.submission for s in self.not_set_aside(students)}
