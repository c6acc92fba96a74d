"""Tables as people save them from Excel or Google Sheets."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from grader.core.errors import UsageError
from grader.core.records.gradebooks import Scale
from grader.core.text import fold, read_text
from grader.messages import mistake

MOST_SHEET_BYTES = 10 * 2**20  # unpacked
MOST_ROWS = 20_000
MOST_COLUMNS = 500
MOST_TITLE_ROWS = 30
SUFFIXES = (".csv", ".xlsx")

Grid = list[list[str]]


@dataclass(frozen=True)
class Row:
    """One row of a sheet that is not blank."""

    place: str  # as a spreadsheet numbers it
    cells: dict[str, str]  # by folded heading
    overflows: bool  # it has more cells than the header
    ends_early: bool  # it is separated by commas, and has fewer


@dataclass(frozen=True)
class Sheet:
    """A table's headings, and the rows below them as text."""

    headings: dict[str, str]  # folded -> as typed
    rows: list[Row]
    encoding: str = ""  # empty for UTF-8 and workbooks

    def column(self, *names: str) -> str:
        """The first of these folded headings that the sheet has. Empty if it has none."""
        return next((name for name in names if name in self.headings), "")


def find_sheets(folder: Path, stem: str) -> list[Path]:
    """The folder's csv and xlsx files of that name. Raises UsageError if another format is newer."""
    named = sorted(path for path in folder.iterdir() if path.stem.lower() == stem and path.is_file())
    for path in named:
        is_newest = all(path.stat().st_mtime >= other.stat().st_mtime for other in named)
        if path.suffix.lower() in (".xls", ".ods", ".numbers", ".tsv") and is_newest:
            raise UsageError(mistake("other_format", file=path.name, stem=stem))
    return [path for path in named if path.suffix.lower() in SUFFIXES]


def read_sheet(
    path: Path, is_header: Callable[[set[str]], bool], wanted: str, known: Collection[str]
) -> Sheet:
    """The table in a csv or xlsx file. Raises UsageError if there is none, or more than one.

    Its header is the row that passes `is_header` and has the most `known` headings. `wanted` describes such a
    row, for the error.
    """
    is_workbook = path.suffix.lower() == ".xlsx"
    if is_workbook:
        grids, encoding = _tabs(path), ""
    else:
        grids = [[[cell.strip() for cell in row] for row in grid] for grid in csv_grids(path).values()]
        encoding = read_text(path).encoding
    found = []
    for grid in grids:
        tops = enumerate(set(map(fold, row)) for row in grid[:MOST_TITLE_ROWS])
        if headers := {n: len(row.intersection(known)) for n, row in tops if is_header(row)}:
            found.append((grid, max(headers, key=headers.__getitem__)))
    if not found:
        raise UsageError(mistake("no_header", file=path.name, wanted=wanted))
    if is_workbook and len(found) > 1:
        raise UsageError(mistake("many_tabs", file=path.name, count=len(found), wanted=wanted))
    grid, at = max(found, key=lambda pair: len(pair[0][pair[1]]))
    if len(grid) > MOST_ROWS and any(grid[-1]):
        raise UsageError(f"{path.name} has more than {MOST_ROWS} rows.")
    keys = [fold(cell) for cell in grid[at]]
    if twice := [key for key in keys if key and keys.count(key) > 1]:
        raise UsageError(mistake("heading_twice", file=path.name, number=at + 1, heading=twice[0]))
    rows = [
        Row(
            mistake("row", file=path.name, number=number),
            dict.fromkeys(keys, "") | dict(zip(keys, row, strict=False)),
            overflows=not is_workbook and len(row) > len(keys),
            ends_early=not is_workbook and grid is grids[0] and len(row) < len(keys),
        )
        for number, row in enumerate(grid[at + 1 :], start=at + 2)
        if any(row) and list(map(fold, row)) != keys
    ]
    return Sheet({key: typed for key, typed in zip(keys, grid[at], strict=True) if key}, rows, encoding)


def csv_grids(path: Path) -> dict[str, Grid]:
    """A CSV file's cells by each separator in turn, the comma first; only the right one gives a header."""
    _require_small(path)
    text, grids = read_text(path).text, {}
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        try:
            grids[separator] = list(islice(reader, MOST_ROWS + 1))
        except csv.Error as error:
            raise UsageError(f"{path.name}, line {reader.line_num}: {error}.") from None
    return grids


def scale_of(points: str) -> Scale | None:
    """The scale whose maximum a cell gives, as in 100, 12,50 or 1,000.00. None if it is no such number."""
    number = re.fullmatch(r"([0-9]{1,6}|[0-9]{1,3}[., \xa0][0-9]{3}(?=[.,]))(?:([.,])([0-9]{1,2}))?", points)
    if not number:
        return None
    value = float(f"{re.sub('[^0-9]', '', number[1])}.{number[3] or 0}")
    return Scale(value, has_decimal_comma=number[2] == ",") if value else None


def _require_small(path: Path) -> None:
    if path.stat().st_size > MOST_SHEET_BYTES:
        raise UsageError(f"{path.name} is larger than {MOST_SHEET_BYTES >> 20} MB.")


def _tabs(path: Path) -> list[Grid]:
    from zipfile import ZipFile

    from openpyxl import load_workbook

    def tabs(worked_out: bool) -> Iterator[Iterator[Any]]:
        book: Any = load_workbook(io.BytesIO(content), read_only=True, data_only=worked_out)
        for tab in book.worksheets:
            tab.reset_dimensions()  # some programs state them wrongly
            yield islice(tab.iter_rows(), MOST_ROWS + 1)

    _require_small(path)
    content = path.read_bytes()
    try:
        if sum(member.file_size for member in ZipFile(io.BytesIO(content)).infolist()) > MOST_SHEET_BYTES:
            raise ValueError(f"it unpacks to more than {MOST_SHEET_BYTES >> 20} MB")
        with warnings.catch_warnings(action="ignore"):
            return [
                [list(map(_text, shown[:MOST_COLUMNS], typed)) for shown, typed in zip(*tab, strict=True)]
                for tab in zip(tabs(True), tabs(False), strict=True)
            ]
    except Exception as error:  # openpyxl raises whatever a damaged file trips over
        raise UsageError(f"{path.name} cannot be read as a workbook: {error}.") from None


def _text(shown: Any, typed: Any) -> str:
    if shown.value is None:  # a formula that no spreadsheet has worked out is not an empty cell
        return str(typed.value or "") if shown.data_type == "n" else ""
    if isinstance(shown.value, int | float) and "%" in shown.number_format:
        return f"{shown.value:.0%}"
    return f"{shown.value:.15g}" if isinstance(shown.value, float) else str(shown.value).strip()
