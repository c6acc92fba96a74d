"""The decisions from the marking pages, with those of overrides.toml. Where two differ, neither holds."""

from collections.abc import Mapping
from dataclasses import dataclass

from grader.core.records.decisions import CONFIRMATIONS, Override
from grader.core.records.entries import Entries, Entry, Topic, as_text
from grader.core.records.notes import Kind, Note
from grader.engine.intake.sheets.overrides import OVERRIDES_FILE
from grader.engine.made_on.entries import Source, which_counts

MOST_QUOTED = 200  # characters of a value


@dataclass(frozen=True)
class MergedOverrides:
    """The overrides of both sources, and a note for each clash. Both are by download."""

    overrides: dict[str, Override]
    clashes: dict[str, list[Note]]


def merge_overrides(in_file: Mapping[str, Override], entries: Entries) -> MergedOverrides:
    """The overrides that the file and the entries make together."""
    overrides = dict(in_file)
    clashes: dict[str, list[Note]] = {}
    for (topic, download, key), entry in entries.items():
        if topic != Topic.DECISION or (entry.value is None and not entry.overrules):
            continue
        override = overrides.get(download, Override())
        written = None if key in CONFIRMATIONS else override.decisions().get(key)
        source = which_counts(entry, entry.value, written)
        if source == Source.FILE:
            continue
        if source == Source.NEITHER:
            clashes.setdefault(download, []).append(clash_note(entry, entry.value, written, OVERRIDES_FILE))
        if source == Source.NEITHER or entry.value is None:
            overrides[download] = override.without([key])
        else:
            overrides[download] = override.deciding(key, entry.value)
    return MergedOverrides({name: o for name, o in overrides.items() if o != Override()}, clashes)


def clash_note(entry: Entry, on_page: object, in_file: object, file: str) -> Note:
    """A note that a file and an entry differ. It holds all that a page needs to offer the choice."""
    return Note(
        Kind.CLASH,
        {
            **entry.key._asdict(),
            "version": str(entry.version),
            "marker": entry.marker,
            "file": file,
            "on_page": quoted(on_page),
            "in_file": quoted(in_file),
            "overrules": as_text(in_file),
        },
    )


def quoted(value: object) -> str:
    """An entered value in a few words. Of an adapter, only that it is one."""
    if isinstance(value, dict):
        return ", ".join(key if key == "adapter" else str(part) for key, part in value.items())
    if isinstance(value, tuple | list):
        return ", ".join(map(quoted, value))
    return f"{value:g}" if isinstance(value, float) else str(value)[:MOST_QUOTED]
