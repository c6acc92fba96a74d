"""What the record gives one submission: its marks, its members' extras, and notes on what is in question."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from grader.assignment import Question
from grader.core.records.entries import ABSENCE, ABSENT, COMMENT, EXAM, AnswerMark, Entry, Topic, quoted
from grader.core.records.marks import Marks, Ticks
from grader.core.records.notes import Kind, Note, translated
from grader.core.records.results import Absence, SubmissionResult
from grader.core.records.work import Work
from grader.engine.decisions.marked import MarkedAnswer, State, marked_answer
from grader.engine.decisions.record import Found, Record
from grader.engine.scoring.totals import rubric_mark
from grader.messages import say


def with_marks(
    student: SubmissionResult,
    work: Work,
    record: Record,
    questions: Mapping[str, Question],
    waiting: Collection[str],
) -> SubmissionResult:
    """The result with its answers' marks and each member's extras. The marks of `waiting` do not count."""
    on_page, in_sheet = record.about(work, Topic.MARK), record.about(work, Topic.NUMBER)
    answers = {
        key: marked_answer(q.rubric, on_page.get(key), in_sheet.get(key)) for key, q in questions.items()
    }
    extras = {member: record.extras(work, member) for member in work.ids or [""]}
    marks = _marks(answers, _holding(in_sheet), questions, waiting)

    given = [answer.given for answer in answers.values() if answer.given]
    given += [found for own in extras.values() for name, found in own.items() if name != ABSENCE]
    notes = [note for found in given for note in _given_twice(found, found.entry.key.name, questions)]
    if doubted := [found.entry for found in given if not found.holds and found.entry.value is not None]:
        names = ", ".join(dict.fromkeys(entry.key.name for entry in doubted))
        what = translated("what", partial(_in_words, doubted, questions))
        notes.append(Note(Kind.STALE_MARKS, {"questions": names, "made_on": work.token, **what}))

    own = {member: _holding(found) for member, found in extras.items()}
    team = tuple(replace(member, extras=own[member.student_id]) for member in student.team)
    marks = marks if team else marks.with_cells(own[student.student_id or ""])
    is_empty = not (marks.cells() or marks.comments or any(member.extras for member in team))
    return replace(student, marks=None if is_empty else marks, team=team, flags=(*student.flags, *notes))


def decision_notes(student: SubmissionResult, work: Work, record: Record) -> Iterator[Note]:
    """Notes on the decisions that are in question, or that were given twice.

    A line that reviews a note which is gone is no question.
    """
    doubted, present = [], {f"reviewed.{note.kind}" for _, note in student.all_notes()}
    for each in record.decisions(work):
        label = each.key if each.download == work.name else f'"{each.download}".{each.key}'
        is_review = each.key.startswith("reviewed.")
        if not is_review:
            yield from _given_twice(each.found, label, {})
        if each.is_doubted and (not is_review or each.key in present):
            doubted.append(label)
    if doubted:
        yield Note(Kind.STALE_OVERRIDE, {"keys": ", ".join(doubted), "made_on": work.token})


def set_aside_note(work: Work, record: Record) -> Note:
    """Says who decided that it does not count, or that another of its students' works does."""
    related = [record.holders[key] for key in record.keys_of(work) if key in record.holders]
    choices = ((each, other is not work) for other in related for each in record.decisions(other))
    by = {
        each.found.entry.marker
        for each, is_rival in choices
        if (each.key, each.value) == ("counts", is_rival)
    }
    return Note(Kind.SUPERSEDED, {"who": ", ".join(sorted(by))})


def absence_of(student: str, record: Record) -> Absence:
    """What was decided for a student who handed nothing in. Marks of 0 for no work say ABSENT too."""
    nothing = Work({}, (student,))
    extras, numbers = record.extras(nothing, student), _holding(record.about(nothing, Topic.NUMBER))
    is_zero = {number for number in numbers.values() if not isinstance(number, str)} == {0}
    by_marks = ABSENT if is_zero and ABSENCE not in extras else ""
    return Absence(_holding(extras).get(ABSENCE, by_marks), _holding(extras).get(EXAM))


def _marks(
    answers: Mapping[str, MarkedAnswer],
    in_sheet: Mapping[str, Any],
    questions: Mapping[str, Question],
    waiting: Collection[str],
) -> Marks:
    marks = Marks(dict.fromkeys(questions))
    for key, answer in answers.items():
        ticks = (
            answer.ticked.value if answer.ticked and answer.state != State.CHANGED else AnswerMark((), None)
        )
        if comments := [text for text in (in_sheet.get(f"{key}_{COMMENT}"), *ticks.comments) if text]:
            marks.comments[key] = "\n".join(dict.fromkeys(comments))
        if answer.state in (State.MARKED, State.IN_SHEET) and key not in waiting:
            marks.answers[key] = answer.mark
        if answer.state == State.MARKED and key not in waiting:
            earned = tuple(
                item.name for item in questions[key].rubric.items if item.name in (ticks.earned or ())
            )
            marks.ticks[key] = Ticks(earned, ticks.adjustment)
    return marks


def _holding(found: Mapping[str, Found]) -> dict[str, Any]:
    return {
        name: each.entry.value for name, each in found.items() if each.holds and each.entry.value is not None
    }


def _given_twice(found: Found, name: str, questions: Mapping[str, Question]) -> Iterator[Note]:
    if earlier := found.replaced:
        now, before = (_shown(entry, questions) for entry in (found.entry, earlier))
        origins = {"who": found.entry.marker, "other": earlier.marker}
        if now != before:
            yield Note(Kind.GIVEN_TWICE, {"name": name, "now": now, "before": before, **origins})


def _in_words(entries: Collection[Entry], questions: Mapping[str, Question], language: str) -> str:
    """Each name and its value. In English, the name is that of its column in the sheet."""

    def label(name: str) -> str:
        if language == "en":
            return name
        return (
            f"«{questions[name].title}»"
            if name in questions
            else say(f"instructor/marking.cell.{name}", language)
        )

    return ", ".join(dict.fromkeys(f"{label(e.key.name)} ({_shown(e, questions)})" for e in entries))


def _shown(entry: Entry, questions: Mapping[str, Question]) -> str:
    value = entry.value
    if isinstance(value, AnswerMark):
        rubric = questions[entry.key.name].rubric
        value = None if value.earned is None else rubric_mark(rubric, value.earned, value.adjustment)
    return "–" if value is None else quoted(value)
