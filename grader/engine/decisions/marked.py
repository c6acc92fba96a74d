"""What the ticks on the pages and the number in the sheet come to, for one answer."""

from dataclasses import dataclass
from enum import StrEnum, auto

from grader.assignment import Rubric
from grader.core.records.entries import AnswerMark, Entry, Topic
from grader.engine.decisions.record import Found, counting
from grader.engine.scoring.totals import rubric_mark


class State(StrEnum):
    """How far the marking of an answer has come. Only the first two have a mark that counts."""

    MARKED = auto()
    IN_SHEET = auto()
    UNMARKED = auto()
    CHANGED = auto()  # the answer has, since it was marked
    NEW_ITEMS = auto()  # the rubric has items that the marker did not see
    LATER = auto()
    DRAFT = auto()


@dataclass(frozen=True)
class MarkedAnswer:
    """An answer's state. `given` is the later of the two, and `mark` what it comes to."""

    state: State
    ticked: Entry | None = None  # on the pages, which may be only a comment
    given: Found | None = None
    mark: float | None = None

    @property
    def in_sheet(self) -> float | None:
        """The `mark`, if it is the sheet's."""
        return self.mark if self.given and self.given.entry.key.topic == Topic.NUMBER else None

    @property
    def giver(self) -> str:
        """Who gave it the ticks that it has."""
        return str(self.ticked.value.by or self.ticked.marker) if self.ticked else ""


def marked_answer(rubric: Rubric, on_page: Found | None, in_sheet: Found | None) -> MarkedAnswer:
    """The state of an answer for which these count."""
    if on_page and not (on_page.entry.value and (on_page.holds or on_page.entry.value.earned is not None)):
        on_page = None  # a comment on an earlier answer asks nothing
    ticked = on_page.entry if on_page else None
    ticks = ticked.value if ticked else AnswerMark((), None)
    is_said = ticks.earned is not None or ticks.later
    given = counting(filter(None, (on_page if is_said else None, in_sheet)))
    if not given:
        return MarkedAnswer(State.UNMARKED, ticked)
    if given.entry is not ticked:
        state = State.IN_SHEET if given.holds else State.CHANGED
        return MarkedAnswer(state, ticked if on_page and on_page.holds else None, given, given.entry.value)
    if not given.holds:
        state = State.CHANGED
    elif ticks.later:
        state = State.LATER
    elif ticks.draft:
        state = State.DRAFT
    else:
        state = State.MARKED if all(item.name in ticks.judged for item in rubric.items) else State.NEW_ITEMS
    mark = None if ticks.earned is None else rubric_mark(rubric, ticks.earned, ticks.adjustment)
    return MarkedAnswer(state, ticked, given, mark)
