"""A student's folder, and the commands run on it in this process."""

import json
import os

import pytest
from pypdf import PdfReader
from typer.testing import CliRunner

from grader.cli import app
from grader.core.settings import load_settings
from grader.course.folder import NOTEBOOK, Course, starter
from grader.course.starting_files import starting_files
from grader.student.pdf.tools import has_tex
from tests.support import ROOT, write_files

SAMPLE_ANSWERS = {
    f"report_template/answers/{p.name}": p.read_bytes()
    for p in (ROOT / "tests/student/pdf/answers").iterdir()
}
MARGIN = r" ?(?:± ?[0-9]+\.[0-9]+|\[[0-9.]+, ?[0-9.]+\])"  # after a figure: either way to print it
FORM = {"report_template/student.toml": 'id = "012345"\nname = "Sample Student"\n'}
needs_tex = pytest.mark.skipif(
    not has_tex() and not os.environ.get("CI"), reason="needs TeX; .ci/report.packages lists its packages"
)
WITH_TEX = [pytest.mark.slow, needs_tex]
ENGINES = ["typst", pytest.param("tex", marks=WITH_TEX)]


def student_folder(folder, files=(), settings=""):
    write_files(folder, {"assignment.toml": settings})
    template = {"report_template/report.tex.j2": starter("report_template/report.tex.j2").read_bytes()}
    course = Course(folder, load_settings(folder))
    return write_files(folder, starting_files(course.settings, course.questions) | template | dict(files))


def answer_all(folder):
    """Writes an answer in each of the answer files."""
    for path in (folder / "report_template/answers").glob("*.tex"):
        path.write_text("To learn.\n")
    return folder


def command(*arguments):
    """In the current folder. A UsageError reaches the test."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def edit_notebook(folder, *changes):
    """Each change is text that one cell holds, and that cell's new source."""
    notebook = json.loads((folder / NOTEBOOK).read_bytes())
    for old, new in changes:
        (cell,) = [c for c in notebook["cells"] if c["cell_type"] == "code" and old in "".join(c["source"])]
        cell["source"] = new
    (folder / NOTEBOOK).write_text(json.dumps(notebook))


def pdf_text(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())
