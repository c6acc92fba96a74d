"""The instructor's own files in a course folder: the roster, the overrides and the marks."""

from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from grader.core.errors import UsageError
from grader.core.records.decisions import Decisions, MarkSheet, Roster
from grader.core.records.entries import Entries, Entry, Key, Topic
from grader.core.records.results import Results
from grader.course.folder import Course
from grader.course.term import TERM_FILE, term_of
from grader.engine.intake.sheets.marks import load_marks
from grader.engine.intake.sheets.overrides import OVERRIDES_FILE, load_copy_lines, load_overrides
from grader.engine.intake.sheets.roster import load_roster
from grader.engine.intake.sheets.tables import find_sheets
from grader.engine.intake.sheets.worksheet import load_worksheet
from grader.engine.reporting.gradebook import blank_marks
from grader.messages import mistake

NO_DECISIONS = Decisions(Roster(), {}, MarkSheet())  # for the sample class


def read_decisions(course: Course) -> Decisions:
    """The course's roster, overrides, marks and worksheet. A file that is absent counts as empty."""
    return Decisions(
        read_roster(roster_folder(course.folder), course.settings.course.id_digits),
        load_overrides(course.folder, course.settings),
        read_marks_sheet(course),
        load_worksheet(course.folder, course.settings.course.id_digits),
        load_copy_lines(course.folder),
    )


def read_roster(folder: Path, digits: int) -> Roster:
    """The roster in a homework's folder or a term's."""
    return replace(load_roster(folder, digits), is_shared=(folder / TERM_FILE).is_file())


def roster_folder(homework: Path) -> Path:
    """Where a homework's roster is read: in its own folder if it has one, or else in its term's."""
    return homework if find_sheets(homework, "roster") else term_of(homework) or homework


def read_marks_sheet(course: Course) -> MarkSheet:
    """The course's marks, or an empty sheet if it has none."""
    return load_marks(course.folder, list(course.questions), course.settings.course.id_digits)


def require_same_numbers(sheet: MarkSheet, questions: Sequence[str], earlier: Sequence[str]) -> None:
    """Raises UsageError if marks stand under a question's number, and that number was another question's."""
    for number, (now, was) in enumerate(zip(questions, earlier, strict=False), start=1):
        if now != was and now in sheet.numbered:
            raise UsageError(mistake("renumbered", file=sheet.file, number=number, was=was, now=now))


def restore_own_files(folder: Path, entries: Entries) -> Iterator[str]:
    """Writes a lost marks sheet or overrides.toml again, as it was last read, and says so."""
    present = {"marks": bool(find_sheets(folder, "marks")), "overrides": (folder / OVERRIDES_FILE).exists()}
    for kind in (kind for kind, is_there in present.items() if not is_there):
        if (entry := entries.get(Key(Topic.FILE, kind))) and entry.value:
            name, content = entry.value
            (folder / Path(name).name).write_bytes(b64decode(content))
            yield f"{name} was missing, so it was written again as it was last read. Edit it to change that."


def copies_of_own_files(folder: Path, files: Decisions, entries: Entries) -> Iterator[Entry]:
    """An entry with the content of each of those two files that says something and has changed."""
    has_lines = files.overrides or files.on_copies
    names = {"marks": files.marks.rows and files.marks.file, "overrides": has_lines and OVERRIDES_FILE}
    for kind, name in names.items():
        key = Key(Topic.FILE, kind)
        copy = [name, b64encode((folder / str(name)).read_bytes()).decode()] if name else None
        if copy != (entries[key].value if key in entries else None):
            yield Entry(key, copy)


def start_own_files(folder: Path, results: Results, decisions: Decisions) -> list[str]:
    """Creates marks.csv and overrides.toml if they are absent and needed, and gives their names."""
    starts = {} if decisions.marks.file else {"marks.csv": blank_marks(results)}
    has_questions = results.shared_texts or any(student.open_notes() for student in results.students)
    if has_questions and not (folder / OVERRIDES_FILE).exists():
        starts[OVERRIDES_FILE] = b'# Paste lines from "Needs a look" here, then grade again.\n'
    for name, content in starts.items():
        with (folder / name).open("xb") as file:
            file.write(content)
    return list(starts)
