"""Answers as a student's commands and the class page read them, and as either engine prints them."""

import re
import subprocess
import unicodedata
from dataclasses import dataclass
from html import unescape

from grader.course.folder import ANSWERS_FOLDER, Course
from grader.engine.intake.answers.document import Reader
from grader.engine.reporting.markup import answer_html
from grader.presentation import presentation_of
from grader.student.pdf.answers import read_figures, review_answers
from grader.student.pdf.blocks import Document, Text
from grader.student.pdf.choosing import typeset_report
from grader.student.pdf.content import Report
from grader.student.pdf.engine import Engine
from grader.student.pdf.student import Student
from tests.support import write_files

NUMBERS = {"full/score": "8.25", "full/loss": "1.5"}
KEYS = [
    f"{kind}_{turns}"
    for kind in ("fixed", "periodic", "dynamic", "fully_random")
    for turns in ("constant", "random")
]
DIVIDER = "zzzdivider"


class AnswersOnly(Report):
    """A report with no games to wait for."""

    plots = property(lambda self: {})

    @property
    def document(self):
        answers = ([Text("paragraph", DIVIDER), *self._answer(key)] for key in self.answers)
        return Document("", "Answers", blocks=[block for blocks in answers for block in blocks])

    def questions_in(self, engine):
        return {}


@dataclass
class Printed:
    pdf: bytes
    texts: list[str]  # of each answer
    warnings: list[str]
    remarks: list[str]


def reviewed(folder, files, settings=""):
    """The course, its answers and the warnings, once `files` are all that is in its answers folder."""
    for old in (folder / ANSWERS_FOLDER).glob("*"):
        old.unlink()
    write_files(
        folder, {"assignment.toml": settings} | {f"{ANSWERS_FOLDER}/{n}": t for n, t in files.items()}
    )
    course = Course.around(folder)
    return course, *review_answers(course, NUMBERS)


def printed(folder, files, engine):
    """The answers in `files`, as the report prints them. Fails unless that engine makes the PDF."""
    course, answers, warnings = reviewed(folder, files)
    figures = read_figures(course, [answer.source for answer in answers.values()])
    report = AnswersOnly(course, presentation_of(course.settings), Student("1"), answers, figures, None, {})
    typeset = typeset_report(report, Engine(engine), for_overleaf=False)
    assert typeset.engine == engine, typeset.remarks
    # Only what is on the paper is read, and not the page's number.
    command = ["pdftotext", "-raw", "-x", "0", "-y", "0", "-W", "612", "-H", "735", "-", "-"]
    text = subprocess.run(command, input=typeset.pdf, capture_output=True, check=True).stdout.decode()
    texts = [" ".join(part.split()) for part in text.split(DIVIDER)[1:]]
    return Printed(typeset.pdf, texts, warnings + typeset.warnings, typeset.remarks)


def html_of(pandoc, text, latex, figure=lambda name: None, language="en"):
    reader = Reader(pandoc, language)
    return answer_html(reader.read(text, latex), reader, figure)


def text_of(html):
    return unescape(re.sub("<[^>]*>|\u2061", "", re.sub("</(p|li|t[dh]|h4|pre)>|<br>", " ", html)))


def plain(text):
    """Without what the engines do differently: spaces, accents, the fonts of formulas, and dashes."""
    letters = unicodedata.normalize("NFKD", text).replace("\N{MINUS SIGN}", "-").replace("∗", "*")  # noqa: RUF001
    return "".join(c for c in letters if not c.isspace() and not unicodedata.combining(c))
