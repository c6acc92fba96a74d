"""What the instructor's own files say: the roster, the marks and the overrides."""

import re
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from grader.core.records.gradebooks import CanvasColumn, Worksheet
from grader.core.records.results import Enrolled
from grader.core.records.submission import Choice, Reading
from grader.core.text import fold

MOST_NAME_WORDS = 10
NAME_END = re.compile(r" [-/] |[()]|\.(?:py|ipynb|pdf|zip|md|tex|txt)\b", re.I)  # in a file's name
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
    made_on: str = ""  # a `Work.token`, copied from a note to confirm that the decisions hold
    marks_made_on: str = ""  # the same for the marks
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
        """A copy with one more decision, given as `decisions` gives it."""
        table, _, inner = key.partition(".")
        changed: dict[str, Any]
        if key in FIELDS:
            changed = {FIELDS[key]: tuple(value) if isinstance(value, list) else value}
        elif table == "reviewed":
            changed = {"reviewed": {**self.reviewed, inner: value}}
        elif inner == "score":
            changed = {"scores": {**self.scores, table: tuple(value)}}
        else:
            reading = Reading(value["reading"]) if "reading" in value else None
            changed = {"choices": {**self.choices, key: replace(Choice(**value), reading=reading)}}
        return replace(self, **changed)


def id_decision(ids: Collection[str]) -> str | tuple[str, ...]:
    """One or more IDs as the value of an override's `id`."""
    ordered = sorted(set(ids))
    return ordered[0] if len(ordered) == 1 else tuple(ordered)


@dataclass(frozen=True)
class Mention:
    """An ID, an account or a full name from the roster, in the name of a file."""

    ids: tuple[str, ...]  # several, if it fits several students
    is_whole: bool = True  # no word stands beside it, which could make it a stranger's longer name


@dataclass(frozen=True)
class Roster:
    """The enrolled students, and the problems found in reading their list."""

    students: tuple[Enrolled, ...] = ()
    problems: tuple[str, ...] = ()
    encoding: str = ""  # empty for UTF-8 and workbooks
    canvas_columns: tuple[CanvasColumn, ...] = ()
    is_shared: bool = False  # by the homeworks of a term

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

    def mentions(self, text: str) -> list[Mention]:
        """The students' IDs in the text, and then their names. A name inside a longer one does not count."""
        found = [Mention((number,)) for number in re.findall("[0-9]+", text) if number in self.names]
        for part in NAME_END.split(text):
            words, reached = fold(part).split("_"), 0
            for start in range(len(words)):
                for end in range(min(len(words), start + MOST_NAME_WORDS), max(start, reached), -1):
                    if ids := self._called(words[start:end]):
                        beside = words[:start][-1:] + words[end:][:1]
                        found.append(Mention(ids, is_whole=not any(map(str.isalpha, beside))))
                        reached = end
                        break
        return found

    def _called(self, words: list[str]) -> tuple[str, ...]:
        """Whose full name or account the words are, and then anyone whose longer name holds them all."""
        ids = self._by_full_name.get("".join(words), []) + self._by_account.get("_".join(words), [])
        if not ids:
            return ()
        longer = set.intersection(*(self._by_word.get(word, set()) for word in words))
        return tuple(dict.fromkeys(ids + sorted(longer)))

    @cached_property
    def _by_full_name(self) -> dict[str, list[str]]:
        """Platforms put the surnames first or last, and Canvas runs the words together."""
        ids: dict[str, list[str]] = {}
        for student in self.students:
            words = fold(student.name).split("_")
            for cut in range(len(words)) if len(words) > 1 else ():
                ids.setdefault("".join(words[cut:] + words[:cut]), []).append(student.student_id)
        return ids

    @cached_property
    def _by_account(self) -> dict[str, list[str]]:
        """A short number may stand in a name for any other reason."""
        ids: dict[str, list[str]] = {}
        for student in self.students:
            account = fold(student.account)
            if account and not (account.isdecimal() and len(account) < len(student.student_id)):
                ids.setdefault(account, []).append(student.student_id)
        return ids

    @cached_property
    def _by_word(self) -> dict[str, set[str]]:
        ids: dict[str, set[str]] = {}
        for student in self.students:
            for word in _words(student.name):
                ids.setdefault(word, set()).add(student.student_id)
        return ids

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
    cells: dict[str, float | str]  # by column; an answer's comment under its question and `_comment`
    problems: tuple[str, ...] = ()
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


@dataclass(frozen=True)
class Decisions:
    """The roster, the overrides by submission, the marks sheet, and Moodle's worksheet if there is one."""

    roster: Roster
    overrides: Mapping[str, Override]
    marks: MarkSheet
    worksheet: Worksheet | None = None
    on_copies: Mapping[str, str | bool] = field(default_factory=dict)  # by the `line` of a pair or a text
