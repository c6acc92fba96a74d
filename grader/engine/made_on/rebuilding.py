"""A record made from the last results: for a course from version 0.1.0, or one that has lost its record."""

import hashlib
from collections.abc import Mapping
from functools import reduce

from grader.core.cache import Cache
from grader.core.records.decisions import Override
from grader.core.records.notes import Kind, Note
from grader.core.records.results import Results
from grader.engine.made_on.answers import answer_hashes
from grader.engine.made_on.inventory import Inventory, Version
from grader.engine.made_on.overrides import decisions_of
from grader.engine.made_on.record import Record
from grader.engine.reporting.details import ResultFiles


def rebuild(
    record: Record,
    results: Results,
    files: ResultFiles,
    cache: Cache,
    present: Inventory,
    overrides: Mapping[str, Override],
) -> None:
    """Fills an empty record. What the results show as in doubt stays so."""
    entries = {}
    for student in results.students:
        for name in (student.submission, *student.joined):
            # Results have one hash for the whole submission, and do not say which downloads held code.
            holds_code = name not in present.entries or present.entries[name].holds_code
            entries[name] = Version(student.sha256, holds_code, student.sha256)
    record.remember(results, entries, answer_hashes(results, files, cache))
    confirmed = {override.made_on for override in overrides.values()}
    for student in results.students:
        for note in student.flags:
            if (
                note.kind in (Kind.STALE_OVERRIDE, Kind.UNSEEN_OVERRIDE)
                and note.values["made_on"] not in confirmed
            ):
                _keep_doubt(record, student.submission, note, overrides)


def resolve_joined(record: Record, present: Inventory) -> None:
    """Fills in what a rebuilt record lacks, for each submission that still has the hash in the results."""
    for shown in record.hand_ins.values():
        stored = record.entries[shown.entries[0]].sha256
        if all(name in present.entries for name in shown.entries):
            versions = {name: present.entries[name] for name in shown.entries}
            if stored == reduce(_chained, (version.sha256 for version in versions.values())):
                record.entries.update(versions)


def _chained(whole: str, part: str) -> str:
    return whole and part and hashlib.sha256((whole + part).encode()).hexdigest()


def _keep_doubt(record: Record, submission: str, note: Note, overrides: Mapping[str, Override]) -> None:
    for name in overrides:
        for decision in decisions_of(name, overrides):
            if f", {decision.label(submission)}, " not in f", {note.values['keys']}, ":
                continue
            if note.kind == Kind.STALE_OVERRIDE:
                record.ledger.bind(decision.judgement, [])
            else:
                record.ledger.unseen.add(decision.judgement)
