"""Which submissions an override may have been meant for, when no download has the name that it gives."""

import re
from collections.abc import Mapping, Sequence

from grader.core.records.decisions import Override
from grader.core.records.notes import Kind, Note
from grader.core.records.results import SubmissionResult
from grader.engine.made_on.memory import CourseMemory, downloads_of
from grader.engine.made_on.versions import CurrentDownloads


def orphan_notes(
    students: Sequence[SubmissionResult],
    overrides: Mapping[str, Override],
    memory: CourseMemory,
    current: CurrentDownloads,
) -> dict[str, list[Note]]:
    """By submission, a note for each such name whose content or ID it has."""
    named = {*overrides, *(override.part_of for override in overrides.values() if override.part_of)}
    notes: dict[str, list[Note]] = {student.submission: [] for student in students}
    for orphan in sorted(named - current.versions.keys()):
        folders = memory.folders.values()
        ids = _ids_of(orphan, overrides.get(orphan, Override()), memory)
        contents = {folder.versions[orphan].content_hash for folder in folders if orphan in folder.versions}
        # A memory that was rebuilt knows only whom the last results held for it.
        held = {name for f in folders for name, shown in f.submissions.items() if orphan in shown.orphans}
        for student in students:
            own = {current.versions[name].content_hash for name in downloads_of(student)} - {""}
            if ids.intersection(student.ids) or own & contents or student.submission in held:
                notes[student.submission].append(Note(Kind.ORPHANED_OVERRIDE, {"name": orphan}))
    return notes


def _ids_of(orphan: str, override: Override, memory: CourseMemory) -> set[str]:
    """The IDs that the missing download had, was given, or has in its name."""
    if override.counts is False:  # the student's other submission was to count without it
        return set()
    shown = (folder.id_of(orphan) for folder in memory.folders.values())
    return {number for number in (*shown, *override.ids, *re.findall("[0-9]+", orphan)) if number}
