"""Saves, in one step, all that a course had decided. What was in doubt stays so."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from grader.core.records.decisions import Decisions, Override, id_decision
from grader.core.records.entries import UNKNOWN, Entry, Key, Topic, added
from grader.core.records.results import Results
from grader.core.records.work import CONTENT
from grader.course.database import BEFORE_UPGRADE, Database
from grader.course.folder import Course
from grader.engine.decisions.record import Record
from grader.engine.decisions.sent import BY_THE_UPGRADE, differs_from_sent
from grader.engine.decisions.take_in import take_in
from grader.engine.decisions.wordings import given_under, showing
from grader.engine.decisions.works import newly_shown
from grader.engine.intake.downloads.download import Download
from grader.engine.intake.downloads.register import register
from grader.engine.reporting.store import RESULTS_FILE
from grader.engine.upgrade.old_class import (
    ID_DOUBTS,
    MEMORY_FILE,
    NOT_KNOWN,
    OldClass,
    from_memory,
    from_results,
    old_memory,
)
from grader.engine.upgrade.old_entries import converted


def start_record(
    course: Course, earlier: Mapping[Path, Results], downloads: Sequence[Download], files: Decisions
) -> bool:
    """Does so if the record has shown no class though there was one, and gives whether it did.

    `earlier` are the results that are left, by folder. Copies of the old stores are kept.
    """
    database, memory = Database.of(course), old_memory(course)
    if database.latest(topics=[Topic.SHOWN]) or not (earlier or memory or database.rows_of_format_1()):
        return False
    entries, out = database.latest(), next(iter(earlier), course.folder / "results")
    old = from_results(course, out, earlier[out], downloads) if earlier else from_memory(course, downloads)
    differs = partial(differs_from_sent, record=Record(entries, ()))
    for member in filter(differs, old.results.members if old.results else ()):
        old.works[member.submission] = replace(old.works[member.submission], rules=NOT_KNOWN)

    shown = newly_shown(Record(entries, old.works.values()), course.name_of(out))
    new = [replace(entry, marker=BY_THE_UPGRADE) for entry in shown]
    wordings = {}
    for question, text in old.wordings.items():
        kept = entries.get(Key(Topic.WORDING, question))
        since = memory.get("wordings", {}).get(question, {}).get("version", 0)
        new.append(showing(question, kept.value if kept and kept.value and kept.version > since else text))
        wordings[question] = [new[-1].key.work]
    record = Record(added(entries, new), old.works.values())
    _, written, _ = take_in(files, record.entries, record.works)
    for entry in (*written, *converted(database.rows_of_format_1(), old, record, written)):
        doubted = replace(entry, made_on=UNKNOWN) if _was_doubted(entry, old, record) else entry
        new.append(given_under(doubted, *wordings.get(entry.key.name, ())))
    new += _settled_ids(old, downloads, Record(added(entries, new), record.works).overrides, files, course)

    copies = course.folder / BEFORE_UPGRADE
    copies.mkdir(parents=True, exist_ok=True)
    for path in (course.folder / MEMORY_FILE, out / RESULTS_FILE):
        if path.exists() and not (copies / path.name).exists():
            shutil.copy2(path, copies)
    database.add(new, ends_upgrade=True)
    (course.folder / MEMORY_FILE).unlink(missing_ok=True)
    return True


def _was_doubted(entry: Entry, old: OldClass, record: Record) -> bool:
    """A mark from the pages needs no such word, since it says itself what it was made on."""
    work, (topic, name, *_) = record.holders.get(entry.key.work), entry.key
    if not work or entry.value is None or topic == Topic.MARK:
        return False
    return name in old.doubted[work.name] or (topic == Topic.DECISION and old.doubts_decisions)


def _settled_ids(
    old: OldClass,
    downloads: Sequence[Download],
    decided: Mapping[str, Override],
    files: Decisions,
    course: Course,
) -> Iterator[Entry]:
    """An ID that an earlier version took for sure stays so, where this one would ask."""
    sure = [w for w in old.works.values() if w.ids and w.name not in old.unsure]
    works = {name: work for work in sure for name in work.downloads}
    for download in (each for each in downloads if each.name in works):
        (today,) = register([download], files.roster, {}, course.settings.course.team_size)
        is_asked = not today.ids or any(note.kind in ID_DOUBTS for note in today.register_notes)
        work, override = works[download.name], decided.get(download.name, Override())
        is_same = work.downloads[download.name].startswith(download.first_reading.content_hash[:CONTENT])
        if is_asked and is_same and not (override.ids or override.part_of):
            entry = work.subject(download.name, "id").entry(Topic.DECISION, "id", id_decision(work.ids))
            yield replace(entry, marker=BY_THE_UPGRADE)
