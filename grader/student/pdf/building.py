"""The steps of `grader report`: read the work, play it, typeset it, check the PDF and write it."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from grader.core.errors import UsageError
from grader.core.files import write_atomically
from grader.core.records.submission import Source
from grader.core.text import printable
from grader.course.folder import DEFAULT_OUT, Course
from grader.engine.intake.downloads.folders import read_submission
from grader.engine.reporting.wording import note_text
from grader.messages import say
from grader.presentation import Presentation, presentation_of
from grader.student.pdf import tools
from grader.student.pdf.answers import read_answers, read_figures
from grader.student.pdf.archives import zipped
from grader.student.pdf.cells import require_cells_run
from grader.student.pdf.mistakes import check_answer, explain_tex_error
from grader.student.pdf.report import ATTACHMENT, report_project, submission_files
from grader.student.pdf.results import citable
from grader.student.pdf.student import discord_message, read_student
from grader.student.pdf.tex_log import log_warnings
from grader.student.practice.advice import Advice, advise, estimate_line, note_advice
from grader.student.practice.receipt import make_receipt
from grader.student.practice.session import Practice, practise
from grader.student.practice.work import read_everything, read_work

USUAL_PDF_BYTES = 500_000  # pages, fonts and plots
MIB = 2**20


@dataclass(frozen=True)
class BuiltReport:
    """What to tell the student once the report is written."""

    advice: list[Advice]
    summary: list[str]  # the estimated grade, then what was written and what to do with it


def build_report(
    course: Course, out: Path | None, games: int | None, use: Source | None, overleaf: bool
) -> BuiltReport:
    """Write the PDF and its message into `out`. With `overleaf`, or without TeX, a zip replaces the PDF.

    A mistake in the student's files raises UsageError, and then nothing in `out` has been touched.
    """
    presentation, language = presentation_of(course.settings), course.settings.language
    out = out or Path(os.path.relpath(course.folder / DEFAULT_OUT))
    require_cells_run(course, read_everything(course).files)
    student = read_student(course)
    practice = practise(course, read_work(course, use=use), games)
    numbers = citable(practice)
    answers, warnings = read_answers(course, numbers)
    figures = read_figures(course, answers)
    for answer in answers.values():
        check_answer(answer, numbers, language)
    receipt, notebook_warnings = make_receipt(course, practice)
    warnings += notebook_warnings

    files = submission_files(student, answers, figures, practice, receipt)
    project = report_project(course, presentation, student, answers, figures, practice, files)
    pdf, message = out / f"{student.id}.pdf", out / "message.txt"
    summary = [estimate_line(practice, presentation)]
    if overleaf or not tools.has_tex():
        likely_size = USUAL_PDF_BYTES + len(project[ATTACHMENT]) + sum(map(len, figures.values()))
        _check_size(course, likely_size, files)
        archive = out / f"{student.id}-overleaf.zip"
        write_atomically(archive, zipped(project))
        if not overleaf:
            summary.append(say("report.no_tex", language, line=tools.install_line()))
        summary.append(say("report.overleaf", language, path=archive, id=student.id))
        if pdf.exists():
            summary.append(say("report.old_pdf", language, path=pdf))
    else:
        try:
            content, log = tools.compile_pdf(project, course.private / "report")
        except tools.TexError as error:
            raise explain_tex_error(error, answers.values(), language) from None
        warnings += log_warnings(log, answers, files, language)
        _check_size(course, len(content), files)
        _check_it_loads(content, files, language)
        write_atomically(pdf, content)
        summary.append(say("report.done", language, path=pdf, size=len(content) / MIB, message=message))
    write_atomically(message, discord_message(student, presentation.title(), language))

    if unanswered := [key for key in course.questions if key not in answers]:
        warnings.append(say("report.unanswered_list", language, keys=", ".join(unanswered)))
    if not student.name:
        warnings.append(say("report.student.no_name", language))
    about_the_text = [Advice("warning", printable(text)) for text in warnings]
    return BuiltReport([*_about_the_agents(practice, presentation), *about_the_text], summary)


def _about_the_agents(practice: Practice, presentation: Presentation) -> Iterator[Advice]:
    """The fixes and warnings that `check` gives, each named by its level."""
    yield from (note_advice(note, presentation.language) for note in practice.graded.result.notes)
    for level in presentation.assignment.levels():
        for advice in advise(practice, level, presentation):
            if advice.weight != "note":
                yield replace(advice, text=f"{presentation.label('level', level.key)}: {advice.text}")


def _check_size(course: Course, size: int, files: Mapping[str, bytes]) -> None:
    limit = course.settings.course.pdf_limit_mib
    if size > limit * MIB:
        largest = sorted(files, key=lambda name: -len(files[name]))[:3]
        listed = ", ".join(f"{printable(name)} ({len(files[name]) / MIB:.1f} MiB)" for name in largest)
        raise UsageError(
            say("report.too_large", course.settings.language, size=size / MIB, limit=limit, files=listed)
        )


def _check_it_loads(pdf: bytes, files: Mapping[str, bytes], language: str) -> None:
    """Read as grading reads it, the PDF must give back the very files that have just played."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "report.pdf")).write_bytes(pdf)
        read = read_submission(path)
    if lost := [name for name, content in files.items() if read.files.get(name) != content]:
        causes = [note_text(note, language) for note in read.notes] or lost[:3]
        raise UsageError(say("report.does_not_load", language, cause=printable(", ".join(causes))))
