"""New and changed lines of overrides.toml, as entries.

A line is about the work that the last run showed under its name. If that has changed since, it is a question.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches

from grader.core.records.decisions import Override
from grader.core.records.entries import UNKNOWN, Entry, Topic, added
from grader.core.records.work import Work
from grader.engine.decisions.own_file import OwnFile
from grader.engine.decisions.record import Record
from grader.engine.intake.sheets.overrides import OVERRIDES_FILE
from grader.messages import mistake


def from_overrides(overrides: Mapping[str, Override], record: Record) -> OwnFile:
    """The entries and the problems of these overrides, which are by the name of a download."""
    file = OwnFile(record, OVERRIDES_FILE)
    sources = {file.source(name): name for name in overrides}
    file.drop_all_but(sources)
    confirming = []
    for source, name in sources.items():
        override = overrides[name]
        confirmations = {"made_on": override.made_on, "marks_made_on": override.marks_made_on}
        lines = override.decisions() | {key: token for key, token in confirmations.items() if token}
        new = file.changed(source, lines)
        meant = record.called(name)
        unknown = name if new and not meant else new.get("part_of")
        if unknown and not record.called(str(unknown)):
            near = get_close_matches(str(unknown), [work.name for work in record.works], 1)
            hint = mistake("did_you_mean", near=near[0]) if near else ""
            file.problems.append(("", mistake("no_submission", file=OVERRIDES_FILE, name=unknown, hint=hint)))
            continue
        if meant:
            confirming += [(meant[1], new)] if new.keys() & confirmations.keys() else []
            file.entries += _decided(name, meant, override, new, source, record)
        file.take_in(source, lines)
    if confirming:  # last, so that a line that was deleted meanwhile is not confirmed
        edited = Record(added(record.entries, file.entries), record.works)
        file.entries += [entry for work, new in confirming for entry in _confirmed(work, new, edited)]
    return file


def _confirmed(work: Work, new: Mapping[str, object], record: Record) -> Iterator[Entry]:
    """Gives the work as it is now what was in question for it, if a new line has its token."""
    if new.get("marks_made_on") == work.token:
        yield from record.renewed_marks(work)
    for each in record.decisions(work) if work.has_token(str(new.get("made_on"))) else ():
        if each.is_doubted and _was_shown(each.renewed, each.download, work, record, everywhere=False):
            yield each.renewed


def _decided(
    name: str, meant: tuple[str, Work], override: Override, new: Collection[str], source: str, record: Record
) -> Iterator[Entry]:
    download, work = meant
    is_vouched_for = work.has_token(override.made_on)
    for key, value in override.decisions().items():
        if key in new:
            stored = record.shown_key(str(value)) if key == "part_of" else value
            entry = work.subject(download, key).entry(Topic.DECISION, key, stored, source=source)
            is_sure = _was_shown(entry, name, work, record, everywhere=not is_vouched_for)
            is_sure &= is_vouched_for or name in record.shown_under or not _contradicts(work, key, override)
            yield entry if is_sure else replace(entry, made_on=UNKNOWN)


def _was_shown(entry: Entry, name: str, now: Work, record: Record, everywhere: bool) -> bool:
    """Whether the last run showed nothing else under that name. `everywhere` is in each results folder."""
    history, key = record.shown_under.get(name, []), entry.key.name
    last = {shown.key.source if everywhere else "": shown.value for shown in history}
    for shown in last.values():
        if record.is_only_joined(shown, now):
            shown = replace(now, downloads=now.downloads | shown.downloads, others=shown.others)
        if not shown.subject(name, key).basis(Topic.DECISION, key, entry.value).covers(entry.made_on):
            return False
    return True


def _contradicts(work: Work, key: str, override: Override) -> bool:
    """Whether a line goes against the submission itself, as one that is left from another homework may."""
    if key == "id":
        return bool(work.ids) and set(work.ids).isdisjoint(override.ids)
    level = key.removesuffix(".score")
    return level != key and override.scores[level][0] == 0 and bool(work.scores.get(level))
