"""From the homeworks' totals to the term's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

from grader.core.records.marks import Marks
from grader.core.records.results import Results, SubmissionResult
from grader.core.settings import Settings
from grader.course.term import TermSettings
from grader.engine.scoring.gate import released_excuses, released_totals
from grader.engine.scoring.totals import total_of


@dataclass(frozen=True)
class Homework:
    """One homework of a term, as it stands."""

    name: str  # of its folder
    settings: Settings
    weight: float
    results: Results | None = None  # None if it is not graded, or has `changed`
    changed: Sequence[str] = ()  # the files that are newer than its last run
    sent: Mapping[str, str] = field(default_factory=dict)  # by ID, the total that was last sent

    @cached_property
    def totals(self) -> dict[str, float]:
        """By ID, those about which no question is open."""
        return released_totals(self.results) if self.results else {}

    @cached_property
    def excused(self) -> set[str]:
        """The IDs of those who surely need no grade."""
        return released_excuses(self.results) if self.results else set()

    @cached_property
    def members(self) -> dict[str, SubmissionResult]:
        """By ID, the work of each student who has any that is not set aside."""
        members = self.results.members if self.results else ()
        return {m.student_id: m for m in members if m.student_id and not m.is_superseded}

    def is_settled(self, student_id: str) -> bool:
        """Whether a student has a total in it, or is excused."""
        return student_id in self.totals or student_id in self.excused


@dataclass(frozen=True)
class Grade:
    """What one homework is worth to one student in the term."""

    value: float | None = None  # None if it is excused or not known
    own: float | None = None  # the homework's own total, which is the one that is sent
    free_days: float = 0
    waits_for: str = ""  # an earlier homework, which may yet take the free days that this one needs


@dataclass(frozen=True)
class Standing:
    """One student's term."""

    student_id: str
    name: str
    grades: dict[str, Grade]  # by homework
    dropped: list[str]
    so_far: float | None  # the mean of what is known, with nothing dropped
    total: float | None


def standing_of(student_id: str, name: str, homeworks: Sequence[Homework], rules: TermSettings) -> Standing:
    """A student's term. The homeworks are in the order in which they take the free late days."""
    grades, days_left = {}, rules.free_late_days
    unknown: list[str] = []
    for homework in homeworks:
        grade = grades[homework.name] = _grade(student_id, homework, days_left, unknown)
        days_left = round(days_left - grade.free_days, 6)
        if grade.value is None and homework.weight and student_id not in homework.excused:
            unknown.append(homework.name)
    weights = {homework.name: homework.weight for homework in homeworks}
    known = {key: round(g.value, 2) for key, g in grades.items() if g.value is not None and weights[key]}
    if not known:
        return Standing(student_id, name, grades, [], None, None)
    dropped = [] if unknown else to_drop(known, weights, rules.drop_lowest)
    total = None if unknown else _rounded(_mean(known, weights, dropped))
    return Standing(student_id, name, grades, dropped, _rounded(_mean(known, weights)), total)


def _grade(student_id: str, homework: Homework, days_left: float, unknown: Sequence[str]) -> Grade:
    """Free days go only where they raise a grade that has a weight."""
    own, member = homework.totals.get(student_id), homework.members.get(student_id)
    if own is None or not (member and member.total.late_penalty and days_left and homework.weight):
        return Grade(own, own)
    if unknown:
        return Grade(None, own, waits_for=unknown[0])
    days_late = member.days_late or 0
    free = min(days_left, days_late - homework.settings.late.grace_days)
    marks = replace(member.marks or Marks({}), days_late=days_late - free)
    questions = homework.results.questions if homework.results else {}
    value = total_of(member.agents, marks, homework.settings, questions).total or 0
    return Grade(value, own, free) if value > own else Grade(own, own)


def to_drop(values: Mapping[str, float], weights: Mapping[str, float], count: int) -> list[str]:
    """The `count` homeworks without which the mean is highest. One always stays.

    With unequal weights those need not be the lowest. They are the ones that pull that highest mean down
    most, so each choice gives a mean by which to make a better one, until none is better.
    """

    def worst(mean: float) -> list[str]:
        pull = {name: weights[name] * (value - mean) for name, value in values.items()}
        return sorted(pull, key=pull.__getitem__)[: min(count, len(values) - 1)]

    dropped = worst(_mean(values, weights))
    while _mean(values, weights, better := worst(mean := _mean(values, weights, dropped))) > mean:
        dropped = better
    return dropped


def _mean(values: Mapping[str, float], weights: Mapping[str, float], dropped: Sequence[str] = ()) -> float:
    kept = [name for name in values if name not in dropped]
    return fmean([values[name] for name in kept], [weights[name] for name in kept])


def _rounded(mean: float) -> float:
    """A mean of hundredths often ends in a half. That goes up, as in a spreadsheet, whatever its float is."""
    return round(mean + 1e-9, 2)
