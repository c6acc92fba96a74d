"""Takes both of the instructor's files into the record, without saving anything."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from grader.core.records.decisions import Decisions
from grader.core.records.entries import UNKNOWN, Entries, Entry, added
from grader.core.records.work import Work
from grader.engine.decisions.from_overrides import from_overrides
from grader.engine.decisions.from_sheet import from_sheet
from grader.engine.decisions.record import Record
from grader.engine.intake.sheets.overrides import OVERRIDES_FILE


def take_in(
    files: Decisions, entries: Entries, works: Sequence[Work]
) -> tuple[Record, list[Entry], list[tuple[str, str]]]:
    """The record with the overrides in it, the new entries from both files, and the files' problems."""
    lines = from_overrides(files.overrides, Record(entries, works))
    record = Record(added(entries, lines.entries), works)
    cells = from_sheet(files.marks, record, files.roster.names, files.overrides)
    new = [replace(entry, marker=OVERRIDES_FILE) for entry in lines.entries]
    new += [replace(entry, marker=files.marks.file) for entry in cells.entries]
    return record, list(_for_each_version(new, record)), lines.problems + cells.problems


def _for_each_version(new: Iterable[Entry], record: Record) -> Iterator[Entry]:
    """A value that may be for an earlier version stays a question there, once it is confirmed for this."""
    for entry in new:
        if entry.made_on == UNKNOWN and (work := record.holders.get(entry.key.work)):
            versions = {shown.key.work for shown in record.showings(work) if shown.value.ids == work.ids}
            for key in sorted(versions - {entry.key.work}):
                yield replace(entry, key=entry.key._replace(work=key))
        yield entry
