"""Moodle's grading worksheet. Its headings are translated, so its columns are known by their cells."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from grader.core.columns import ID_HEADINGS
from grader.core.errors import UsageError
from grader.core.records.gradebooks import Participant, Scale, Worksheet
from grader.core.text import as_id, fold
from grader.engine.intake.sheets.tables import (
    MOST_ROWS,
    MOST_TITLE_ROWS,
    Grid,
    csv_grids,
    find_sheets,
    scale_of,
)
from grader.messages import mistake

WORKSHEET = "worksheet"
IDENTIFIER = re.compile(r"[^\W\d_][^\d]*([0-9]+)")  # "Participant 501234"
GRADE = re.compile(r"(?:-?[0-9][0-9.,]*)?|-")
DATE = re.compile(r"-|\w[^=+@;\n]{0,80}[0-9]{4}[^=+@;\n]{0,40}")  # a dash stands for never
FEWEST_COLUMNS = 4  # the identifier, the grade, its maximum, and when it was changed


def load_worksheet(folder: Path, digits: int) -> Worksheet | None:
    """The folder's worksheet.csv, or else its roster.csv if that is one. Raises UsageError for a bad file."""
    for path in find_sheets(folder, WORKSHEET):
        if path.suffix.lower() != ".csv":
            raise UsageError(mistake("worksheet_format", file=path.name, stem=WORKSHEET))
        if worksheet := as_worksheet(path, digits):
            return worksheet
        raise UsageError(mistake("no_worksheet", file=path.name))
    rosters = (as_worksheet(path, digits) for path in find_sheets(folder, "roster"))
    return next(filter(None, rosters), None)


def as_worksheet(path: Path, digits: int) -> Worksheet | None:
    """The worksheet in a CSV file, or None if it holds something else."""
    if path.suffix.lower() != ".csv":
        return None
    for separator, grid in csv_grids(path).items():
        filled = [row for row in grid if "".join(row).strip()]
        at = next((n for n, row in enumerate(filled[:MOST_TITLE_ROWS]) if _is_a_header(row)), len(filled))
        if not (rows := filled[at + 1 :]):
            continue
        header = filled[at]
        if not all(IDENTIFIER.fullmatch(row[0].strip()) and len(row) == len(header) for row in rows):
            continue
        participants = tuple(_participant(row, header, digits) for row in rows)
        is_one_each = len({participant.number for participant in participants}) == len(rows)
        found = _grade_column(rows)
        if is_one_each and found and fold(header[found[0]]) not in ID_HEADINGS:
            if len(grid) > MOST_ROWS:
                raise UsageError(f"{path.name} has more than {MOST_ROWS} rows.")
            return Worksheet(tuple(header), participants, *found, separator, _exact_columns(rows, found[0]))
    return None


def _is_a_header(row: Sequence[str]) -> bool:
    return sum(bool(cell.strip()) for cell in row) >= FEWEST_COLUMNS and not IDENTIFIER.fullmatch(row[0])


def _grade_column(rows: Grid) -> tuple[int, Scale] | None:
    """The one column of grades that is followed by a maximum, which is the same in every row."""
    columns = [{cell.strip() for cell in column} for column in zip(*rows, strict=True)]
    scales = {
        at: scale
        for at, (grades, maxima) in enumerate(pairwise(columns[:-1]))  # a date always follows
        if len(maxima) == 1 and (scale := scale_of(min(maxima))) and all(map(GRADE.fullmatch, grades))
    }
    # Where everyone has the same grade, that looks like the maximum of a blank column before it.
    found = [(at, scale) for at, scale in scales.items() if at + 1 not in scales]
    return found[0] if len(found) == 1 else None


def _exact_columns(rows: Grid, grade_column: int) -> frozenset[int]:
    """The identifier, the grade, the dates, and the staff's feedback, which follows the last date."""
    columns = list(zip(*rows, strict=True))
    dates = [at for at, cells in enumerate(columns) if at > grade_column and all(map(DATE.fullmatch, cells))]
    return frozenset([0, grade_column, *dates, *range(max(dates, default=len(columns)), len(columns))])


def _participant(row: Sequence[str], header: Sequence[str], digits: int) -> Participant:
    cells = zip(header[1:], row[1:], strict=True)
    typed = next((cell for heading, cell in cells if fold(heading) in ID_HEADINGS), "")
    return Participant(re.sub("[^0-9]", "", row[0]), row[1], as_id(typed, digits), tuple(row))
