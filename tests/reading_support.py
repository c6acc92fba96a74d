"""Answers read as a student's commands and the class page read them, and typeset with either engine."""

import re
import subprocess
from html import unescape

import typst

from grader.course.folder import ANSWERS_FOLDER, Course
from grader.engine.intake.answers.document import Reader
from grader.engine.reporting.markup import answer_html
from grader.student.pdf.answers import TYPST_PREAMBLE, read_figures, review_answers
from grader.student.pdf.characters import Latex
from grader.student.pdf.typesetting import latex_project
from tests.support import write_files

NUMBERS = {"full/score": "8.25", "full/loss": "1.5"}
TEX = r"""\BLOCK{include "preamble.tex.j2"}
\BLOCK{include "answers.tex.j2"}
\begin{document}
\BLOCK{for file in files}
\answer{\VAR{file}}
\BLOCK{endfor}
\end{document}
"""


def reviewed(folder, files, settings=""):
    """The course, its answers and the findings, once `files` are all that is in its answers folder."""
    for old in (folder / ANSWERS_FOLDER).glob("*"):
        old.unlink()
    write_files(
        folder, {"assignment.toml": settings} | {f"{ANSWERS_FOLDER}/{n}": t for n, t in files.items()}
    )
    course = Course.around(folder)
    return course, *review_answers(course, NUMBERS)


def html_of(pandoc, text, latex, figure=lambda name: None, language="en"):
    reader = Reader(pandoc, language)
    return answer_html(reader.read(text, latex), reader, figure)


def text_of(html):
    return unescape(re.sub("<[^>]*>|\u2061", "", re.sub("</(p|li|t[dh]|h4|pre)>|<br>", " ", html)))


def with_typst(course, answers, folder):
    """The path of a PDF of the answers alone."""
    figures = {f"answers/{name}": content for name, content in read_figures(course, answers).items()}
    source = TYPST_PREAMBLE + "\n\n".join(answer.typst for answer in answers.values())
    write_files(folder, {"main.typ": source, **figures})
    typst.compile(str(folder / "main.typ"), str(folder / "main.pdf"), str(folder), ignore_system_fonts=True)
    return folder / "main.pdf"


def with_tex(course, answers, folder):
    """The same with TeX, under the report's preamble. Fails with TeX's error if it stops."""
    inputs = {f"answers/{key}.tex": answer.latex + "\n" for key, answer in answers.items()}
    project = latex_project(
        write_files(folder, {"template": TEX}) / "template",
        course.settings.language,
        inputs,
        files=list(map(Latex, inputs)),
        requested=[Latex(line) for answer in answers.values() for line in answer.preamble],
        cited={Latex(key): number for key, number in NUMBERS.items()},
    )
    figures = {f"answers/{name}": content for name, content in read_figures(course, answers).items()}
    write_files(folder, project | figures | {"edits.tex": ""})
    for _ in range(2 if any("ref{" in text for text in inputs.values()) else 1):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "main"]
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="latin-1")
        assert done.returncode == 0, done.stdout[done.stdout.find("\n!") :][:400]
    return folder / "main.pdf"
