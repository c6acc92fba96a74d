"""The suggestions that hold for a question as it is now, and what a marker is shown of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from grader.core.records.entries import AnswerMark, Key, Suggestion, Topic
from grader.core.text import digest
from grader.engine.decisions.marked import State
from grader.engine.intake.answers import finding
from grader.marking.answers import Answer, Answers
from grader.marking.live_class import Moment
from grader.marking.suggestions.anonymous import anonymiser_of
from grader.marking.suggestions.quotations import with_passages, words_of
from grader.marking.suggestions.trust import Count, count, is_spot_check


@dataclass(frozen=True)
class Advice:
    """What the screen of one answer shows of the model's work."""

    counts: dict[str, Count] = field(default_factory=dict)  # by item; empty if there is no suggestion
    advised: tuple[str, ...] = ()  # the items whose suggestion is shown
    suggested: tuple[str, ...] = ()  # those of them that it ticks
    is_offered: bool = False  # the ticks on the screen are the model's, and nobody has acted on them yet
    html: str = ""  # the answer, with the passages highlighted


class Suggested:
    """One question's suggestions, at one moment."""

    def __init__(self, now: Moment, answers: Answers) -> None:
        self._now, self._answers, question = now, answers, answers.question
        # Not the points, which the model is not told.
        items = sorted((item.name, item.text, item.points < 0) for item in question.rubric.items)
        self._rubric = digest(items, question.model_answer)

    def key(self, answer: Answer) -> Key:
        """Where its suggestion is kept. Identical answers share one."""
        made_for = f"{answer.made_on} {answer.wording} {self._rubric}"
        return Key(Topic.SUGGESTION, answer.question, work=made_for)

    def of(self, answer: Answer) -> Suggestion | None:
        """The latest one that was made for this answer, wording and rubric."""
        entry = self._now.entries.get(self.key(answer))
        return entry.value if entry else None

    def marks(self) -> list[tuple[Answer, AnswerMark]]:
        """The answers that were ticked under this wording, oldest first. Identical ones count once."""
        ticked = [(a, a.marked.ticked) for a in self._answers.in_state(State.MARKED) if a.marked.ticked]
        first: dict[str, tuple[Answer, AnswerMark]] = {}
        for answer, entry in sorted(ticked, key=lambda pair: pair[1].version):
            if entry.made_on and answer.wording in entry.made_on.wordings:
                first.setdefault(answer.made_on, (answer, entry.value))
        return list(first.values())

    def advice(self, answer: Answer, versions: Sequence[tuple[finding.Answer, str]]) -> Advice:
        """What to show of an answer, which has these versions as typed and as HTML."""
        own, snapshot = self.of(answer), self._now.snapshot
        if not own or len(versions) != 1:
            return Advice()
        # The counts leave this answer out, or a blind marker's tick would give the suggestion away.
        others = ((self.of(other), mark) for other, mark in self.marks() if other.made_on != answer.made_on)
        marked = [(theirs, mark) for theirs, mark in others if theirs and theirs.model == own.model]
        counts = {item.name: count(item.name, marked) for item in answer.rubric.items}

        is_unmarked = answer.marked.state == State.UNMARKED
        items = [item for item in own.quotations if item in answer.judgement.advised]
        if is_unmarked and not is_spot_check(snapshot.results.secret_fingerprint, answer.made_on):
            items = [item for item in own.quotations if counts[item].is_trusted]
        sent, html = anonymiser_of(snapshot)(versions[0][0].text), versions[0][1]
        found = {item: words_of(own.quotations[item], sent, html) for item in items if own.quotations[item]}
        # A tick whose quotation cannot be shown is left to the marker.
        advised = tuple(item for item in items if found.get(item, True))
        passages = {item: words for item, words in found.items() if words}
        numbered = {n: passages[item] for n, item in enumerate(counts, start=1) if item in passages}
        is_offered = is_unmarked and bool(advised)
        return Advice(counts, advised, tuple(sorted(passages)), is_offered, with_passages(html, numbered))
