import io
import os
import stat
import subprocess
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from grader.core.text import as_id
from grader.engine.intake.downloads import containers
from grader.engine.intake.downloads.folders import read_submission
from grader.engine.intake.downloads.identity import identify
from tests.messy_class import report_pdf, zipped
from tests.support import ROOT, write_files

FILES = {"student.toml": 'id = "012345"\nname = "Sample Ñ"', "student_agents/a.py": "x = 1"}


def read(tmp_path, name, content):
    return read_submission(write_files(tmp_path, {name: content}) / name.split("/")[0])


def link_member(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = stat.S_IFLNK << 16
    return member


def nested(depth):
    return zipped({"inner.zip": nested(depth - 1)} if depth else FILES)


def test_a_report_pdf_gives_its_attached_files_and_its_student(tmp_path):
    submission = read(tmp_path, "report.pdf", report_pdf(FILES))
    assert (submission.student_id, submission.student_name, submission.notes) == ("012345", "Sample Ñ", ())
    assert set(submission.files) == {*FILES, "report.pdf"}


def test_a_report_is_found_inside_a_zip_inside_a_folder(tmp_path):
    submission = read(tmp_path, "ana/tarea.zip", zipped({"r.pdf": report_pdf(FILES), "notes.txt": ""}))
    assert submission.student_id == "012345"
    assert submission.files["r.pdf/student_agents/a.py"] == b"x = 1"


def test_clutter_environments_and_the_kits_own_package_are_left_out(tmp_path):
    junk = ["__MACOSX/._a.py", "kit/.git/config", "kit/env/pyvenv.cfg", "kit/grader/messages/faults.toml"]
    junk += ["kit/grader/b.py", *(f"kit/env/lib/{n}.py" for n in range(2 * containers.MOST_FILES))]
    files = dict.fromkeys(junk, "") | {"kit\\a.py": "x = 1", link_member("kit/.venv/python"): "/bin/python"}
    assert read(tmp_path, "kit.zip", zipped(files)).files == {"kit/a.py": b"x = 1"}


@pytest.mark.parametrize(
    ("files", "kind"),
    [
        ({"../a.py": ""}, "outside"),
        ({"a/../../a.py": ""}, "outside"),
        ({"/etc/a.py": ""}, "outside"),
        ({"C:\\a.py": ""}, "outside"),
        ({link_member("a.py"): "/etc/passwd"}, "link"),
        ({"a/" * 11 + "a.py": ""}, "too_deep"),
        ({f"{n}.py": "" for n in range(1001)}, "too_many_files"),
        ({"a": "", "a/b.py": ""}, "same_name"),
        ({"a.py": "1", "./a.py": "2"}, "same_name"),
        ({"a" * 300 + ".py": ""}, "unreadable"),
        ({"inner.zip": nested(3)}, "too_nested"),
        ({"inner.zip": "not a zip"}, "damaged"),
    ],
)
def test_a_bad_zip_is_refused_with_its_cause(tmp_path, files, kind):
    submission = read(tmp_path, "012345.zip", zipped(files))
    assert (submission.files, [note.kind for note in submission.notes]) == ({}, [kind])
    assert submission.student_id == "012345"


def test_a_link_on_disk_is_not_followed(tmp_path):
    write_files(tmp_path, {"secret": "s", "ana/a.py": ""})
    (tmp_path / "ana/b.py").symlink_to(tmp_path / "secret")
    submission = read_submission(tmp_path / "ana")
    assert (submission.files, submission.notes[0].kind) == ({}, "link")


@given(st.data())
def test_a_damaged_container_never_raises(tmp_path_factory, data):
    name, whole = data.draw(st.sampled_from([("a.zip", zipped(FILES)), ("a.pdf", report_pdf(FILES))]))
    content = bytearray(whole)
    for at in data.draw(st.lists(st.integers(0, len(content) - 1), min_size=1, max_size=8)):
        content[at] = data.draw(st.integers(0, 255))
    assert read(tmp_path_factory.mktemp("damaged"), name, bytes(content)).name == name


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
@pytest.mark.slow
def test_what_is_past_the_limits_is_refused_under_a_memory_cap(tmp_path):
    bomb = zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with bomb, bomb.open("a.py", "w") as member:
        member.writelines(bytes(2**20) for _ in range(300))
    with zipfile.ZipFile(tmp_path / "lzma.zip", "w", zipfile.ZIP_LZMA) as archive:
        archive.writestr("a.py", "x = 1")
    (tmp_path / "index.zip").write_bytes(zipped({f"{n}" + "x" * 50_000: "" for n in range(200)}))
    (tmp_path / "parts.zip").write_bytes(zipped({f"{n}.npy": bytes(20 * 2**20) for n in range(3)}))
    (tmp_path / "huge.py").touch()
    os.truncate(tmp_path / "huge.py", 2**32)
    writer = PdfWriter()
    writer.add_blank_page(10, 10)
    writer.add_attachment("handin.zip", (tmp_path / "bomb.zip").read_bytes())
    writer.write(tmp_path / "report.pdf")
    program = (
        "import resource, sys, pathlib; resource.setrlimit(resource.RLIMIT_AS, (250 << 20,) * 2)\n"
        "from grader.engine.intake.downloads.folders import read_submission\n"
        "for path in sorted(pathlib.Path(sys.argv[1]).iterdir()): print(read_submission(path).notes[0].kind)"
    )
    run = subprocess.run([sys.executable, "-c", program, tmp_path], cwd=ROOT, capture_output=True, text=True)
    expected = ["too_large", "too_large", "too_many_files", "unreadable", "too_large", "too_large"]
    assert run.stdout.split() == expected, run.stderr


@pytest.mark.parametrize(
    "text",
    [
        "clave unica 012345",
        "Clave Única: 012345",
        "CLAVE UNICA __012345____",
        "**Clave única:** `012345`",
        "clave u\u0301nica es 012345.",
        r"Clave \'unica: \textbf{012345}",
        r'"Clave \u00fanica:\n", "012345"',
        "clave_unica = 000012345",
    ],
)
def test_the_id_is_found_in_text(text):
    assert identify("README (3).md", {"README (3).md": text.encode()}, 6).ids == ("012345",)


@pytest.mark.parametrize(
    ("title", "files", "ids"),
    [
        ("012345.py", {}, ("012345",)),
        ("tarea_012345.py", {}, ()),
        ("tarea_20270315.py", {}, ()),
        ("ana", {"Captura 101530.png": ""}, ()),
        ("ana", {"a.md": "clave unica ______\n\nHay 100000 juegos"}, ()),
        ("ana", {"a.md": "clave unica 12345"}, ()),
        ("ana", {"student.toml": "id = 012345"}, ("012345",)),
        (
            "ana",
            {"student.toml": '\ufeffid = " 012345 "\r\n', "README.md": "clave única 123456"},
            ("012345", "123456"),
        ),
        ("654321.pdf", {"student.toml": 'id = "012345"'}, ("012345", "654321")),
    ],
)
def test_only_what_is_surely_an_id_is_taken_for_one(title, files, ids):
    assert identify(title, {path: text.encode() for path, text in files.items()}, 6).ids == ids


def test_the_id_is_read_from_the_first_page_of_a_students_own_pdf(tmp_path):
    writer, drawing, content = PdfWriter(), DecodedStreamObject(), io.BytesIO()
    page = writer.add_blank_page(200, 200)
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = DictionaryObject(
        {NameObject("/F"): DictionaryObject({NameObject(k): NameObject(v) for k, v in font.items()})}
    )
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
    drawing.set_data(b"BT /F 12 Tf 10 100 Td (Clave unica: 012345) Tj ET")
    page.replace_contents(drawing)
    writer.write(content)
    assert read(tmp_path, "respuestas.pdf", content.getvalue()).student_id == "012345"


@pytest.mark.parametrize(
    "cell", ["012345", "12345", "12345.0", "12345,00", "'012345", " 12345 ", "000012345"]
)
def test_an_id_that_a_spreadsheet_changed_still_matches(cell):
    assert as_id(cell, 6) == "012345"


@pytest.mark.parametrize("cell", ["", "1234567", "12.000", "1.2E+05", "12345.5", "abc"])
def test_other_cells_are_no_id(cell):
    assert as_id(cell, 6) is None
