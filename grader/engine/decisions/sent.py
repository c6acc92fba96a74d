"""Finds each grade that was sent and has since changed for a reason that nobody entered."""

from collections.abc import Iterator
from functools import partial

from grader.core.records.notes import Kind, Note, translated
from grader.core.records.results import SubmissionResult
from grader.core.records.work import Work
from grader.core.text import digest
from grader.engine.decisions.record import Record
from grader.engine.reporting.wording import figure
from grader.messages import say

BY_THE_UPGRADE = "grader"  # the marker of entries that stand for what an earlier version had


def differs_from_sent(member: SubmissionResult, record: Record) -> bool:
    """Whether the member was sent a total, and no longer has it."""
    sent = record.sent.get(member.student_id or "")
    return sent is not None and sent.value.total != figure(member.total.total)


def sent_notes(member: SubmissionResult, work: Work, record: Record) -> Iterator[Note]:
    """A note if the member has another total, and the work, its scores, its time or the rules changed."""
    if member.total.total is None or not differs_from_sent(member, record):
        return
    sent, shown = record.sent[member.student_id or ""], record.showings(work)
    then = [e for e in shown if e.version < sent.version or e.marker == BY_THE_UPGRADE][-1:]
    changed = [name for name, fact in work.facts.items() if then and then[0].value.facts[name] != fact]
    if changed or not then:
        totals = {"before": sent.value.total, "now": figure(member.total.total)}
        totals["change"] = digest(sent.version, work.facts)[:6]
        yield Note(Kind.SENT, totals | translated("why", partial(_in_words, changed or ["work"])))


def _in_words(facts: list[str], language: str) -> str:
    return ", ".join(say(f"instructor/notes.fact.{fact}", language) for fact in facts)
