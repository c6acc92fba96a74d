"""The files for Canvas and Moodle hold each known grade in its place, on its scale, and nothing else."""

import csv
import io
from dataclasses import replace

import pytest

from grader.core.errors import UsageError
from grader.core.records.notes import Kind, Note
from grader.core.records.results import Absence, AgentResult, Member, Results, SubmissionResult, Total
from grader.core.settings import Settings
from grader.course.folder import Course
from grader.engine.intake.sheets.roster import load_roster
from grader.engine.intake.sheets.tables import scale_of
from grader.engine.pipeline.own_files import read_decisions
from grader.engine.reporting.platforms import platform_files
from tests.support import write_files

EXPORT = """Student,ID,SIS User ID,SIS Login ID,Section,Tarea 3 (98765),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,100.00,(read only)
"Sample, Ana",70123,000001,ana,S1,,
"Sample, Beto",87,000002,beto,S1,55.00,55.00
"Student, Test",70999,,9f2c1ab7,S1,,
"""
SPLIT = """LastName;FirstName;ID;SIS User ID;SIS Login ID;Section;Tarea 3 (98765)
    Puntos posibles;;;;;;12,50
Sample;Ana;70123;000001;ana;S1;
Prueba;Alumno de;70999;;da39a3ee5e6b4b0d3255bfef95601890afd80709;S1;
"""
TWO = EXPORT.replace("Current Score", "Tarea 4 (98766)").replace("(read only)", "20.00")
ENGLISH = "Identifier,Full name,{},Status,Grade,Maximum Grade,Last modified (grade),Feedback comments"
SPANISH = "Identificador,Nombre completo,{},Estatus,Calificación,Calificación máxima,Última,Comentarios"


def graded(name, student_id, total, **fields):
    return SubmissionResult(name, student_id, None, {"a": AgentResult(0)}, total=Total(total=total), **fields)


def file_for(folder, files, *students, course=(), **fields):
    settings = Settings(course=dict(course))
    decisions = read_decisions(Course(write_files(folder, files), settings))
    results = replace(Results(settings, {}, "", True, None, {}, students, {}), **fields)
    return next(iter(platform_files(results, decisions, "en")), None)


def worksheet(header, heading, *cells):
    rows = (
        f'Participante{500 + n},Sample {name},{cell},Enviado,{grade},"20,00",-,"Bien, ""sí""\nsigue"\r\n'
        for n, (name, cell, grade) in enumerate(cells, start=1)
    )
    return f"{header.format(heading)}\r\n{''.join(rows)}"


def grades(file):
    return [row[4] for row in csv.reader(io.StringIO(file.text))][1:]


def canvas_for(folder, *students, **course):
    return file_for(folder, {"roster.csv": EXPORT}, *students, course={"title": "Tarea 3"} | course)


def test_canvas_gets_its_own_column_on_its_scale_and_no_row_for_an_unknown_grade(tmp_path):
    file = canvas_for(tmp_path, graded("a", "000001", 8.37), graded("b", "000002", None))
    assert file.text.splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Tarea 3 (98765)",
        "Points Possible,,,,,100.00",
        '"Sample, Ana",70123,000001,ana,S1,83.70',
    ]


def test_an_export_with_split_names_and_decimal_commas_is_answered_in_kind(tmp_path):
    file = file_for(tmp_path, {"roster.csv": SPLIT}, graded("a", "000001", 8))
    assert file.text.splitlines()[2] == "Sample, Ana;70123;000001;ana;S1;10,00"
    roster = load_roster(tmp_path, 6)
    assert (roster.names, roster.problems) == ({"000001": "Sample, Ana"}, ())


def test_canvas_own_numbers_never_become_ids(tmp_path):
    write_files(tmp_path, {"roster.csv": "Student,ID,Section,Tarea (1)\nAna,701234,S1,\n"})
    with pytest.raises(UsageError, match="neither SIS User ID nor"):
        load_roster(tmp_path, 6)


@pytest.mark.parametrize(
    "course", [{"canvas_column": "tarea 4"}, {"canvas_column": "98766"}, {"title": "Tarea 4"}]
)
def test_the_settings_say_which_column_is_meant(tmp_path, course):
    file = file_for(tmp_path, {"roster.csv": TWO}, graded("a", "000001", 8), course=course)
    assert [line.rpartition(",")[2] for line in file.text.splitlines()] == [
        "Tarea 4 (98766)",
        "20.00",
        "16.00",
    ]


@pytest.mark.parametrize(
    ("roster", "column", "remark"),
    [
        (TWO.replace("Tarea 4", "Tarea 3"), "Tarea 3", "Set canvas_column"),
        (EXPORT, "Tarea 4", 'canvas_column is "Tarea 4"'),
        (EXPORT.replace("100.00", "0.00"), "Tarea 3", "no Points Possible"),
    ],
)
def test_no_column_or_scale_is_guessed(tmp_path, roster, column, remark):
    file = file_for(
        tmp_path, {"roster.csv": roster}, graded("a", "000001", 8), course={"canvas_column": column}
    )
    assert file.text is None
    assert remark in file.remark


@pytest.mark.parametrize(
    ("roster", "title", "filled"),
    [
        (EXPORT, "Tarea 3: bandidos", "Tarea 3 (98765)"),
        (EXPORT.replace("Tarea 3", "HW03"), "Homework 3", "HW03 (98765)"),
        (EXPORT.replace("Tarea 3", "Bandidos"), "Bandidos", "Bandidos (98765)"),
        (EXPORT.replace("Tarea 3", "Quiz").replace("55.00", ""), "", "Quiz (98765)"),
        (TWO.replace("Tarea 4", "Homework: bandits"), "", "Homework: bandits (98766)"),
        (EXPORT.replace("Tarea 3", "Quiz"), "", None),
        (EXPORT.replace("Tarea 3", "Quiz").replace("55.00", "").replace("100.00", ""), "", None),
        (EXPORT.replace("Tarea 3", "Homework: gridworld"), "", None),
        (EXPORT, "Tarea 4", None),
        (EXPORT, "", None),
        (EXPORT, "Bandidos", None),
        (EXPORT.replace("55.00", ""), "", "Tarea 3 (98765)"),
        (TWO, "", None),
        (TWO, "Tarea 4: Bandidos", "Tarea 4 (98766)"),
        (TWO, "Tarea 4.2: Bandidos", None),
        (TWO.replace("Tarea 4", "Tarea"), "Tarea: Bandidos", None),
        (TWO.replace("Tarea 4", "Tarea 3 - Bandidos"), "Tarea 3: Bandidos", "Tarea 3 - Bandidos (98766)"),
    ],
)
def test_a_column_is_taken_unasked_only_if_it_is_evident_or_empty(tmp_path, roster, title, filled):
    file = file_for(tmp_path, {"roster.csv": roster}, graded("a", "000001", 8), course={"title": title})
    assert file.text.splitlines()[0].rpartition(",")[2] == (filled or title or "Homework: bandits")
    assert ("set canvas_column" in file.remark) == file.is_in_doubt == (not filled)


def test_a_late_total_waits_until_it_is_known_that_canvas_takes_nothing_off(tmp_path):
    late = replace(graded("b", "000002", 0), total=Total(late_penalty=2, total=6))
    asked = canvas_for(tmp_path, graded("a", "000001", 8), late)
    assert ("Ana" in asked.text, "Beto" in asked.text, asked.is_in_doubt) == (True, False, True)
    assert "canvas_late_policy = false" in asked.remark
    answered = canvas_for(tmp_path, late, canvas_late_policy=False)
    assert (answered.text.splitlines()[2][-5:], answered.is_in_doubt) == ("60.00", False)


@pytest.mark.parametrize(("other", "is_said"), [(4, False), (9, True), (None, True)])
def test_a_team_whose_totals_differ_is_named_for_canvas(tmp_path, other, is_said):
    team = Member("000001", total=Total(total=4)), Member("000002", total=Total(total=other))
    file = canvas_for(tmp_path, graded("a", "000001", None, team=team))
    assert ("000001+000002" in file.remark) == file.is_in_doubt == is_said


def test_an_export_without_assignments_gets_a_new_column_and_names_stay_text(tmp_path):
    roster = "Student,ID,SIS User ID,SIS Login ID,Section\n=1+1,7,000001,a,S1\n"
    lines = file_for(tmp_path, {"roster.csv": roster}, graded("a", "000001", 8)).text.splitlines()
    assert (lines[0].rpartition(",")[2], lines[2]) == ("Homework: bandits", "'=1+1,7,000001,a,S1,8.00")


@pytest.mark.parametrize(
    ("text", "top"), [("100", "100.00"), ("12,5", "12,50"), ("1,000.00", "1000.00"), ("1.000,00", "1000,00")]
)
def test_points_are_read_as_a_site_writes_them(text, top):
    assert scale_of(text).text(10) == top


@pytest.mark.parametrize("text", ["1,000", "0", "", "-5", "(read only)"])
def test_what_may_not_be_points_gives_no_scale(text):
    assert scale_of(text) is None


@pytest.mark.parametrize("name", ["worksheet.csv", "roster.csv"])
@pytest.mark.parametrize(("header", "heading"), [(ENGLISH, "Email address"), (SPANISH, "Correo")])
def test_moodle_gets_its_worksheet_back_with_only_the_known_grades(tmp_path, name, header, heading):
    text = worksheet(header, heading, ("Ana", "a@x", ""), ("Beto", "b@x", '"7,00"'), ("Eva", "e@x", ""))
    students = graded("Sample Ana_501_assignsubmission_file", "000001", 8.5), graded("b", "000002", None)
    file = file_for(tmp_path, {name: text}, *students)
    assert file.text == worksheet(header, heading, ("Ana", "a@x", '"17,00"'))  # Beto's 7 may be an old one
    assert "modified more recently in Moodle" in file.remark


def test_each_member_and_each_absent_student_gets_their_own_grade_in_moodle(tmp_path):
    text = worksheet(SPANISH, "Número de ID", ("Ana", "1", ""), ("Beto", "000002", ""), ("Eva", "000003", ""))
    team = Member("000001", total=Total(total=4)), Member("000002", total=Total(total=9))
    student = graded("Equipo_503_assignsubmission_file", "000001", None, team=team)
    absences = {"000003": Absence("absent", total=Total(total=0))}
    file = file_for(tmp_path, {"worksheet.csv": text}, student, absences=absences)
    assert grades(file) == ["8,00", "18,00", "0,00"]
    assert file.remark.endswith("check these afterwards: Sample Eva.")


def test_a_row_that_may_be_another_students_gets_no_grade(tmp_path):
    text = worksheet(ENGLISH, "ID number", ("Ana", "000001", ""), ("Beto", "", ""), ("Eva", "", ""))
    students = (
        graded("Sample Ana_501_assignsubmission_file", "000009", 8),
        graded("other", "000001", 7),
        graded("Team 2_502_assignsubmission_file", "000008", 6),
    )
    file = file_for(tmp_path, {"worksheet.csv": text}, *students)
    assert grades(file) == []
    assert "000001, 000008, 000009" in file.remark


def test_whoever_uploads_anothers_work_does_not_get_its_grade(tmp_path):
    files = {
        "roster.csv": "id,name\n000001,Sample Ana\n",
        "worksheet.csv": worksheet(ENGLISH, "Email address", ("Ana", "a@x", "")),
    }
    assert (
        grades(file_for(tmp_path, files, graded("Sample Ana_501_assignsubmission_file", "000002", 8))) == []
    )


def test_a_row_that_is_no_participants_is_not_taken_for_the_header(tmp_path):
    text = worksheet(ENGLISH, "ID number", ("Ana", "000001", ""), ("Beto", "000002", ""))
    with pytest.raises(UsageError, match="a participant first in each row"):
        file_for(tmp_path, {"worksheet.csv": text.replace("Participante501", "Ana")})


@pytest.mark.parametrize("separator", [",", ";"])
@pytest.mark.parametrize("changed", ["-", "lunes, 15 de marzo de 2027, 23:59"])
def test_what_a_student_typed_stays_text_and_what_moodle_reads_stays_exact(tmp_path, separator, changed):
    header = ["Identifier", "Full name", "Grade", "Maximum", "Sent", "Online text", "Graded", "Feedback"]
    typed = ["Participant 5", "=1+1", "", "50.00", "-", "+2\n@SUM(A1); -3", changed, "- Good\n- Short"]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([header, typed])
    files = {"worksheet.csv": text.getvalue(), "roster.csv": "id,name\n000001,=1+1\n"}
    file = file_for(tmp_path, files, graded("a", "000001", 8))
    _, row = csv.reader(io.StringIO(file.text), delimiter=separator)
    assert row == [typed[0], "'=1+1", "40.00", *typed[3:5], "'+2\n'@SUM(A1);' -3", *typed[6:]]


def test_equal_grades_are_not_taken_for_the_maximum(tmp_path):
    text = "Identifier,Full name,Group,Grade,Maximum,Modified\nParticipant 5,Ana,,3.00,50.00,-\n"
    file = file_for(tmp_path, {"worksheet.csv": text}, graded("Ana_5_assignsubmission_file", "000001", 8))
    assert file.text.splitlines()[1] == "Participant 5,Ana,,40.00,50.00,-"


def test_a_worksheet_without_points_is_refused(tmp_path):
    text = 'Identifier,Full name,Grade,Scale,Modified\nParticipant 5,Ana,,"Bad\nGood",-\n'
    with pytest.raises(UsageError, match="graded in points"):
        file_for(tmp_path, {"worksheet.csv": text})


def test_a_rough_look_has_no_file_to_import(tmp_path):
    files = {"roster.csv": EXPORT, "worksheet.csv": worksheet(ENGLISH, "ID number", ("Ana", "000001", ""))}
    assert file_for(tmp_path, files, graded("a", "000001", 8), games=1) is None


@pytest.mark.parametrize("kind", [kind for kind in Kind if kind.needs_a_look])
def test_no_total_with_an_open_question_is_exported(tmp_path, kind):
    student = graded("Sample Ana_501_assignsubmission_file", "000001", 8, flags=(Note(kind),))
    assert "Ana" not in file_for(tmp_path, {"roster.csv": EXPORT}, student).text
    (tmp_path / "roster.csv").unlink()
    text = worksheet(ENGLISH, "Email address", ("Ana", "a@x", ""))
    assert grades(file_for(tmp_path, {"worksheet.csv": text}, student)) == []
