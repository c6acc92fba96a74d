"""marks.csv or marks.xlsx: what the instructor decided. The grader reads it and never changes it."""

import difflib
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, time
from itertools import product
from pathlib import Path

from grader.core.columns import EXTRAS, ID_HEADINGS, NAME_HEADINGS
from grader.core.errors import UsageError
from grader.core.records.decisions import MarkedRow, MarkSheet
from grader.core.records.entries import ABSENCE, ABSENT, EXCUSED
from grader.core.records.marks import TOP
from grader.core.text import as_id, fold
from grader.engine.intake.sheets.tables import Row, Sheet, find_sheets, read_sheet
from grader.messages import mistake

MOST_DAYS = 365
ABSENT_WORDS = ("absent", "ausente", "np", "n_p", "no_presento", "falta", "falto")
NOT_HANDED_IN = (*ABSENT_WORDS, "not_handed_in", "no_entrego")
EXCUSED_WORDS = ("excused", "exento", "exenta", "justificado", "justificada")
NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)")
DATE_SIGNS = str.maketrans("/.T", "-- ")  # a spreadsheet rewrites the dates in a CSV in its own way

Columns = dict[str, list[str]]  # what a column means -> the folded headings that mean it


def load_marks(folder: Path, questions: Sequence[str], digits: int) -> MarkSheet:
    """The folder's marks sheet, or an empty one. Of a csv and an xlsx, the one with marks in it counts."""
    sheets = [_read_marks(path, questions, digits) for path in find_sheets(folder, "marks")]
    filled = [sheet for sheet in sheets if sheet.rows]
    contents = [[(row.student_id, row.cells) for row in sheet.rows] for sheet in filled]
    if any(content != contents[0] for content in contents):
        raise UsageError(mistake("two_sheets", first=filled[0].file, second=filled[1].file))
    return (filled or sheets or [MarkSheet()])[0]


def _read_marks(path: Path, questions: Sequence[str], digits: int) -> MarkSheet:
    sheet = read_sheet(
        path,
        lambda row: not row.isdisjoint(ID_HEADINGS) and len(row - {""}) > 1,
        mistake("marks_header"),
        (*ID_HEADINGS, *NAME_HEADINGS, *EXTRAS, *map(fold, questions)),
    )
    columns = _columns(sheet, questions)
    marking = [heading for key, headings in columns.items() if key != "student_id" for heading in headings]
    ignored = [key for key in sheet.headings if key not in (*marking, *columns["student_id"], *NAME_HEADINGS)]
    # A question that was added later has no column, and is just not marked here.
    lacking = [key for key in questions if not columns[key]]
    if lacking and any(_fills(row, ignored) for row in sheet.rows):
        raise UsageError(mistake("no_column", file=path.name, questions=", ".join(lacking)))
    for heading in ignored:
        if key := _meant_as(heading, sheet, columns):
            raise UsageError(mistake("meant_as", file=path.name, heading=sheet.headings[heading], key=key))
    rows = [_read_row(row, sheet, columns, questions, digits) for row in sheet.rows if _fills(row, marking)]
    numbered = [
        key
        for key in questions
        if any(_fills(row, [h for h in columns[key] if h != fold(key)]) for row in sheet.rows)
    ]
    not_read = tuple(sheet.headings[key] for key in ignored)
    listed = tuple(_whose(row, columns, digits) for row in sheet.rows)
    return MarkSheet(path.name, tuple(rows), not_read, sheet.encoding, tuple(numbered), listed)


def _whose(row: Row, columns: Columns, digits: int) -> tuple[str, str | None]:
    """The submission and the ID that a row names."""
    typed = next(filter(None, (row.cells[heading] for heading in columns["student_id"])), "")
    return row.cells.get("submission", ""), as_id(typed, digits)


def _columns(sheet: Sheet, questions: Sequence[str]) -> Columns:
    spellings = {"student_id": ID_HEADINGS} | {key: (key, *others) for key, others in EXTRAS.items()}
    own_names = set(map(fold, questions))
    for n, key in enumerate(questions, start=1):
        numbered = (f"q{n}", f"p{n}", f"question_{n}", f"pregunta_{n}", f"ejercicio_{n}", str(n))
        spellings[key] = (fold(key), *(name for name in numbered if name not in own_names))
        spellings[f"{key}_comment"] = tuple(f"{name}_comment" for name in spellings[key])
    columns = {key: [name for name in names if name in sheet.headings] for key, names in spellings.items()}
    # Beside a better heading, "ID" is Canvas's number or the row's.
    columns["student_id"] = [name for name in columns["student_id"] if name != "id"] or ["id"]
    return columns


def _meant_as(heading: str, sheet: Sheet, columns: Columns) -> str | None:
    """The column that an unknown heading resembles, if that one is absent, or blank where this is filled."""
    filled = [row for row in sheet.rows if row.cells[heading]]
    lacking: dict[str, str] = {}
    for key, others in EXTRAS.items():
        left_blank = key != "comment" and not all(_fills(row, columns[key]) for row in filled)
        if left_blank or not columns[key]:
            lacking |= dict.fromkeys((key, *others), key)
    like = [name for name in lacking if f"_{name}_" in f"_{heading}_"]
    like = like or difflib.get_close_matches(heading, lacking, 1, 0.8)
    return lacking[like[0]] if like else None


def _fills(row: Row, headings: Sequence[str]) -> bool:
    return any(row.cells[heading] for heading in headings)


def meaning(key: str, text: str) -> float | str:
    """What a cell in that column says: a number, ABSENT, EXCUSED, or else its text."""
    if key == "exam" and fold(text) in ABSENT_WORDS:
        return ABSENT
    if key == "exam" and fold(text) in EXCUSED_WORDS:
        return EXCUSED
    number = text.removeprefix("'").replace("−", "-")
    return float(number.replace(",", ".")) if NUMBER.fullmatch(number) else text


def as_deadline(text: str) -> str | None:
    """A date, or a date and a time, in ISO 8601. None if it is neither, or could be two days, as 3/4/2027."""
    moments = set()
    for day, clock in product(("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y"), ("", " %H:%M", " %H:%M:%S")):
        with suppress(ValueError):
            moments.add(datetime.strptime(text.translate(DATE_SIGNS), day + clock))
    if len(moments) != 1:
        return None
    moment = moments.pop()  # a workbook gives a date as its first moment
    return moment.date().isoformat() if moment.time() == time.min else moment.isoformat(" ", "minutes")


def _absence(marks: Iterable[str]) -> str:
    """ABSENT or EXCUSED, if the cells for the answers say that and nothing else. Otherwise empty."""
    words = {fold(text) for text in marks if text}
    if words and words.issubset(NOT_HANDED_IN):
        return ABSENT
    return EXCUSED if words and words.issubset(EXCUSED_WORDS) else ""


def _read_row(row: Row, sheet: Sheet, columns: Columns, questions: Sequence[str], digits: int) -> MarkedRow:
    cells = dict.fromkeys(columns, "")
    headed = {}  # the heading, as typed, of the cell that counts
    problems = []
    for key, headings in columns.items():
        for heading in headings:
            text = row.cells[heading]
            if not cells[key]:
                cells[key], headed[key] = text, sheet.headings[heading]
            elif text and meaning(key, text) != meaning(key, cells[key]):
                both = {"first": headed[key], "second": sheet.headings[heading]}
                problems.append(mistake("two_columns", one=cells[key][:40], other=text[:40], **both))

    absence = _absence(cells[key] for key in questions)
    bad_cells = []

    def refuse(key: str, wrong: str, **values: object) -> None:
        if cells[key]:
            problems.append(mistake(wrong, heading=headed[key], text=cells[key][:40], **values))
            bad_cells.append((f"{headed[key]}: {cells[key][:40]}", problems[-1]))

    def number(key: str, low: float = 0, high: float = TOP) -> float | str | None:
        value = meaning(key, cells[key])
        if (key == "exam" and value in (ABSENT, EXCUSED)) or (
            isinstance(value, float) and low <= value <= high
        ):
            return value
        refuse(key, "no_exam_mark" if key == "exam" else "no_number", low=low, high=high)
        return None

    comments = {key: cells[key] for key in ("comment", *(f"{question}_comment" for question in questions))}
    values = {
        **({ABSENCE: absence} if absence else {key: number(key) for key in questions}),
        "days_late": number("days_late", high=MOST_DAYS),
        "deadline": as_deadline(cells["deadline"]),
        "adjustment": number("adjustment", low=-TOP),
        "exam": number("exam"),
        **comments,
    }
    if not values["deadline"]:
        refuse("deadline", "no_date")
    student_id = as_id(cells["student_id"], digits)
    if cells["student_id"] and not student_id:
        problems.append(mistake("no_id", text=cells["student_id"][:40], digits=digits))
    if row.overflows:
        problems, bad_cells = [mistake("overflows")], []
    if re.search(r"\n[0-9]+[,;\t].*[,;\t]", "\n".join(comments.values())):
        problems.append(mistake("open_quote"))
    headings = list(sheet.headings)
    last = max(
        (min(map(headings.index, columns[key])) for key in questions if columns[key]), default=len(headings)
    )
    if row.ends_early and _fills(row, headings[last + 1 :]):
        problems.append(mistake("ends_early"))
    filled = {column: value for column, value in values.items() if value is not None and value != ""}
    return MarkedRow(
        row.place, student_id, row.cells.get("submission", ""), filled, tuple(problems), tuple(bad_cells)
    )
