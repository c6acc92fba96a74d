"""roster.csv or roster.xlsx: who is in the course."""

from pathlib import Path

from grader.core.columns import ID_HEADINGS
from grader.core.errors import UsageError
from grader.core.records.decisions import Roster
from grader.core.records.results import Enrolled
from grader.core.text import as_id, fold
from grader.engine.intake.sheets.tables import Row, Sheet, find_sheets, read_sheet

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
NOT_STUDENTS = (
    "",
    "points_possible",
    "puntos_posibles",
    "student_test",
    "test_student",
    "estudiante_de_prueba",
)


def load_roster(folder: Path, digits: int) -> Roster:
    """The folder's roster, or an empty one. A row that cannot be used is among its `problems`."""
    paths = find_sheets(folder, "roster")
    if len(paths) > 1:
        raise UsageError(f"There are two rosters, {paths[0].name} and {paths[1].name}. Keep one.")
    return _read_roster(paths[0], digits) if paths else Roster()


def _read_roster(path: Path, digits: int) -> Roster:
    known = (*ID_HEADINGS, *NAMES, *GIVEN_NAMES, *SURNAMES, *map(fold, CANVAS_COLUMNS))
    sheet = read_sheet(path, lambda row: not row.isdisjoint(ID_HEADINGS), "student_id or clave única", known)
    is_canvas = {"student", "id", "sis_login_id"} <= sheet.headings.keys()
    # Canvas's own "ID" is not the student's.
    columns = ["sis_user_id", "sis_login_id"] if is_canvas else [sheet.column(*ID_HEADINGS)]
    columns.sort(key=lambda column: -_whole_ids(sheet, column, digits))
    students: dict[str, Enrolled] = {}
    problems = []
    for row in sheet.rows:
        name, typed = _name(sheet, row), [row.cells.get(column, "") for column in columns]
        student_id = next(filter(None, (as_id(text, digits) for text in typed)), None)
        if not student_id:
            if not is_canvas or fold(name) not in NOT_STUDENTS:
                problems.append(f'{row.place}: "{typed[0]}" is not an ID of {digits} digits.')
            continue
        canvas = tuple(row.cells.get(fold(column), "") for column in CANVAS_COLUMNS) if is_canvas else ()
        if students.setdefault(student_id, Enrolled(student_id, name, canvas)).name != name:
            problems.append(f"{row.place}: {student_id} is also the ID of {students[student_id].name}.")
    return Roster(tuple(students.values()), tuple(problems), sheet.encoding)


def _whole_ids(sheet: Sheet, column: str, digits: int) -> int:
    cells = (row.cells.get(column, "") for row in sheet.rows)
    return sum(len(text) == digits and text.isdecimal() for text in cells)


def _name(sheet: Sheet, row: Row) -> str:
    columns = [sheet.column(*NAMES, *GIVEN_NAMES), *SURNAMES]
    return " ".join(word for column in columns if column for word in row.cells.get(column, "").split())
