"""The steps of `grader report`: read the work, play it, typeset it, check the PDF and write it."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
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
from grader.student.pdf.answers import practice_numbers, read_figures, review_answers
from grader.student.pdf.cells import cells_not_run
from grader.student.pdf.choosing import typeset_report
from grader.student.pdf.content import Report
from grader.student.pdf.engine import NAMES, Engine
from grader.student.pdf.overleaf import write_for_overleaf
from grader.student.pdf.report import submission_files
from grader.student.pdf.student import discord_message, read_student
from grader.student.practice.advice import Advice, advise, estimate_line, note_advice
from grader.student.practice.receipt import make_receipt
from grader.student.practice.session import Practice, practise
from grader.student.practice.work import read_everything, read_work

MIB = 2**20


def build_report(
    course: Course,
    out: Path | None,
    games: int | None,
    use: Source | None,
    overleaf: bool,
    engine: Engine | None = None,
) -> tuple[list[Advice], list[str]]:
    """Write the PDF and its message into `out`. Return advice, and lines on the grade and what was written.

    With `overleaf`, a project for Overleaf replaces the PDF. If UsageError is raised, as it is for a
    missing ID, nothing in `out` has been touched.
    """
    presentation, language = presentation_of(course.settings), course.settings.language
    out = out or Path(os.path.relpath(course.folder / DEFAULT_OUT))
    stale = [Advice("fix", text) for text in cells_not_run(course, read_everything(course).files)]
    student = read_student(course)
    practice = practise(course, read_work(course, use=use), games)
    numbers = practice_numbers(course, practice)
    answers, warnings = review_answers(course, numbers)
    figures = read_figures(course, [answer.source for answer in answers.values()])
    receipt, notebook_warnings = make_receipt(course, practice)

    files = submission_files(student, answers, figures, numbers, practice, receipt)
    report = Report(course, presentation, student, answers, figures, practice, files)
    typeset = typeset_report(report, engine, overleaf)
    warnings += notebook_warnings + typeset.warnings
    path, message = out / f"{student.id}.pdf", out / "message.txt"
    summary = [estimate_line(practice, presentation), *typeset.remarks]
    _check_size(course, len(typeset.pdf), files)
    _check_it_loads(typeset.pdf, files, language)
    about_the_work = [*_about_the_agents(practice, presentation), *stale]
    if overleaf:
        summary.append(write_for_overleaf(report, out))
        summary.append(say("report.old_pdf" if path.exists() else "report.no_pdf", language, path=path))
    else:
        if typeset.wants_overleaf:
            try:
                summary.append(write_for_overleaf(report, out))
            except UsageError as error:  # the course's template is broken, which must not cost the PDF
                summary.append(str(error))
        write_atomically(path, typeset.pdf)
        done = "fix_first" if any(advice.weight == "fix" for advice in about_the_work) else "done"
        values = {"path": path, "size": len(typeset.pdf) / MIB, "message": message}
        summary.append(say(f"report.{done}", language, engine=NAMES[typeset.engine], **values))
    write_atomically(message, discord_message(student, presentation.title(), language))

    if unanswered := [key for key in course.written if key not in answers]:
        warnings.append(say("report.unanswered_list", language, keys=", ".join(unanswered)))
    if not student.name:
        warnings.append(say("report.student.no_name", language))
    about_the_text = [Advice("warning", printable(text)) for text in warnings]
    return [*about_the_work, *about_the_text], summary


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
