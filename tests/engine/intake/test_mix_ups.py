"""Files that look like something they are not."""

import io
from zipfile import ZipFile

import pytest

from grader.core.records.submission import Submission
from grader.core.settings import Settings
from grader.engine.intake.answers.finding import ANY_QUESTION, find_answers
from grader.engine.intake.downloads import register
from grader.engine.intake.downloads.download import Download
from grader.engine.intake.downloads.folders import read_submission
from grader.engine.intake.downloads.identity import identify
from grader.engine.intake.downloads.listing import DownloadFinder
from grader.engine.intake.sheets.marks import load_marks
from grader.engine.intake.sheets.roster import load_roster
from grader.engine.playing.verdict import PlayedSubmission
from grader.engine.reporting.details import ResultFiles
from tests.grading_support import notebook
from tests.support import write_files


def zipped(files):
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def names(tmp_path, files):
    write_files(tmp_path / "class", files)
    return [
        entry.name for entry in DownloadFinder(tmp_path, tmp_path / "kept", 6).entries(tmp_path / "class")
    ]


@pytest.mark.parametrize("number", [1, 2027])
def test_numbered_loose_files_are_not_one_canvas_student(tmp_path, number):
    files = {f"tarea_{number}_012345_agentes.py": "a", f"tarea_{number}_054321_minimal.py": "b"}
    assert names(tmp_path, files) == list(files)


def test_a_canvas_with_short_numbers_is_still_canvas(tmp_path):
    assert names(tmp_path, {"ana_4567_900001_a.py": "a", "beto_4568_900002_a.py": "b"}) == [
        "ana_4567",
        "beto_4568",
    ]


@pytest.mark.parametrize(
    "files",
    [
        ["bandits_2027_1_luis.py", "bandits_2027_1_marta.py"],
        ["tarea_101_1_luis.py", "tarea_101_2_marta.py"],
        ["tarea_101_201_luis.py", "tarea_101_202_marta.py"],
        ["ia_701_9005_luis.py", "ia_701_9005_marta.py"],
        ["ia_101_1_luis.py", "ia_101_2_marta.py"],
        ["ia_101_01_luis.py", "ia_101_02_marta.py"],
        ["ia_23101_1_luis.py", "ia_23101_2_marta.py"],
        ["ia_2027_1_x.py", "ia_2027_2_y.py", "rl_2026_3_z.py"],
        ["ia_101_1_x.py", "ia_101_2_y.py", "rl_102_1_x.py", "rl_102_2_y.py"],
        ["ia_2027_201236_x.py", "ia_2027_201237_y.py"],
        ["ia_20270315_183012_x.py", "ia_20270315_190001_y.py"],
        ["ia_150327_183012_x.py", "ia_150327_190001_y.py"],
        ["ia_202701_1_x.py", "ia_202701_2_y.py"],
    ],
    ids=lambda files: files[0],
)
@pytest.mark.parametrize("canvas", [[], ["ana_4567", "beto_701235"]], ids=["alone", "beside Canvas's"])
def test_files_that_only_look_like_canvas_stay_apart(tmp_path, files, canvas):
    real = {f"{name}_90000{n}_a.py": "a" for n, name in enumerate(canvas)}
    real |= {"eva_4568_900009_a.py": "a"} if canvas else {}
    found = names(tmp_path, dict.fromkeys(files, "a") | real)
    assert set(found) - {"eva_4568"} == {*files, *canvas}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["ana_701234_9000001_a.py", "ana_701234_9000002_b.md"], ["ana_701234"]),
        (["ana_LATE_701_9001_a.py", "ana_LATE_701_9002_b.md"], ["ana_701"]),
        (["ana_701_9001_a.py", "ana_701_9002_b.md", "beto_702_9003_a.py"], ["ana_701", "beto_702"]),
        (["ana_2027_9001_a.py", "ana_2027_9002_b.md", "beto_1843_9003_a.py"], ["ana_2027", "beto_1843"]),
        (["ana_150327_900001_a.py", "beto_150399_900002_a.py"], ["ana_150327", "beto_150399"]),
        (["ana_701234_9001_a.py", "ana_701234_9001_a (1).py", "ana_701234_link.html"], ["ana_701234"]),
    ],
)
def test_a_small_canvas_download_is_grouped(tmp_path, files, expected):
    assert names(tmp_path, dict.fromkeys(files, "a")) == expected


def test_a_second_download_adds_only_what_changed_and_takes_no_name(tmp_path):
    first = {"ana_701_9001_a.py": "a", "beto_702_9002_a.py": "b"}
    files = {"all.zip": zipped(first), "all (1).zip": zipped(first | {"beto_702_9002_a.py": "c"})}
    assert names(tmp_path, files) == ["all (1).zip/beto_702", "all.zip/beto_702", "ana_701"]


def test_a_students_list_of_links_is_only_a_file(tmp_path):
    inside = {f"s{n}_70{n}_900{n}_a.py": "a" for n in range(4)} | {"links.txt": "012345 ./nowhere"}
    found = names(tmp_path, {"ligas.txt": "código".encode("cp1252"), "all.zip": zipped(inside)})
    assert found[:2] == ["ligas.txt", "links.txt"]


@pytest.mark.parametrize("entry", ["kit", "kit.zip"])
def test_a_kit_is_read_without_what_was_built_from_it(tmp_path, entry):
    kit = {"kit/student_agents/a.py": "new", "kit/dist/old.zip": zipped({"student_agents/a.py": "old"})}
    read = read_submission(write_files(tmp_path, kit | {"kit.zip": zipped(kit)}) / entry)
    assert list(read.files.values()) == [b"new"]
    assert [note.kind for note in read.notes] == ["built_copy"]


def test_a_decimal_comma_cannot_shift_a_mark_into_days_late(tmp_path):
    write_files(tmp_path, {"marks.csv": "student_id,a,b,days_late,exam\n100002,8,5,9\n100003,8,9\n"})
    assert [len(row.problems) for row in load_marks(tmp_path, ["a", "b"], 6).rows] == [1, 0]


@pytest.mark.parametrize(
    "text",
    [
        "Student,ID,SIS User ID,SIS Login ID\nAna,701,4567,012345\n",
        "Materia,Teoría,Clave,23101\nClave,Nombre\n012345,Ana\n",
    ],
)
def test_the_roster_takes_the_column_and_header_that_fit_best(tmp_path, text):
    assert load_roster(write_files(tmp_path, {"roster.csv": text}), 6).names == {"012345": "Ana"}


def test_a_huge_number_is_no_id():
    assert identify("012345.zip", {"student.toml": b"id = 0x" + b"f" * 4000}, 6).ids == ("012345",)


def test_a_fault_in_the_first_reading_does_not_stop_the_class(monkeypatch):
    monkeypatch.setattr(register, "read_parts", lambda *_: 1 / 0)
    assert register.look_into(Download("a", title="012345.py"), Settings(), []).identity.ids == ("012345",)


def test_answers_typed_online_or_under_a_lower_case_heading_are_found():
    online = find_answers({"onlinetext.html": b"<p>S&iacute;, <b>es</b></p>"}, ["a"])
    assert online[ANY_QUESTION][0].text == "Sí, es"
    book = notebook("## Ejercicio 1\n\nMine").replace('"code"', '"markdown"')
    assert "Mine" in find_answers({"a.ipynb": book.encode()}, ["a"])["a"][0].text


def test_pictures_and_old_documents_are_kept_when_a_question_has_no_answer(tmp_path):
    handed_in, files = dict.fromkeys(["a.doc", "a.rtf", "respuestas.jpg"], b"x"), ResultFiles(tmp_path)
    stored = files.keep(PlayedSubmission(Submission("a", handed_in), {}), ["first"], ())
    assert list(files.details(stored).attachments) == list(handed_in)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            ["anon_aB3dE_9000001_a.py", "anon_aB3dE_9000002_b.py", "LATE_anon_k9PzT_9000003_a.py"],
            ["anon_aB3dE", "anon_k9PzT"],
        ),
        (
            [
                "los_bandidos_70123_9000001_a.py",
                "los_bandidos_70123_9000002_b.py",
                "equipo_2_LATE_70124_9000003_a.py",
            ],
            ["equipo_2_70124", "los_bandidos_70123"],
        ),
        (
            ["ia_101_1_70123_9000001_a.py", "ia_101_2_70124_9000002_a.py"],
            ["ia_101_1_70123", "ia_101_2_70124"],
        ),
        (
            ["team_101_70123_9000001_a.py", "team_102_70124_9000002_a.py"],
            ["team_101_70123", "team_102_70124"],
        ),
        (["team_101_70123_9000001_1_2027_a.py", "eva_70124_9000002_a.py"], ["eva_70124", "team_101_70123"]),
        (["ian_LATE_87_9000007_a.py", "eva_70123_9000001_a.py"], ["eva_70123", "ian_87"]),
        (["team_1_701235_9000002_a.py", "eva_70123_9000001_a.py"], ["eva_70123", "team_1_701235"]),
        (["ana_70123_9000001_20270315_a.py", "eva_70124_9000002_20270316_a.py"], ["ana_70123", "eva_70124"]),
        (["ana_70123_9001_201234_a.py", "eva_70124_9002_201235_a.py"], ["ana_70123", "eva_70124"]),
        (
            ["Default group_assignsubmission_file/a.py", "Team 2_7_assignsubmission_file/a.py"],
            ["Default group_assignsubmission_file", "Team 2_7_assignsubmission_file"],
        ),
    ],
)
def test_a_download_of_groups_or_anonymous_students_has_a_row_for_each(tmp_path, files, expected):
    assert names(tmp_path, {"all.zip": zipped({name: name for name in files})}) == expected


@pytest.mark.parametrize(
    "files",
    [
        ["ana_012345_2027_agentes.py", "eva_054321_2027_agentes.py"],
        ["ana_1_201234_a.py", "eva_2_201235_a.py"],
    ],
)
def test_students_own_names_are_not_canvas_groups(tmp_path, files):
    assert names(tmp_path, {name: name for name in files}) == files


def test_canvas_files_get_back_the_names_that_the_work_asks_for(tmp_path):
    own = ["a-1.py", "table-1.json", "runs-2.csv", "b-3f2a9c1e-1111-4222-8333-abc123456def.py"]
    files = {f"eva_70123_900000{n}_{name}": "" for n, name in enumerate(own)}
    files["eva_70123_9000000_a-1.py"] = "open('table.json'), open('runs-2.csv')"
    (download,) = DownloadFinder(tmp_path, tmp_path, 6).entries(write_files(tmp_path / "class", files))
    assert [name for name, _ in download.parts] == ["a.py", "table.json", "runs-2.csv", "b.py"]
    assert "123456" not in download.title
