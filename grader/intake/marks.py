"""marks.csv or marks.xlsx: what the instructor decided. The grader reads it and never changes it."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.errors import UsageError
from grader.intake.identity import as_id
from grader.intake.sheets import ID_HEADINGS, Row, Sheet, find_sheets, fold, read_sheet
from grader.scoring.results import TOP, Marks

MOST_DAYS = 365
EXTRAS = {
    "days_late": ("late_days", "late", "dias_de_retraso", "dias_tarde", "dias_retraso", "retraso"),
    "adjustment": ("ajuste",),
    "comment": ("comments", "comentario", "comentarios"),
    "exam": ("exam_mark", "examen"),
}
NAME_HEADINGS = ("name", "nombre", "submission")
NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)")


@dataclass(frozen=True)
class MarkedRow:
    place: str
    student_id: str | None
    submission: str  # says whose it is when there is no ID
    marks: Marks
    problems: tuple[str, ...] = ()


@dataclass(frozen=True)
class MarkSheet:
    file: str = ""
    rows: tuple[MarkedRow, ...] = ()  # those in which anything is filled in
    ignored: tuple[str, ...] = ()  # headings
    encoding: str = ""  # empty for UTF-8 and workbooks


def load_marks(folder: Path, questions: Sequence[str], digits: int) -> MarkSheet:
    """Saving the blank marks.csv as xlsx leaves two files. The one with marks in it counts."""
    sheets = [read_marks(path, questions, digits) for path in find_sheets(folder, "marks")]
    filled = [sheet for sheet in sheets if sheet.rows]
    contents = [[(row.student_id, row.marks) for row in sheet.rows] for sheet in filled]
    if any(content != contents[0] for content in contents):
        raise UsageError(
            f"{filled[0].file} and {filled[1].file} hold different marks. Move one of them away."
        )
    return (filled or sheets or [MarkSheet()])[0]


def read_marks(path: Path, questions: Sequence[str], digits: int) -> MarkSheet:
    sheet = read_sheet(
        path,
        lambda row: not row.isdisjoint(ID_HEADINGS) and len(row - {""}) > 1,
        "student_id and the questions",
        (*ID_HEADINGS, *NAME_HEADINGS, *EXTRAS, *map(fold, questions)),
    )
    spellings = {"student_id": ID_HEADINGS} | {key: (key, *others) for key, others in EXTRAS.items()}
    for n, key in enumerate(questions, start=1):
        spellings[key] = (
            fold(key),
            f"q{n}",
            f"p{n}",
            f"question_{n}",
            f"pregunta_{n}",
            f"ejercicio_{n}",
            str(n),
        )
        spellings[f"{key}_comment"] = tuple(f"{name}_comment" for name in spellings[key])
    columns = {key: found for key, names in spellings.items() if (found := sheet.column(*names))}
    if lacking := [key for key in questions if key not in columns]:
        raise UsageError(f"{path.name} has no column for {', '.join(lacking)}.")
    ignored = [key for key in sheet.headings if key not in (*columns.values(), *NAME_HEADINGS)]
    absent = {name: key for key in EXTRAS if key not in columns for name in spellings[key]}
    for heading in ignored:
        like = [name for name in absent if f"_{name}_" in f"_{heading}_"]
        if like := like or difflib.get_close_matches(heading, absent, 1, 0.8):
            raise UsageError(
                f'{path.name}: is the column "{sheet.headings[heading]}" meant as {absent[like[0]]}? '
                "Head it so, or give it a different name."
            )
    rows = [
        _read_row(row, sheet, columns, questions, digits)
        for row in sheet.rows
        if any(row.cells[column] for key, column in columns.items() if key != "student_id")
    ]
    return MarkSheet(path.name, tuple(rows), tuple(sheet.headings[key] for key in ignored), sheet.encoding)


def _read_row(
    row: Row, sheet: Sheet, columns: dict[str, str], questions: Sequence[str], digits: int
) -> MarkedRow:
    cells = {key: row.cells[column] for key, column in columns.items()}
    problems = []

    def number(key: str, low: float = 0, high: float = TOP) -> float | None:
        text = cells.get(key, "").removeprefix("'").replace("−", "-")
        if NUMBER.fullmatch(text) and low <= (value := float(text.replace(",", "."))) <= high:
            return value
        if text:
            heading = sheet.headings[columns[key]]
            problems.append(f'{heading} is "{text[:40]}", and should be a number from {low:g} to {high:g}.')
        return None

    marks = Marks(
        answers={key: number(key) for key in questions},
        comments={key: text for key in questions if (text := cells.get(f"{key}_comment"))},
        days_late=number("days_late", high=MOST_DAYS),
        adjustment=number("adjustment", low=-TOP) or 0.0,
        comment=cells.get("comment", ""),
        exam=number("exam"),
    )
    student_id = as_id(cells["student_id"], digits)
    if cells["student_id"] and not student_id:
        problems.append(f'"{cells["student_id"][:40]}" is not an ID of {digits} digits.')
    if row.overflows:
        problems = ["it has more cells than the header. Put quotes around a value that holds a comma."]
    if re.search(r"\n[0-9]+[,;\t].*[,;\t]", "\n".join([marks.comment, *marks.comments.values()])):
        problems.append("a comment opens a quote that runs on over the rows below it.")
    headings = list(sheet.headings)
    last = max((headings.index(columns[key]) for key in questions), default=len(headings))
    if row.ends_early and any(row.cells[heading] for heading in headings[last + 1 :]):
        problems.append(
            "it has fewer cells than the header, so a decimal comma may have shifted its marks. "
            "Write 8.5 for 8,5, and give the row all its commas."
        )
    return MarkedRow(row.place, student_id, row.cells.get("submission", ""), marks, tuple(problems))
