"""What the marking pages stored in their first format, which named each download, as entries."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import replace

from grader.core.cache import adapter
from grader.core.records.entries import COMMENT, UNKNOWN, AnswerMark, Basis, Entry, Topic, as_text
from grader.core.records.marks import exam_mark
from grader.core.records.work import Work
from grader.engine.decisions.record import Record
from grader.engine.scoring.totals import rubric_mark
from grader.engine.upgrade.old_class import OldClass


def converted(
    rows: Sequence[sqlite3.Row], old: OldClass, record: Record, written: Sequence[Entry]
) -> Iterator[Entry]:
    """The rows' entries. They come after the `written` ones, from the files, which they had overruled."""
    in_files = {entry.key[1:4]: entry.value for entry in written}
    for row in rows:
        for entry in _entries(row, old, record):
            in_file, value = in_files.get(entry.key[1:4]), _as_in_a_file(entry, old)
            as_then = exam_mark(in_file) if in_file == "absent" and row["name"] == "exam" else in_file
            was_seen = in_file is None or row["overrules"] == as_text(as_then) or row["name"] == "part_of"
            if entry.value is None and not (row["overrules"] and was_seen):
                entry = replace(entry, made_on=None)  # it took back only what the pages had said
            elif value is not None and not was_seen and as_text(value) != as_text(as_then):
                is_earlier = entry.key.topic == Topic.MARK and not _fits(entry, record)
                entry = entry if is_earlier else replace(entry, made_on=UNKNOWN)  # nobody had chosen
            yield replace(entry, marker=row["marker"], time=row["time"])


def _entries(row: sqlite3.Row, old: OldClass, record: Record) -> list[Entry]:
    topic, subject, name = row["topic"], row["subject"], row["name"]
    value = json.loads(row["value"]) if row["value"] else None
    if topic == "decision":
        return _decision(subject, name, value, old, record)
    if topic not in ("mark", "extra", "student"):
        return []
    student = subject if topic == "student" else (value and value["student_id"]) or ""
    work = record.holders.get(student) or Work({}, (student,))
    # Its name counts, unless that has passed to another student.
    if (
        topic != "student"
        and (named := record.called(subject))
        and (student in named[1].ids or not work.downloads)
    ):
        work = named[1]
    if not (work.downloads or student):
        return []
    if topic == "student":
        return [work.entry(Topic.EXTRA, name, value, student)]
    if topic == "mark":
        entry = work.entry(Topic.MARK, name, value and adapter(AnswerMark).validate_python(value))
        return [replace(entry, made_on=value and Basis(value["made_on"], value["source"]))]
    is_sure = not value or value["source"] == work.files or name == COMMENT
    entries = [
        work.entry(Topic.EXTRA, name, value and value["value"], i, sure=is_sure) for i in work.ids or [""]
    ]
    return entries if old.results else [replace(each, key=each.key._replace(student="")) for each in entries]


def _decision(download: str, key: str, value: object, old: OldClass, record: Record) -> list[Entry]:
    named = record.called(download) or record.called(old.heirs.get(download, ""))
    if not named or key in ("made_on", "marks_made_on"):
        return []
    stored = record.shown_key(str(value)) or None if key == "part_of" else value
    return [named[1].subject(named[0], key).entry(Topic.DECISION, key, stored, sure=named[0] == download)]


def _as_in_a_file(entry: Entry, old: OldClass) -> object:
    if not isinstance(mark := entry.value, AnswerMark):
        return entry.value
    question = old.results and old.results.questions.get(entry.key.name)
    if mark.earned is None or not question:
        return mark.earned
    return rubric_mark(question.rubric, mark.earned, mark.adjustment)


def _fits(entry: Entry, record: Record) -> bool:
    work = record.holders.get(entry.key.work)
    return bool(work and entry.made_on and entry.made_on.covers(work.basis(Topic.MARK, entry.key.name)))
