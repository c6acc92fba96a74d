# ruff: noqa: RUF001
import io
import random
import re
import shutil
import subprocess
import unicodedata
import zipfile

import pytest
from PIL import Image
from pypdf import PdfReader

from grader.core.errors import UsageError
from grader.engine.intake.answers.finding import ANY_QUESTION, find_answers
from grader.engine.intake.downloads.folders import read_submission
from tests.grading_support import grade_files
from tests.reading_support import KEYS
from tests.student_support import (
    ENGINES,
    FORM,
    MARGIN,
    SAMPLE_ANSWERS,
    command,
    edit_notebook,
    needs_tex,
    pdf_text,
    student_folder,
)
from tests.support import three_agents, write_files

ANSWER = "report_template/answers/fixed_constant.tex"
CODE = {
    "student_agents/agents.py": "import señal  # ε \\end{Verbatim} {{ x }}\n"
    + three_agents(full="return int(env_info['p1'] < señal.CUT)"),
    "student_agents/señal.py": "CUT = float(open('año.txt').read())",
    "student_agents/año.txt": "0.4",
}
HARD = r"""ε ∈ A, ≥ → 𝑇 𝑝 p̂ x₁² $α ≤ ℝ, é$ ze{ZERO}ro ¿Qué? 5% de probabilidad 🎰 中
% la mitad de mi respuesta
\verb|{{ a }} {% b %} {# c #} \VAR{d}| $x^{{2}}$ \result{full/reference/score}
\begin{figure}[t]\includegraphics{gráfica 1.png}\caption{Mine}\end{figure}
\[ \begin{align*} a &= b \end{align*} \]
""".replace("{ZERO}", "\u200b")


def picture(side):
    content = io.BytesIO()
    Image.frombytes("L", (side, side), random.Random(0).randbytes(side**2)).save(content, "PNG")
    return content.getvalue()


def report(*arguments):
    return command("report", "--games", 2, *arguments).output


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(student_folder(tmp_path, FORM))
    return tmp_path


@pytest.fixture(scope="module", params=ENGINES)
def built(tmp_path_factory, request):
    files = {
        **CODE,
        **{name: text for name, text in SAMPLE_ANSWERS.items() if "dynamic_random" not in name},
        ANSWER: HARD,
        "report_template/answers/my_agents.md": "They **never** forget.",
        "report_template/answers/gráfica 1.png": picture(20),
        "report_template/student.toml": r"""id = "012345"
            name = 'Sample _ & % # \VAR{1} {{2}}'
            code_link = "https://example.org/a_b%20c?d=e&f#g" """,
    }
    folder = student_folder(tmp_path_factory.mktemp("built"), files)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return folder, report("--engine", request.param), pdf_text(folder / "dist/012345.pdf")


@pytest.mark.parametrize(
    "text",
    [
        r"Sample _ & % # \VAR{1} {{2}}",
        "https://example.org/a_b%20c?d=e&f#g",
        "ε ∈ A, ≥ → T p",
        "¿Qué? 5% de probabilidad [slot machine] [U+4E2D]",
        "Left in comments: la mitad de mi respuesta",
        r"{{ a }} {% b %} {# c #} \VAR{d}",
        "10.00 Figure 1: Mine",
        "Ten short games",  # of a whole document
        "from a Beta(1, 1) prior",  # with its own macro
        "acts as a discount:",  # of Markdown
        "Not answered.",
        r"# ε \end{Verbatim} {{ x }}",
        "env_info['p1']",
        "% on the better arm",
        "My agents They never forget.",
    ],
)
def test_the_pdf_shows(built, text):
    def letters(words):  # the engines space a formula differently, and only Typst keeps a pasted italic T
        return "".join(unicodedata.normalize("NFKC", words).split())

    assert letters(text) in letters(built[2])


@pytest.mark.slow
def test_every_metric_of_every_cell_is_on_one_page_with_its_margin(built):
    pages = [" ".join(page.extract_text().split()) for page in PdfReader(built[0] / "dist/012345.pdf").pages]
    (page,) = [page for page in pages if "% on the better" in page]
    figure = r" ?-?[0-9]+\.[0-9]+"
    rows = re.findall(rf"(?:constant|random) T((?:{figure}(?:{MARGIN})?{figure}){{4}})", page)
    assert len(rows) == 24
    assert [len(re.findall(MARGIN, row)) for row in rows].count(0) == 2  # where all agents are equal
    assert "Thompson" in page


def test_an_agents_figure_is_cited_with_its_margin(built):
    assert re.search(rf"loses ?[0-9.]+{MARGIN} per 100 turns, where discounted greedy loses ?5.98", built[2])


def test_comments_missing_characters_and_unanswered_questions_are_reported(built):
    assert "fixed_constant.tex:2: “la mitad" in built[1]
    assert "fixed_constant.tex:1: the PDF has no font for 🎰" in built[1]
    assert built[1].count("has no font") == 1
    assert "Not answered yet: dynamic_random." in built[1]


@pytest.mark.slow
def test_the_pdf_alone_grades_as_the_folder_does(built):
    pdf, whole = read_submission(built[0] / "dist/012345.pdf"), read_submission(built[0] / "student_agents")
    from_pdf, from_folder = (grade_files(s.files, games=2).result for s in (pdf, whole))
    assert pdf.student_id == "012345"
    assert from_pdf.levels["full"].play.forfeits == ()
    assert [a.play for a in from_pdf.levels.values()] == [a.play for a in from_folder.levels.values()]
    assert b"10.00" in pdf.files["answers/fixed_constant.tex"]
    assert "answers/gráfica 1.png" in pdf.files


@pytest.mark.parametrize("engine", ENGINES)
def test_the_first_report_is_a_pdf_whatever_was_pasted_and_says_what_made_it(folder, engine):
    pasted = [
        "ok\n\\textbf{open\n\nmore",
        "# Title\n\nso $\\foo + 1$ holds",
        r"\emph{the} reward r_t is \result{full/scor}",
        "a\n\\includegraphics{no.png}",
        b"a\x81o",
        "año".encode("utf-16-le"),
    ]
    write_files(folder, {ANSWER.replace("fixed_constant", k): t for k, t in zip(KEYS, pasted, strict=False)})
    output = report("--engine", engine)
    assert output.splitlines()[-1].lower().startswith(f"there is a pdf, made by {engine}: ")
    assert " ".join(output.split()).count("Save it again as UTF-8") == 2
    assert re.search(
        r"open more .* Title so .* holds .* the reward r_t is", pdf_text(folder / "dist/012345.pdf")
    )


def test_with_no_id_the_last_pdf_stays_and_is_not_called_new(folder):
    write_files(folder, {"report_template/student.toml": 'id = ""', "dist/012345.pdf": "the last good one"})
    with pytest.raises(UsageError, match=r"ID is missing.*\nThere is no new PDF\.$"):
        report()
    assert [path.read_text() for path in (folder / "dist").iterdir()] == ["the last good one"]


def test_an_answer_edited_in_a_cell_that_was_not_run_is_to_be_fixed_before_posting(folder):
    write_files(folder, {ANSWER: "old", ANSWER.replace("constant", "random"): "same\n"})
    cells = {"%%answer fixed_constant": "new", "%%answer fixed_random": "same"}
    edit_notebook(folder, *((magic, f"{magic}\n{text}") for magic, text in cells.items()))
    output = " ".join(report().split())
    assert re.findall("Fix: [^:]*: the cell (%%answer [a-z_]+)", output) == ["%%answer fixed_constant"]
    assert "Fix it and build the report again" in output


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_an_answer_saved_on_windows_matches_its_cell_and_is_handed_in_as_utf_8(folder, encoding):
    text = "¿Qué año?\nSí.\n"
    write_files(folder, {ANSWER: text.replace("\n", "\r\n").encode(encoding)})
    edit_notebook(folder, ("%%answer fixed_constant", f"%%answer fixed_constant\n{text}"))
    report("--overleaf")
    attachment = zipfile.ZipFile(folder / "dist/012345-overleaf.zip").read("handin.bin")
    assert zipfile.ZipFile(io.BytesIO(attachment)).read("answers/fixed_constant.tex") == text.encode()


def test_a_student_cell_that_was_not_run_stops_the_report(folder):
    edit_notebook(folder, ("%%student", '%%student\nid = "999999"'))
    with pytest.raises(UsageError, match=r"%%student .*student\.toml"):
        report("--overleaf")


@pytest.mark.slow
def test_a_report_is_to_be_posted_only_once_its_agents_need_no_fixing(folder):
    assert "Fix it and build the report again" in report("--engine", "typst")
    write_files(folder, CODE)
    assert "Post it on Discord" in report("--engine", "typst")


def test_overleaf_says_that_an_earlier_pdf_is_out_of_date(folder):
    write_files(folder, {"dist/012345.pdf": "old"})
    assert "012345.pdf is from an earlier build" in report("--overleaf")


@pytest.mark.slow
@needs_tex
def test_labels_are_checked_and_markdown_keeps_its_signs_and_figures(folder):
    markdown = "\\label{a} p1*T + p2*T\n\n|x|y|\n|-|-|\n| E[r|a] | gain |\n\n![x](mi%20gráfica.png)"
    write_files(
        folder,
        {
            ANSWER: "\\label{a}\n\\ref{b}",
            ANSWER.replace("constant.tex", "random.md"): markdown,
            "report_template/answers/mi gráfica.png": picture(8),
        },
    )
    output = " ".join(report("--engine", "tex").split())
    assert "fixed_random.md:1: \\label{a} is there more than once" in output
    assert "fixed_constant.tex:2: \\ref{b} names no label" in output
    text = pdf_text(folder / "dist/012345.pdf")
    assert "p1*T + p2*T" in text
    assert "E[r|a] gain" in text


def test_two_answers_to_one_question_are_both_handed_in(folder):
    write_files(folder, {ANSWER: "Uno.", ANSWER.replace(".tex", ".md"): "Dos."})
    assert "Keep one" in " ".join(report().split())
    files = read_submission(folder / "dist/012345.pdf").files
    (answer,) = find_answers(files, ["fixed_constant"])["fixed_constant"]
    assert sorted(answer.text.split()) == ["Dos.", "Uno."]


def test_a_report_past_the_limit_names_its_largest_file(folder):
    files = {"assignment.toml": "course.pdf_limit_mib = 0.6", ANSWER: r"\includegraphics{big}"}
    write_files(folder, files | {"report_template/answers/big.png": picture(600)})
    with pytest.raises(UsageError, match=r"largest files: answers/big\.png"):
        report()
    assert not (folder / "dist").exists()


@pytest.mark.slow
@needs_tex
def test_the_zip_for_overleaf_compiles_as_it_is_into_a_whole_hand_in(folder):
    write_files(folder, {ANSWER: "¿Año? ε", "assignment.toml": 'language = "es"'})
    report("--overleaf")
    zipfile.ZipFile(folder / "dist/012345-overleaf.zip").extractall(project := folder / "elsewhere")
    assert compiled_answers(project) == {"fixed_constant": ["¿Año? ε"]}
    assert "Clave única: 012345" in pdf_text(project / "main.pdf")


@pytest.mark.slow
@needs_tex
def test_what_is_edited_on_overleaf_reaches_the_marker(folder):
    write_files(folder, {ANSWER: "Old."})
    report("--overleaf")
    zipfile.ZipFile(folder / "dist/012345-overleaf.zip").extractall(project := folder / "elsewhere")
    main = (project / "main.tex").read_text().replace("\\end{document}", "An afterthought.\\end{document}")
    write_files(project, {"answers/fixed_constant.tex": "New.", "main.tex": main})
    answers = compiled_answers(project)
    assert answers["fixed_constant"] == ["New.", "Old."]
    assert "An afterthought." in answers[ANY_QUESTION][0]


def compiled_answers(project):
    latex = [shutil.which("pdflatex"), "-halt-on-error", "main"]
    subprocess.run(latex, cwd=project, check=True, capture_output=True)
    found = find_answers(read_submission(project / "main.pdf").files, ["fixed_constant"])
    return {key: [answer.text for answer in versions] for key, versions in found.items()}
