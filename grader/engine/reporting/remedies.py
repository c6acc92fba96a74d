"""What settles each kind of question. The marking pages draw these as buttons, and the terminal as lines.

`REMEDIES`, at the end, is the list. Each function before it gives those of one sort that apply to a question.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from typing import Any

from grader.core.records.decisions import Override
from grader.core.records.matches import Pair, SharedText
from grader.core.records.notes import Effect, Kind, Note
from grader.core.records.results import Option, Results, SubmissionResult
from grader.core.records.submission import Choice
from grader.engine.intake.code.shapes import ANY_LEVEL, example_adapter
from grader.engine.reporting.wording import version_text
from grader.messages import say

DOWNLOAD_NUMBER = re.compile(r"\(([0-9]+)\)\.")


class Ask(StrEnum):
    """What has to be typed or picked before a remedy can be applied."""

    ID = auto()
    NAME = auto()
    REVIEW = auto()
    SCORE = auto()  # and its reason
    ADAPTER = auto()
    SUBMISSION = auto()
    ANSWER = auto()  # to a student who asked for a regrade


@dataclass(frozen=True)
class Remedy:
    """One choice. If it asks for something, its values are only drafts, and what is typed replaces them."""

    label: str
    # Download, key of overrides.toml, and value, where None undoes. A pair or a shared text has no download.
    decisions: Sequence[tuple[str, str, object]] = ()
    ask: Ask | None = None
    about: str = ""  # shown beside its button, as is the code of `option`
    option: Option | None = None
    start: str = ""  # of what is to be typed beside its button
    remark: str = ""  # printed beside its line


@dataclass(frozen=True)
class Subject:
    """A submission about which something may be decided."""

    results: Results
    language: str
    student: SubmissionResult

    @property
    def with_one_id(self) -> list[SubmissionResult]:
        """It and all that share an ID with it."""
        return [s for s in self.results.students if s is self.student or set(s.ids) & set(self.student.ids)]

    @property
    def any_id(self) -> str:
        """What stands for an ID that is still to be typed."""
        return "?" * self.results.settings.course.id_digits

    def remedy(self, label: str, key: str, value: object, **shown: Any) -> Remedy:
        """The remedy that is one decision about it."""
        return Remedy(self.say(label), [(self.student.submission, key, value)], **shown)

    def say(self, key: str, /, **values: object) -> str:
        """A message under [offer]."""
        return say(f"instructor/marking.offer.{key}", self.language, **values)


@dataclass(frozen=True)
class Question(Subject):
    """One of its open notes."""

    levels: list[str]  # that it is about; none if it is about the whole submission
    note: Note
    pair: Pair | None = None  # of a suspected copy

    @property
    def beside(self) -> list[SubmissionResult]:
        """The submissions among which it asks for a choice, if it does."""
        return self.with_one_id if self.note.kind in (Kind.DUPLICATE, Kind.TWO_TEAMS, Kind.SET_ASIDE) else []

    @property
    def unscored(self) -> list[str]:
        """The levels that it bears on which have no score."""
        return [key for key in self.levels or self.student.levels if self.student.levels[key].score is None]


def remedies(question: Question) -> tuple[list[Remedy], list[Remedy]]:
    """The usual ways to settle it, and the others."""
    first, second = REMEDIES.get(question.note.kind, ([_first_for_agents], FOR_AGENTS))
    usual = [remedy for sort in first for remedy in sort(question)]
    return usual, [remedy for sort in second for remedy in sort(question) if remedy not in usual]


def at_any_time(it: Subject) -> Iterator[Remedy]:
    """What may be decided about a submission whether or not it needs a look."""
    yield from (*_type_id(it), it.remedy("set_name", "name", "", ask=Ask.NAME), *_part_of(it))
    yield from (_score(it, level) for level in it.student.levels)
    if any(len(posted.versions) > 1 for posted in it.student.posted):
        yield from _versions(it)
    yield from _counts(it) if it.student.is_superseded else _set_aside(it)


def ids_in(note: Note, field: str = "ids") -> list[str]:
    """The IDs that a note lists."""
    return note.values[field].split(", ") if field in note.values else []


# Copies


def for_pair(pair: Pair, language: str) -> Remedy:
    """To record what was decided about these two, and no others."""
    label, draft = (
        say(f"instructor/marking.offer.{key}", language) for key in ("review.copy", "draft.review")
    )
    return Remedy(label, [("", pair.line, draft)], Ask.REVIEW)


def for_shared_text(text: SharedText, language: str) -> list[Remedy]:
    """To say that it was given out, and that it was not."""
    answers = {"yes": True, "no": False}
    return [Remedy(say(f"instructor/copies.{w}", language), [("", text.line, v)]) for w, v in answers.items()]


def _compare(q: Question) -> list[Remedy]:
    """Results of an earlier format have no pairs."""
    return [for_pair(q.pair, q.language)] if q.pair else review(q)


# Whose it is


def _give_id(it: Subject, ids: Sequence[str]) -> Remedy:
    name = ", ".join(each.name for i in ids for each in it.results.roster if each.student_id == i)
    label = it.say("is_team" if len(ids) > 1 else "is_id", id=", ".join(ids), name=name).strip()
    value = tuple(sorted(ids)) if len(ids) > 1 else ids[0]
    return Remedy(label, [(each, "id", value) for each in (it.student.submission, *it.student.joined)])


def _type_id(it: Subject, draft: Sequence[str] = ()) -> Iterator[Remedy]:
    start = " ".join(member.student_id for member in it.student.team)
    yield replace(_give_id(it, draft or [it.any_id]), label=it.say("set_id"), ask=Ask.ID, start=start)


def _each_id(q: Question) -> list[Remedy]:
    return [_give_id(q, [student_id]) for student_id in ids_in(q.note)]


def _team(q: Question) -> Iterator[Remedy]:
    if q.note.kind == Kind.TOO_MANY_IDS or q.results.settings.course.team_size > 1:
        yield _give_id(q, ids_in(q.note))


def _complete_team(q: Question) -> Iterator[Remedy]:
    return _type_id(q, [*ids_in(q.note), q.any_id])


def _correct_id(q: Question) -> Iterator[Remedy]:
    return _type_id(q, [q.any_id if i in ids_in(q.note, "id") else i for i in q.student.ids])


def _rest_of_team(q: Question) -> Iterator[Remedy]:
    if rest := [i for i in q.student.ids if i not in ids_in(q.note, "id")]:
        yield _give_id(q, rest)


# Which work counts


def _counts(it: Subject) -> Iterator[Remedy]:
    decisions = [(each.submission, "counts", True if each is it.student else None) for each in it.with_one_id]
    yield Remedy(it.say("counts"), decisions)


def _set_aside(it: Subject) -> Iterator[Remedy]:
    yield it.remedy("set_aside", "counts", False)


def _for_each(sort: Callable[[Subject], Iterable[Remedy]]) -> Callable[[Question], list[Remedy]]:
    """That sort of remedy, for each of the submissions with one ID."""
    return lambda q: [
        replace(remedy, about=each.submission)
        for each in q.with_one_id
        for remedy in sort(replace(q, student=each))
    ]


def _join(q: Question) -> Iterator[Remedy]:
    names = [each.submission for each in q.with_one_id]
    whole = names[0] if q.note.kind == Kind.DUPLICATE else q.student.submission
    joined = [(name, "part_of", whole) for name in names if name != whole]
    yield Remedy(q.say("join"), [*joined, *((name, "counts", None) for name in names)])


def _part_of(it: Subject, whole: str = "") -> Iterator[Remedy]:
    name = it.student.submission
    decisions = [(name, "part_of", whole or it.say("draft.part_of")), (name, "counts", None)]
    yield Remedy(it.say("part_of"), decisions, None if whole else Ask.SUBMISSION)


def _likely_whole(q: Question) -> list[Remedy]:
    """To join it to the one without an ID that has its download number, or else to one that is picked."""
    number = DOWNLOAD_NUMBER.search(q.student.submission)
    for other in q.results.students:
        if number and number[0] in other.submission and any(n.kind == Kind.NO_ID for n in other.flags):
            about, remark = q.say("same_number", other=other.submission), q.say("may_be_chance")
            return [replace(each, about=about, remark=remark) for each in _part_of(q, other.submission)]
    return list(_part_of(q))


def _versions(it: Subject) -> Iterator[Remedy]:
    for posted in it.student.posted:
        for number in range(1, len(posted.versions) + 1):
            text = version_text(posted, number, it.language)
            yield Remedy(
                it.say("version"),
                [(posted.download, "version", posted.choice(number))],
                about=text,
                remark=text,
            )


# The agents


def review(q: Question, draft: str = "") -> list[Remedy]:
    """To record that the note was looked at."""
    kind, text = q.note.kind, draft or q.say("draft.review")
    label = q.say(f"review.{kind}" if kind in (Kind.COPY, Kind.NOT_ENROLLED) else "review.other")
    return [Remedy(label, [(q.student.submission, f"reviewed.{kind}", text)], Ask.REVIEW)]


def _review_scored(q: Question) -> list[Remedy]:
    """A review does not fill a score that the note left empty."""
    return [] if q.unscored and q.note.kind.effect in (Effect.NO_SCORE, Effect.NO_ZERO) else review(q)


def _choices(q: Question) -> Iterator[Remedy]:
    """For each agent, a 0 if it may not be there at all, and then each thing that may be the agent."""
    for level in q.levels if q.note.kind.effect is Effect.NO_SCORE else ():
        agent = q.student.levels[level]
        for kind in sorted({note.kind for note in agent.notes} & {Kind.MAY_BE_THE_STUB, Kind.NOT_IN_EFFECT}):
            # The student reads the reason, so it is in the course's language wherever it is shown.
            why = say(f"instructor/marking.offer.zero.{kind}", q.results.settings.language)
            yield q.remedy("give_zero", f"{level}.score", (0.0, why), about=f"{_level(q, level)}: {why}")
        yield from (_adapter(q, level, o) if o.is_class else _candidate(q, level, o) for o in agent.options)


def _candidate(q: Question, level: str, option: Option) -> Remedy:
    """It names a reading too if the agent was named already, or has several."""
    agent, choice = q.student.levels[level], {"file": option.file, "function": option.function}
    kinds = {note.kind for note in agent.notes}
    remark = "" if option.score is None else q.say("scores", score=option.score)
    shown = {"about": _level(q, level), "option": option, "remark": remark}
    if option.reading and Kind.ADAPTED in kinds:  # the adapter stays
        return q.remedy("choose", f"{level}.reading", option.reading, **shown)
    if option.reading and (Kind.CHOSEN in kinds or sum(bool(each.reading) for each in agent.options) > 1):
        choice["reading"] = option.reading
    return q.remedy("choose", level, choice, **shown)


def adapting(it: Subject, level: str, choice: Choice, start: str, option: Option | None = None) -> Remedy:
    """To play a level through an adapter, which is typed from `start`. Its failure has to be seen anew."""
    name, draft = it.student.submission, replace(choice, adapter="adapters/NAME.py")
    decisions = [(name, level, Override(choices={level: draft}).decisions()[level])]
    return Remedy(
        it.say("use_adapter"),
        [*decisions, (name, f"reviewed.{Kind.HOPELESS}", None)],
        Ask.ADAPTER,
        _level(it, level),
        option,
        start,
        it.say("what_an_adapter_is"),
    )


def _adapter(q: Question, level: str, option: Option | None = None) -> Remedy:
    if not option:
        return adapting(q, level, Choice(), f"def {ANY_LEVEL}(env_info):\n    ")
    start = example_adapter(option.shape, q.results.settings.load_assignment().info_keys)
    return adapting(q, level, Choice(option.file, student_class=option.function), start, option)


def _adapters(q: Question) -> list[Remedy]:
    return [_adapter(q, level) for level in q.levels]


def _score(it: Subject, level: str = "") -> Remedy:
    key, about = (f"{level}.score", _level(it, level)) if level else ("score", it.say("all_agents"))
    return it.remedy("set_score", key, (None, it.say("draft.reason")), ask=Ask.SCORE, about=about)


def _score_all(q: Question) -> Iterator[Remedy]:
    if q.note.kind == Kind.UNPAIRED or len(q.unscored) == len(q.student.levels):
        yield _score(q)


def _score_each(q: Question) -> Iterator[Remedy]:
    if len(q.levels) > 1 or len(q.unscored) < len(q.student.levels):
        yield from (_score(q, level) for level in q.levels or q.unscored)


def _first_for_agents(q: Question) -> list[Remedy]:
    return next(found for sort in FOR_AGENTS if (found := list(sort(q))))


def _level(it: Subject, level: str) -> str:
    return it.results.settings.load_assignment().label("level", level, it.language)


Sorts = Sequence[Callable[[Question], Iterable[Remedy]]]
# For a kind that is not listed below. The first that applies is the usual one.
FOR_AGENTS: Sorts = [_choices, _review_scored, _score_all, _score_each]
REMEDIES: dict[Kind, tuple[Sorts, Sorts]] = {  # the usual ones, and the others
    Kind.NO_ID: ([_type_id], [_part_of, _set_aside]),
    Kind.WEAK_ID: ([_each_id], [_type_id, _part_of, _set_aside]),
    Kind.CONFLICTING_IDS: ([_type_id], [_team, _each_id, _part_of, _set_aside]),
    Kind.TOO_MANY_IDS: ([_team, _type_id], [_each_id, _part_of, _set_aside]),
    Kind.MISTYPED_MEMBER: ([_complete_team], [_each_id, _part_of, _set_aside]),
    Kind.TWO_TEAMS: ([_correct_id, _set_aside], [_rest_of_team, _part_of]),
    Kind.NOT_ENROLLED: ([_correct_id, review], []),
    # They may also be two students, one of whom mistyped their ID.
    Kind.DUPLICATE: ([_for_each(_counts)], [_join, _for_each(_set_aside), _for_each(_type_id)]),
    Kind.SET_ASIDE: ([review], [_join]),
    Kind.UNPAIRED: ([_likely_whole], [_part_of, _score_all, _set_aside]),
    Kind.WHICH_VERSION: ([_versions], [_set_aside]),
    Kind.OTHER_ID: ([review], [_type_id, _versions]),
    Kind.ONLY_A_LINK: ([review], [_set_aside]),
    Kind.NOT_IN_EFFECT: ([_choices], [_adapters, _score_all, _score_each]),
    Kind.COPY: ([_compare], []),
    Kind.BAD_ADAPTER: ([], [_score_each, _score_all]),
    Kind.LIBRARY: ([review], []),
    Kind.NEAR_JUMP: ([review], []),
    Kind.NOT_TYPESET: ([review], []),
    Kind.SENT: ([review], []),
    # These are usually settled by getting the code.
    Kind.LINKED: ([], FOR_AGENTS),
    Kind.NO_LINK: ([], FOR_AGENTS),
    Kind.NOT_FETCHED: ([], FOR_AGENTS),
    Kind.SIGN_IN: ([], FOR_AGENTS),
    Kind.ONLY_BUILT: ([], FOR_AGENTS),
    # No new decision settles these.
    Kind.BAD_MARKS: ([], []),
    Kind.DAYS_UNKNOWN: ([], []),
    Kind.NO_TIMEZONE: ([], []),
    Kind.NO_EXAM: ([], []),
    Kind.GRADER_FAULT: ([], []),
    Kind.UNMATCHED: ([], []),
    Kind.NO_SUCH_READING: ([], []),
    Kind.STALE_MARKS: ([], []),
    Kind.STALE_OVERRIDE: ([], []),
}
