"""roster.csv or roster.xlsx: who is in the course."""

import re
from pathlib import Path

from grader.core.columns import ID_HEADINGS
from grader.core.errors import UsageError
from grader.core.records.decisions import Roster
from grader.core.records.gradebooks import CanvasColumn
from grader.core.records.results import Enrolled
from grader.core.text import as_id, fold
from grader.engine.intake.sheets.tables import Row, Sheet, find_sheets, read_sheet, scale_of
from grader.engine.intake.sheets.worksheet import as_worksheet
from grader.messages import mistake

CANVAS_COLUMNS = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")
NAMES = ("name", "full_name", "student_name", "nombre_completo", "student", "alumno", "estudiante")
GIVEN_NAMES = ("first_name", "nombre", "nombres", "nombre_s")
SURNAMES = (
    "last_name",
    "surname",
    "apellido",
    "apellidos",
    "apellido_s",
    "apellido_paterno",
    "apellido_materno",
)
ACCOUNTS = ("username", "nombre_de_usuario")
TEST_STUDENT = ("student_test", "test_student", "estudiante_de_prueba")
HASH = re.compile("[0-9a-f]{32,}")
ASSIGNMENT = re.compile(r".+\([0-9]+\)", re.S)  # a heading in Canvas's export


def load_roster(folder: Path, digits: int) -> Roster:
    """The folder's roster, or an empty one. A row that cannot be used is among its `problems`."""
    paths = find_sheets(folder, "roster")
    if len(paths) > 1:
        raise UsageError(mistake("two_rosters", first=paths[0].name, second=paths[1].name))
    return _read_roster(paths[0], digits) if paths else Roster()


def _read_roster(path: Path, digits: int) -> Roster:
    worksheet = as_worksheet(path, digits)
    if worksheet and not any(participant.student_id for participant in worksheet.participants):
        return Roster()  # it is there to be filled in, and lists no ID
    with_ids = (*ID_HEADINGS, *ACCOUNTS)
    known = (*with_ids, *NAMES, *GIVEN_NAMES, *SURNAMES, *map(fold, CANVAS_COLUMNS))
    sheet = read_sheet(path, lambda row: not row.isdisjoint(with_ids), mistake("roster_header"), known)
    is_canvas = _is_from_canvas(sheet)
    # Canvas's own "ID" is not the student's.
    columns = ["sis_user_id", "sis_login_id"] if is_canvas else [sheet.column(*ID_HEADINGS)]
    if is_canvas and not sheet.column(*columns):
        raise UsageError(mistake("no_sis_id", file=path.name))
    if not is_canvas and not any(row.cells.get(columns[0]) for row in sheet.rows):
        columns = [sheet.column(*ACCOUNTS)]  # students may sign in with their IDs
    columns.sort(key=lambda column: -_whole_ids(sheet, column, digits))
    students: dict[str, Enrolled] = {}
    problems = []
    for row in sheet.rows:
        name, typed = _name(sheet, row), [_cell(row, column) for column in columns]
        student_id = next(filter(None, (as_id(text, digits) for text in typed)), None)
        if not student_id:
            if not is_canvas or _is_a_canvas_student(row, name):
                problem = mistake("no_id", text=typed[0], digits=digits)
                problems.append(mistake("at", place=row.place, problem=problem))
            continue
        canvas = _canvas_cells(row, name) if is_canvas else ()
        student = Enrolled(student_id, name, canvas, _cell(row, sheet.column(*ACCOUNTS)))
        if students.setdefault(student_id, student).name != name:
            problem = mistake("id_twice", id=student_id, name=students[student_id].name)
            problems.append(mistake("at", place=row.place, problem=problem))
    assignments = _assignments(sheet) if is_canvas else ()
    return Roster(tuple(students.values()), tuple(problems), sheet.encoding, assignments)


def _cell(row: Row, column: str) -> str:
    """Brightspace writes # before an ID or a user name."""
    return row.cells.get(column, "").removeprefix("#") if column else ""


def _is_from_canvas(sheet: Sheet) -> bool:
    first = list(sheet.headings)[:3]
    has_its_start = first[:2] == ["student", "id"] or first == ["lastname", "firstname", "id"]
    has_assignments = any(map(ASSIGNMENT.fullmatch, sheet.headings.values()))
    has_sis_ids = "id" in sheet.headings and bool(sheet.column("sis_user_id", "sis_login_id"))
    return has_sis_ids or (has_its_start and has_assignments and "section" in sheet.headings)


def _canvas_cells(row: Row, name: str) -> tuple[str, ...]:
    account = row.cells["id"].removesuffix(".0")  # as some programs save a whole number
    return name, account, *(row.cells.get(fold(column), "") for column in CANVAS_COLUMNS[2:])


def _is_a_canvas_student(row: Row, name: str) -> bool:
    """Not a row of points, nor the test student, who is known by name or by a hash for a login."""
    has_a_hash = HASH.fullmatch(row.cells.get("sis_login_id", ""))
    is_named_so = fold(name) in TEST_STUDENT
    return bool(row.cells["id"]) and not is_named_so and not (has_a_hash and not row.cells.get("sis_user_id"))


def _assignments(sheet: Sheet) -> tuple[CanvasColumn, ...]:
    """The points are in a row with no ID, whose first cell is in the instructor's language."""
    rows = [row for row in sheet.rows if not row.cells["id"]]
    return tuple(
        CanvasColumn(
            heading,
            next(filter(None, (scale_of(row.cells[key]) for row in rows)), None),
            has_grades=any(row.cells[key] for row in sheet.rows if row.cells["id"]),
        )
        for key, heading in sheet.headings.items()
        if ASSIGNMENT.fullmatch(heading)
    )


def _whole_ids(sheet: Sheet, column: str, digits: int) -> int:
    cells = (row.cells.get(column, "") for row in sheet.rows)
    return sum(len(text) == digits and text.isdecimal() for text in cells)


def _name(sheet: Sheet, row: Row) -> str:
    if {"lastname", "firstname"} <= sheet.headings.keys():  # as Canvas has it when it does not split them
        return ", ".join(filter(None, (row.cells["lastname"], row.cells["firstname"])))
    columns = [sheet.column(*NAMES, *GIVEN_NAMES), *SURNAMES]
    return " ".join(word for column in columns if column for word in row.cells.get(column, "").split())
