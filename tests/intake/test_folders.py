import io
import zipfile

from pypdf import PdfWriter

from grader.intake.folders import read_submission


def test_a_report_pdf_gives_its_attached_files_and_its_student(tmp_path):
    hand_in = io.BytesIO()
    with zipfile.ZipFile(hand_in, "w") as archive:
        archive.writestr("student.toml", 'id = "012345"\nname = "Sample Ñ"')
        archive.writestr("student_agents/a.py", "x = 1")
    writer = PdfWriter()
    writer.add_blank_page(100, 100)
    writer.add_attachment("handin.zip", hand_in.getvalue())
    writer.write(tmp_path / "report.pdf")
    read = read_submission(tmp_path / "report.pdf")
    assert (read.student_id, read.student_name, read.notes) == ("012345", "Sample Ñ", ())
    assert set(read.files) == {"student.toml", "student_agents/a.py", "report.pdf"}
