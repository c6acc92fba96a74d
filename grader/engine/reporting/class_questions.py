"""A class's open questions, sorted into those that are asked once for all and each submission's own."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from grader.core.records.matches import Pair
from grader.core.records.notes import ONLY_HERE, Kind, Note
from grader.core.records.program import Shape
from grader.core.records.results import Option, Results, SubmissionResult
from grader.core.text import printable
from grader.engine.reporting.remedies import Question, Remedy, ids_in, remedies, review
from grader.messages import say


@dataclass(frozen=True)
class Case:
    """One submission's part in a question for the class."""

    student: SubmissionResult
    line: str = ""  # what to judge it by
    remedy: Remedy | None = None
    levels: Sequence[str] = ()  # of the agents that it is about


@dataclass(frozen=True)
class ClassQuestion:
    """Alike questions that one answer settles."""

    topic: str  # names its messages
    text: str
    cases: list[Case]
    note: Note  # of the first case
    shape: Shape  # of the classes that one adapter can serve


class Questions:
    """The open questions of a class."""

    def __init__(self, results: Results, language: str) -> None:
        pairs = {pair.key: pair for pair in results.pairs}
        self._claims = Counter(student_id for s in results.students for student_id in _possible_ids(s))
        self.by_submission = {
            student.submission: [
                Question(results, language, student, levels, note, pairs.get(note.values.get("pair", "")))
                for levels, note in student.open_notes()
            ]
            for student in results.students
        }

    def own(self, submission: str) -> list[Question]:
        """Those of a submission's that are asked neither of the class nor under another submission."""
        return [q for q in self.by_submission[submission] if not self._is_for_class(q) and _is_first(q)]

    def for_class(self) -> list[ClassQuestion]:
        """One for each kind that is asked once, and for each shape of class."""
        alike: dict[tuple[Kind, Shape], list[Question]] = {}
        for question in filter(self._is_for_class, chain(*self.by_submission.values())):
            option = _likeliest_class(question)
            alike.setdefault((question.note.kind, option.shape if option else ()), []).append(question)
        return [_as_one(kind, shape, questions) for (kind, shape), questions in alike.items()]

    def _is_for_class(self, q: Question) -> bool:
        """An ID that may be another's needs a choice of its own, as does an agent with several readings."""
        if q.note.kind == Kind.WEAK_ID:
            return [self._claims[student_id] for student_id in _possible_ids(q.student)] == [1]
        if _likeliest_class(q):
            return True
        agents = [a for a in q.student.levels.values() if any(note.kind == q.note.kind for note in a.notes)]
        return q.note.kind in (*ONLY_HERE, Kind.SENT) and all(len(agent.options) <= 1 for agent in agents)


def _likeliest_class(q: Question) -> Option | None:
    """The first candidate for an agent that was not identified, if they are all classes."""
    options = q.student.levels[q.levels[0]].options if q.note.kind == Kind.UNIDENTIFIED else ()
    return options[0] if options and all(option.is_class for option in options) else None


def _as_one(kind: Kind, shape: Shape, questions: list[Question]) -> ClassQuestion:
    first, count = questions[0], len({q.student.submission for q in questions})
    packages = ", ".join(sorted({q.note.values_in(q.language).get("package", "") for q in questions}))
    methods = ", ".join(f"{name}({', '.join(parameters)})" for name, parameters in shape)
    text = _say(first, f"class.{kind}", count=count, packages=packages, methods=methods or "–")
    topic = "only_here" if kind in ONLY_HERE else kind
    cases = [_case(q) for q in questions]
    if kind == Kind.SENT:  # a team has a case for each member, and one line in the file
        first_of = {case.student.submission: case.remedy for case in reversed(cases)}
        cases = [replace(case, remedy=first_of[case.student.submission]) for case in cases]
    return ClassQuestion(topic, text, cases, first.note, shape)


def _case(q: Question) -> Case:
    student, note = q.student, q.note
    if note.kind == Kind.WEAK_ID:
        names = [each.name for each in q.results.roster if each.student_id == note.values["ids"]]
        line = _say(
            q, "case.stranger" if q.results.roster and not names else "case.weak_id", name="".join(names)
        )
        return Case(student, line, remedies(q)[0][0])
    if option := _likeliest_class(q):
        return Case(student, printable(option.function), remedies(q)[0][0], q.levels)
    if note.kind == Kind.SENT:
        # With the totals and a hash in it, the line differs from any that accepted an earlier change.
        line = _say(q, "case.sent", id=note.member or student.student_id)
        return Case(student, line, review(q, _say(q, "line.sent"))[0])
    line = printable(f"{note.values['place']}  {note.values.get('code', '')}".strip())  # format 2 has no code
    return Case(student, line, review(q, _say(q, "line.accepted"))[0], q.levels)


def _is_first(q: Question) -> bool:
    """A duplicate or a copy is asked about only under the first of those that it concerns."""
    if q.note.kind == Kind.DUPLICATE:
        return q.student is next(each for each in q.with_one_id if not each.is_superseded)
    return not q.pair or q.pair.waiting[0] == q.student.submission


def groups_of(pairs: Sequence[Pair]) -> dict[str, list[str]]:
    """For each submission in one of the pairs, all that a chain of them links to it, and itself."""
    groups: dict[str, list[str]] = {}
    for pair in (pair for pair in pairs if not pair.is_set_aside):
        small, large = sorted((groups.setdefault(name, [name]) for name in pair.names), key=len)
        if small is not large:
            large += small
            groups |= dict.fromkeys(small, large)
    return groups


def _possible_ids(student: SubmissionResult) -> set[str]:
    return {*student.ids, *(student_id for note in student.notes for student_id in ids_in(note))}


def _say(q: Question, key: str, **more: object) -> str:
    return printable(
        say(f"instructor/steps.{key}", q.language, **(q.note.values_in(q.language) | more))
    ).strip()
