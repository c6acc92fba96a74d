"""The instructor's own files in a course folder: the roster, the overrides and the marks."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path

from grader.core.errors import UsageError
from grader.core.records.decisions import Decisions, MarkSheet, Override, Roster
from grader.core.records.results import Results, SubmissionResult
from grader.course.folder import Course
from grader.engine.intake.sheets.marks import load_marks
from grader.engine.intake.sheets.overrides import OVERRIDES_FILE, load_overrides
from grader.engine.intake.sheets.roster import load_roster
from grader.engine.intake.sheets.worksheet import load_worksheet
from grader.engine.reporting.gradebook import blank_marks
from grader.messages import mistake

NO_DECISIONS = Decisions(Roster(), {}, MarkSheet())  # for the sample class


def read_decisions(course: Course) -> Decisions:
    """The course's roster, overrides, marks and worksheet. A file that is absent counts as empty."""
    return Decisions(
        load_roster(course.folder, course.settings.course.id_digits),
        load_overrides(course.folder, course.settings),
        read_marks_sheet(course),
        load_worksheet(course.folder, course.settings.course.id_digits),
    )


def read_marks_sheet(course: Course) -> MarkSheet:
    """The course's marks, or an empty sheet if it has none."""
    return load_marks(course.folder, list(course.questions), course.settings.course.id_digits)


def require_same_numbers(sheet: MarkSheet, questions: Sequence[str], earlier: Sequence[str]) -> None:
    """Raises UsageError if marks stand under a question's number, and that number was another question's."""
    for number, (now, was) in enumerate(zip(questions, earlier, strict=False), start=1):
        if now != was and now in sheet.numbered:
            raise UsageError(mistake("renumbered", file=sheet.file, number=number, was=was, now=now))


def unused_overrides(
    overrides: Mapping[str, Override], students: Sequence[SubmissionResult]
) -> Iterator[str]:
    """A message for each name in overrides.toml that is no submission's, or is only a part of one."""
    wholes = {part: student.submission for student in students for part in student.joined}
    names = {student.submission for student in students} | wholes.keys()
    for name, override in overrides.items():
        for unknown in sorted({name, override.part_of or name} - names):
            near = get_close_matches(unknown, names, 1)
            hint = mistake("did_you_mean", near=near[0]) if near else ""
            yield mistake("no_submission", file=OVERRIDES_FILE, name=unknown, hint=hint)
        if name in wholes and (override.choices or override.scores or override.counts is not None):
            yield mistake("is_a_part", file=OVERRIDES_FILE, name=name, whole=wholes[name])


def start_own_files(folder: Path, results: Results, decisions: Decisions) -> list[str]:
    """Creates marks.csv and overrides.toml if they are absent and needed, and gives their names."""
    starts = {} if decisions.marks.file else {"marks.csv": blank_marks(results)}
    if not (folder / OVERRIDES_FILE).exists() and any(student.open_notes() for student in results.students):
        starts[OVERRIDES_FILE] = b'# Paste lines from "Needs a look" here, then grade again.\n'
    for name, content in starts.items():
        with (folder / name).open("xb") as file:
            file.write(content)
    return list(starts)
