"""A report's files for each engine, with the submission that it embeds."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from urllib.parse import quote

from grader.engine.intake.answers.latex import with_numbers
from grader.engine.intake.downloads.containers import EDITED, REPORT_ATTACHMENT
from grader.engine.intake.downloads.receipt import RECEIPT_FILE, Receipt
from grader.student.pdf.answers import Answer
from grader.student.pdf.archives import zipped
from grader.student.pdf.characters import Latex
from grader.student.pdf.content import Report
from grader.student.pdf.engine import Engine
from grader.student.pdf.fragments import latex_preamble
from grader.student.pdf.listing import colours
from grader.student.pdf.own_template import template_of
from grader.student.pdf.student import Student
from grader.student.pdf.tools import MAIN
from grader.student.pdf.typesetting import latex_project
from grader.student.practice.session import Practice

ATTACHMENT = "handin.bin"  # it is embedded as handin.zip; under that name Overleaf might unpack it


def submission_files(
    student: Student,
    answers: Mapping[str, Answer],
    figures: Mapping[str, bytes],
    numbers: Mapping[str, str],
    practice: Practice,
    receipt: Receipt,
) -> dict[str, bytes]:
    """The files that the PDF embeds and that grading reads, by path."""
    return {
        "student.toml": student.to_toml().encode(),
        RECEIPT_FILE: receipt.model_dump_json(indent=1).encode(),
        **{f"answers/{a.name}": with_numbers(a.source, numbers).encode() for a in answers.values()},
        **{f"answers/{name}": content for name, content in figures.items()},
        **practice.graded.submission.files,
    }


def tex_project(report: Report) -> dict[str, bytes]:
    """Every file that TeX needs to build the report, by path."""
    answers = report.answers
    inputs = {f"answers/{key}.tex": answer.ways[Engine.TEX][0]() + "\n" for key, answer in answers.items()}
    questions = {f"questions/{key}.tex": text for key, text in report.questions_in(Engine.TEX).items()}
    preamble = dict.fromkeys(line for answer in answers.values() for line in latex_preamble(answer.source))
    project = latex_project(
        template_of(report.course),
        report.presentation.language,
        inputs | questions,
        document=report.document,
        link=Latex(re.sub(r"[%#&]", r"\\\g<0>", quote(report.student.code_link, safe="%/:?#=&@+,;"))),
        requested=[Latex(line) for line in preamble],
        colours=colours(),
        attachment=Latex(ATTACHMENT),
    )
    edits = "".join(_attach_if_edited(path, project[path]) for path in [MAIN, *inputs])
    return {**project, **_pictures(report), ATTACHMENT: zipped(report.attached), "edits.tex": edits.encode()}


def typst_project(report: Report) -> dict[str, bytes]:
    """The files that Typst needs beside the report's document, by path."""
    fragments = {
        f"answers/{key}.typ": answer.ways[Engine.TYPST][0]() for key, answer in report.answers.items()
    }
    fragments |= {f"questions/{key}.typ": text for key, text in report.questions_in(Engine.TYPST).items()}
    return {
        **{path: text.encode() for path, text in fragments.items()},
        **_pictures(report),
        REPORT_ATTACHMENT: zipped(report.attached),
    }


def _pictures(report: Report) -> dict[str, bytes]:
    return report.plots | {f"answers/{name}": content for name, content in report.figures.items()}


def _attach_if_edited(path: str, content: bytes) -> str:
    """A line of LaTeX by which an edit made on Overleaf reaches the marker."""
    checksum = hashlib.md5(content, usedforsecurity=False).hexdigest().upper()
    name = EDITED + PurePosixPath(path).name.replace("_", r"\_")
    return f"\\attachifedited{{{path}}}{{{checksum}}}{{{name}}}\n"
