"""The gradebooks, and the blank marks sheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from grader.core.files import write_atomically
from grader.core.records.entries import EXAM, EXCUSED
from grader.core.records.marks import Marks
from grader.core.records.results import Absence, Results, SubmissionResult
from grader.core.text import printable
from grader.engine.reporting.wording import figure, note_status, remarks, standing

Value = str | float | None
MOST_CELL_CHARACTERS = 30_000  # Excel takes 32,767


def write_gradebooks(results: Results, folder: Path) -> None:
    """Write grades.csv and grades.xlsx."""
    rows = [_row(member, results) for member in results.members]
    rows += [dict.fromkeys(rows[0]) | row for row in _absent_rows(results)]
    table: list[list[Value]] = [list(rows[0]), *(list(row.values()) for row in rows)]
    write_atomically(folder / "grades.csv", as_csv(table))
    tabs = {"Grades": table}
    if results.absent:
        tabs["Not handed in"] = [["student_id", "name"]]
        tabs["Not handed in"] += [[student.student_id, student.name] for student in results.absent]
    write_workbook(tabs, folder / "grades.xlsx")


def blank_marks(results: Results) -> bytes:
    """A marks sheet to fill in, as CSV. It has a byte-order mark, without which Excel garbles accents."""
    to_fill = [*results.questions, "days_late", "adjustment", "comment", "exam"]
    to_fill += ["deadline"] if any(student.posted for student in results.students) else []
    blanks = [None] * len(to_fill)
    members = (member for student in in_marking_order(results) for member in student.members)
    rows = ([member.student_id, member.name, member.submission, *blanks] for member in members)
    return as_csv([["student_id", "name", "submission", *to_fill], *rows]).encode("utf-8-sig")


def in_marking_order(results: Results) -> list[SubmissionResult]:
    """The submissions in the order of the marks sheet."""
    by_name = {student.submission: student for student in results.students}
    return [by_name[name] for name in results.marking_order or by_name]


def _row(student: SubmissionResult, results: Results) -> dict[str, Value]:
    marks = student.marks or Marks({})
    return {
        "submission": student.submission,
        "student_id": student.student_id,
        "name": student.name,
        **{level: agent.score for level, agent in student.levels.items()},
        "agents": student.agents,
        "margin": student.margin,
        "answers": student.total.answers,
        "late_penalty": student.total.late_penalty if student.marks or student.days_late else None,
        "adjustment": marks.adjustment if student.marks else None,
        "homework": student.total.homework,
        "exam": marks.cells().get(EXAM),
        "total": student.total.total,
        "status": standing(student),
        "notes": " | ".join(remarks(student, results.settings.limits))[:MOST_CELL_CHARACTERS],
    }


def _absent_rows(results: Results) -> Iterator[dict[str, Value]]:
    """The cells of each student who handed nothing in, once the instructor has said what that means."""
    for student in results.absent:
        absence = results.absences.get(student.student_id, Absence())
        if absence.decision:
            looks = [note_status(note) for note in absence.notes]
            yield {
                "student_id": student.student_id,
                "name": student.name,
                "homework": absence.total.homework,
                "exam": absence.exam,
                "total": absence.total.total,
                "status": "; ".join(["excused" if absence.decision == EXCUSED else "not handed in", *looks]),
            }


def as_csv(rows: Iterable[Sequence[Value]], separator: str = ",") -> str:
    """The rows as a CSV file in which text stays text."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([_cell(v, separator) for v in row] for row in rows)
    return text.getvalue()


def without_formulas(text: str, separator: str) -> str:
    """The text with an apostrophe before whatever a spreadsheet would run.

    One in another language splits the file at another separator, so a cell may start there, or on a new line.
    """
    starts = r";\t\r\n" if separator == "," else r",;\t\r\n"
    return re.sub(rf"""(?<![^{starts}])(?=[ "]*[=+@-])""", "'", text)


def _cell(value: Value, separator: str) -> str:
    return without_formulas(printable(value), separator) if isinstance(value, str) else figure(value)


def write_workbook(tabs: dict[str, list[list[Value]]], path: Path) -> None:
    """Write a tab for each table, in which text stays text."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    book, bold = Workbook(write_only=True), Font(bold=True)
    for title, rows in tabs.items():
        tab = book.create_sheet(title)
        tab.freeze_panes = "B2"
        for number, column in enumerate(zip(*rows, strict=True), start=1):
            widest = max(len(value) for value in column if isinstance(value, str))
            tab.column_dimensions[get_column_letter(number)].width = min(widest, 50) + 3
        for row in rows:
            cells = [WriteOnlyCell(tab, _plain(value)) for value in row]
            for cell, value in zip(cells, row, strict=True):
                cell.number_format = "@" if isinstance(value, str) else "0.00"
                if isinstance(value, str):
                    cell.data_type = "s"  # or "=1+1" would be a formula
                if row is rows[0]:
                    cell.font = bold
            tab.append(cells)
    book.save(path)


def _plain(value: Value) -> Value:
    if isinstance(value, str):
        return printable(value)
    return None if value is None else round(value, 2)
