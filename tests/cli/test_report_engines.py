"""Which engine builds the report, on machines with no TeX, a broken one and a whole one."""

import base64
import os
import re
import subprocess
import sys

import pytest
from pypdf import PdfReader

from grader.course.folder import REPORT_TEMPLATE
from grader.engine.intake.answers.finding import ANY_QUESTION, find_answers
from grader.engine.intake.downloads.folders import read_submission
from grader.student.pdf.blocks import Document, Fragment, Text
from grader.student.pdf.engine import TypesetError
from grader.student.pdf.own_template import SHIPPED, template_hash
from grader.student.pdf.with_typst import compile_typst
from tests.student_support import FORM, command, needs_tex, pdf_text, student_folder
from tests.support import ROOT, three_agents, write_files

ANSWER = "report_template/answers/fixed_constant.tex"
TIKZ = "See:\n\\begin{tikzpicture}\\draw (0,0) -- (1,1) node {far};\\end{tikzpicture}"
RELEASED = (ROOT / "tests/released/report_0.1.0.tex.j2").read_text("utf-8")
OWN = (
    (ROOT / REPORT_TEMPLATE)
    .read_text("utf-8")
    .replace(r"\end{document}", r"Honour code signed.\end{document}")
)
NO_PERL = "echo \"MiKTeX could not find the script engine 'perl'\" >&2"
NO_PACKAGE = 'echo "! LaTeX Error: File \\`fvextra.sty\' not found." > main.log'
NO_TIKZ = "echo './answers/fixed_constant.tex:2: LaTeX Error: Environment tikzpicture undefined.' > main.log"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.delenv("GRADER_ENGINE")
    monkeypatch.chdir(student_folder(tmp_path, FORM | {ANSWER: "My answer."}))
    return tmp_path


@pytest.fixture
def tex(folder, monkeypatch):
    """Leaves no TeX on the PATH. Called with a line of shell, it adds one that runs the line and fails."""
    (programs := folder / "programs").mkdir()
    monkeypatch.setenv("PATH", str(programs))

    def install(line):
        if sys.platform == "win32":
            pytest.skip("the stand-in for TeX is a shell script")
        for name in ("latexmk", "pdflatex"):
            (programs / name).write_text(f"#!/bin/sh\n{line}\nexit 1\n")
            os.chmod(programs / name, 0o755)

    return install


def report(*arguments):
    return " ".join(command("report", "--games", 2, *arguments).output.split())


def maker(folder):
    return PdfReader(folder / "dist/012345.pdf").metadata.creator


@pytest.mark.parametrize(
    ("line", "remark"), [(None, None), (NO_PERL, "needs Perl"), (NO_PACKAGE, "fvextra.sty")]
)
def test_where_tex_does_not_work_typst_builds_the_pdf(folder, tex, line, remark):
    if line:
        tex(line)
    output = report()
    assert "Typst" in maker(folder)
    assert "My answer." in pdf_text(folder / "dist/012345.pdf")
    assert remark in output if remark else "TeX" not in output


@pytest.mark.parametrize(
    ("files", "line", "arguments", "cause"),
    [
        ({ANSWER: TIKZ}, None, [], "fixed_constant.tex has a picture that only TeX can draw"),
        ({ANSWER: TIKZ}, NO_TIKZ, [], "Environment tikzpicture undefined"),
        ({REPORT_TEMPLATE: OWN}, NO_PERL, [], f"a template of its own, {REPORT_TEMPLATE}"),
        ({}, None, ["--engine", "tex"], "TeX is not installed"),
    ],
)
def test_what_needs_tex_gets_a_pdf_from_typst_and_a_button_for_overleaf(
    folder, tex, files, line, arguments, cause
):
    write_files(folder, files)
    if line:
        tex(line)
    assert cause in report(*arguments)
    assert "Typst" in maker(folder)
    page = (folder / "dist/012345-overleaf.html").read_text("utf-8")
    fields = dict(re.findall(r'name="(\w+)" value="([^"]*)"', page))
    kind, _, archive = fields.pop("snip_uri").partition(",")
    assert base64.b64decode(archive) == (folder / "dist/012345-overleaf.zip").read_bytes()
    assert (kind, fields) == (
        "data:application/zip;base64",
        {"engine": "pdflatex", "main_document": "main.tex"},
    )


def test_typst_when_chosen_says_what_it_left_out(folder):
    write_files(folder, {REPORT_TEMPLATE: OWN})
    assert "needs TeX. This PDF has the usual layout" in report("--engine", "typst")
    assert "Typst" in maker(folder)


def test_the_released_template_is_not_a_courses_own_however_it_was_saved(folder, tex):
    write_files(folder, {REPORT_TEMPLATE: RELEASED.replace("\n", "\r\n").encode("utf-8-sig")})
    assert "TeX" not in report()
    assert "Typst" in maker(folder)


def test_todays_template_is_listed_as_shipped():
    assert template_hash(ROOT / REPORT_TEMPLATE) in SHIPPED


@pytest.mark.slow
@needs_tex
def test_an_answer_that_stops_tex_is_named_and_typst_builds_the_pdf(folder):
    write_files(folder, {ANSWER: "\\emph{So}\nthe reward r_t is"})
    assert re.search(r"fixed_constant.tex:2: Missing \$ inserted.* made by Typst", report())
    assert "the reward r_t is" in pdf_text(folder / "dist/012345.pdf")


@pytest.mark.slow
@needs_tex
def test_where_tex_works_it_is_used_and_draws_tikz(folder):
    write_files(folder, {ANSWER: TIKZ})
    assert "Overleaf" not in report()
    assert "LaTeX" in maker(folder)
    assert "See: far" in pdf_text(folder / "dist/012345.pdf")


@pytest.mark.slow
@needs_tex
def test_a_courses_own_template_is_used(folder):
    files = {
        "student_agents/agents.py": three_agents(),
        "report_template/answers/my_agents.md": "They guess.",
    }
    write_files(folder, files | {REPORT_TEMPLATE: OWN})
    report()
    text = pdf_text(folder / "dist/012345.pdf")
    for words in (
        "Honour code signed.",
        "My answer.",
        "They guess.",
        "drawn once",
        "def full_information_agent",
    ):
        assert words in text


def test_a_template_with_variables_that_are_gone_is_named_and_typst_builds_the_pdf(folder, tex):
    write_files(folder, {REPORT_TEMPLATE: RELEASED.replace(r"\end{document}", r"Signed.\end{document}")})
    tex("true")
    assert re.search(r"report.tex.j2: '\w+' is undefined", report())
    assert "Typst" in maker(folder)


@pytest.mark.slow
@needs_tex
def test_a_tex_that_is_here_tries_the_project_before_it_goes_to_overleaf(folder):
    write_files(folder, {REPORT_TEMPLATE: OWN.replace("Honour", r"\honour")})
    assert "TeX could not build the report (Undefined control sequence)" in report("--overleaf")


def test_the_section_on_ones_own_agents_reaches_the_marker_and_is_no_question(folder):
    def found():
        return find_answers(read_submission(folder / "report_template").files, ["fixed_constant"])

    for other in folder.glob("report_template/answers/*_*.tex"):
        if other.stem not in ("fixed_constant", "my_agents"):
            other.unlink()
    assert [key for key, versions in found().items() if versions] == ["fixed_constant"]
    with (folder / "report_template/answers/my_agents.tex").open("a") as file:
        file.write("They guess.")
    assert [answer.text for answer in found()["my_agents"]] == ["They guess."]
    assert ANY_QUESTION not in found()
    assert "my_agents" not in report("--engine", "typst")
    assert read_submission(folder / "dist/012345.pdf").files["answers/my_agents.tex"].endswith(b"They guess.")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["question", "answer", "body"])
def test_a_very_long_word_in_a_block_of_code_stays_on_the_page(tmp_path, kind):
    code = {"code.typ": f'#raw("{"x" * 150}END", block: true)'.encode()}
    pdf = compile_typst(Document("", "Title", blocks=[Fragment(kind, "code")]), "en", code)
    on_the_page = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True).stdout
    assert b"x" * 150 + b"END" in b"".join(on_the_page.split())


def test_text_is_never_markup_to_typst(tmp_path):
    words = '#read("layout.typ") *a* _b_ $c$ @d <e> // f \\u{41} ] `g`'
    document = Document("", "Title", author=words, blocks=[Text("paragraph", words), Text("section", words)])
    (tmp_path / "a.pdf").write_bytes(compile_typst(document, "en", {}))
    assert pdf_text(tmp_path / "a.pdf").count(words) == 3


@pytest.mark.parametrize("prefix", ["", "../../../../../../.."])
def test_typst_reads_nothing_outside_its_project(tmp_path, prefix):
    (tmp_path / "outside.txt").write_text("private")
    files = {"body.typ": f'#read("{prefix}{tmp_path.as_posix()}/outside.txt")'.encode()}
    with pytest.raises(TypesetError) as error:
        compile_typst(Document("", "Title", blocks=[Fragment("body", "body")]), "en", files)
    assert error.value.file == "body.typ"
