"""The marks sheet and the roster, as people save them."""

import datetime

import pytest
from openpyxl import Workbook

from grader.core.errors import UsageError
from grader.engine.intake.sheets.marks import load_marks
from grader.engine.intake.sheets.roster import load_roster
from tests.support import write_files

QUESTIONS = ["first_one", "second"]
HEADER = "student_id,first_one,second,days_late,adjustment,comment,exam\n"
CLEAN = HEADER + "012345,8.5,10,1,-0.5,Bien hecho,7\n"
CELLS = {
    "first_one": 8.5,
    "second": 10,
    "days_late": 1,
    "adjustment": -0.5,
    "comment": "Bien hecho",
    "exam": 7,
}
EXPECTED = [("012345", CELLS, ())]


def marks(tmp_path, text=None):
    if text is not None:
        write_files(tmp_path, {"marks.csv": text})
    return [(row.student_id, row.cells, row.problems) for row in load_marks(tmp_path, QUESTIONS, 6).rows]


def save_workbook(path, *rows, percent=None):
    book = Workbook()
    book.active.append(["Notes on another tab"])
    tab = book.create_sheet()
    for row in (["Tarea 1"], [], HEADER.strip().split(","), *rows):
        tab.append(row)
    if percent:
        tab[percent].number_format = "0%"
    book.save(path)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "Tarea 1, primavera,,\n,,\n" + CLEAN.replace("012345", ",,,,,,\n12345") + "\n,,,\n",
        CLEAN.replace("8.5", '"8,5"').replace("-0.5", "−.5").replace(",10,", ", 10 ,"),
        "Nombre;Clave Única;First one;P2;Días de retraso;Ajuste;Comentarios;EXAMEN\n"
        "Ana;12345;8,5;10;1;-0,5;Bien hecho;7",
    ],
)
def test_every_way_of_saving_gives_the_same_marks(tmp_path, text):
    assert marks(tmp_path, text) == EXPECTED


def test_a_workbook_gives_the_same_marks_beside_the_blank_csv(tmp_path):
    save_workbook(tmp_path / "marks.xlsx", [12345, 8.5, 10, 1, -0.5, "Bien hecho", 7])
    assert marks(tmp_path, HEADER + "012345,,,,,,\n") == EXPECTED


def test_two_sheets_with_different_marks_are_not_chosen_between(tmp_path):
    save_workbook(tmp_path / "marks.xlsx", [12345, 1, 1])
    with pytest.raises(UsageError, match="hold different marks"):
        marks(tmp_path, CLEAN)


@pytest.mark.parametrize("cell", ["11", "-1", "85", "nan", "inf", "1e0", "8/10", "ocho", "80%", "1.000,5"])
def test_a_mark_that_is_no_number_in_range_is_a_problem(tmp_path, cell):
    ((_, read, problems),) = marks(tmp_path, CLEAN.replace("8.5", f'"{cell}"'))
    assert problems == (f'first_one is "{cell}", and should be a number from 0 to 10.',)
    assert "first_one" not in read


@pytest.mark.parametrize(
    ("value", "percent"), [("=1+1", None), (datetime.date(2027, 5, 8), None), (0.8, "D4"), (True, None)]
)
def test_what_a_workbook_only_shows_as_a_number_is_a_problem(tmp_path, value, percent):
    save_workbook(tmp_path / "marks.xlsx", [12345, 8, 8, value], percent=percent)
    assert "days_late is" in marks(tmp_path)[0][2][0]


TWICE = "student_id;first_one;second;exam;days_late;Examen;q1;Días de retraso;Clave única;ID\n"


@pytest.mark.parametrize(
    "row",
    [
        "012345;8;9;3;2;;;;;701",
        ";;9;;;3;8;2;12345;701",
        "012345;8;9;3;2;3,0;8.00;2;12345;701",
    ],
)
def test_of_columns_that_mean_the_same_the_filled_one_counts(tmp_path, row):
    assert marks(tmp_path, TWICE + row) == [
        ("012345", {"first_one": 8, "second": 9, "days_late": 2, "exam": 3}, ())
    ]


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("012345;8;9;7;;3", 'exam is "7" but Examen is "3"'),
        ("012345;8;9;exento;;0", 'exam is "exento" but Examen is "0"'),
        ("012345;8;9;;;;0", 'first_one is "8" but q1 is "0"'),
        ("012345;8;9;;;;;;054321", 'student_id is "012345" but Clave única is "054321"'),
        ("012345;8;9;;;30", 'Examen is "30", and should be'),
    ],
)
def test_a_clash_between_them_is_only_that_rows_problem(tmp_path, row, problem):
    (_, _, (found,)), (_, _, others) = marks(tmp_path, f"{TWICE}{row}\n000002;8;9;;;3")
    assert (found[: len(problem)], others) == (problem, ())


def test_a_column_that_looks_like_the_exam_is_not_passed_over_for_a_blank_one(tmp_path):
    header = "student_id,first_one,second,exam,Examen final\n"
    assert marks(tmp_path, header + "012345,8,9,7,3")[0][1]["exam"] == 7
    with pytest.raises(UsageError, match='"Examen final" meant as exam'):
        marks(tmp_path, header + "012345,8,9,,3")


@pytest.mark.parametrize(
    ("word", "exam"),
    [(word, "absent") for word in ("absent", "Ausente", "NP", "N.P.", "No presentó", "falta")]
    + [(word, "excused") for word in ("Excused", "exento", "EXENTA", "justificado")]
    + [("", None)],
)
def test_an_exam_may_be_missed_or_excused(tmp_path, word, exam):
    ((_, read, problems),) = marks(tmp_path, f"{HEADER}012345,8,9,,,,{word}")
    assert (read.get("exam"), problems) == (exam, ())


def test_those_words_are_no_mark_for_an_answer(tmp_path):
    assert 'first_one is "NP"' in marks(tmp_path, CLEAN.replace("8.5", "NP"))[0][2][0]


def test_an_unquoted_decimal_comma_does_not_shift_the_marks(tmp_path):
    assert "more cells than the header" in marks(tmp_path, HEADER + "012345,8,5,10,,,,\n")[0][2][0]


def test_an_unclosed_quote_does_not_swallow_the_rows_below(tmp_path):
    assert "runs on" in marks(tmp_path, HEADER + '012345,8,8,,,"Bien,\n054321,9,9,,,,\n')[0][2][0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("days_late", "days_lat"), 'column "days_lat" meant as days_late'),
        (CLEAN.replace("exam", "Examen final"), "meant as exam"),
        (CLEAN.replace("second", "2nd"), "no column for second"),
        (CLEAN.replace("exam", "second"), "two columns are headed second"),
        (CLEAN.replace("student_id", "who"), "no header row"),
        (CLEAN.encode() + b"\x81", "Save it again as UTF-8"),
        (CLEAN + "1,1,1\n" * 20_000, "more than 20000 rows"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_sheet_that_cannot_be_read_says_why(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        marks(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [
        "student_id,name\n012345,Ana Pérez\n",
        "Lista del grupo\n\nNo.;Clave única;Nombre;Apellidos\n1;12345;Ana;Pérez\n",
        "First name,Last name,ID number,Email address\nAna,Pérez,012345,a@example.invalid\n",
        "Student,ID,SIS User ID,SIS Login ID,Section\n    Points Possible,,,,\nAna Pérez,701234,,012345,1\n",
    ],
)
def test_a_roster_gives_ids_and_names(tmp_path, text):
    roster = load_roster(write_files(tmp_path, {"Roster.csv": text}), 6)
    assert (roster.names, roster.problems) == ({"012345": "Ana Pérez"}, ())


@pytest.mark.parametrize(
    ("encoding", "said"), [("utf-8", ""), ("utf-8-sig", ""), ("utf-16", "UTF-16"), ("cp1252", "Windows-1252")]
)
def test_sheets_are_read_in_excels_encodings_and_say_which(tmp_path, encoding, said):
    texts = {
        "marks.csv": CLEAN.replace("Bien", "Así"),
        "roster.csv": "Clave única;Nombre\r\n012345;Muñoz\r\n",
    }
    write_files(tmp_path, {name: text.encode(encoding) for name, text in texts.items()})
    sheet, roster = load_marks(tmp_path, QUESTIONS, 6), load_roster(tmp_path, 6)
    assert (sheet.rows[0].cells["comment"], sheet.encoding) == ("Así hecho", said)
    assert (roster.names, roster.encoding) == ({"012345": "Muñoz"}, said)


def test_a_bad_roster_row_is_named_and_the_others_stand(tmp_path):
    roster = load_roster(write_files(tmp_path, {"roster.csv": "id,name\n1,Ana\nx,Beto\n1,Eva\n"}), 6)
    assert roster.names == {"000001": "Ana"}
    assert [problem[:17] for problem in roster.problems] == ["roster.csv, row 3", "roster.csv, row 4"]


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("2027-03-20", "2027-03-20"),
        ("2027-03-20 00:00:00", "2027-03-20"),  # a workbook's date
        ("2027-03-20T18:00", "2027-03-20 18:00"),
        ("20/03/2027", "2027-03-20"),
        ("3/20/2027 18:00", "2027-03-20 18:00"),
        ("03/04/2027", None),  # which may be in March or in April
    ],
)
def test_a_deadline_is_a_date_that_reads_only_one_way(tmp_path, typed, read):
    ((_, cells, problems),) = marks(tmp_path, f"student_id,first_one,second,Fecha límite\n012345,,,{typed}")
    assert (cells.get("deadline"), bool(problems)) == (read, not read)
