"""`grader report`."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from grader.cli.check import estimate_line, show_advice
from grader.core.errors import UsageError
from grader.core.files import write_atomically
from grader.core.text import printable
from grader.course.folder import DEFAULT_OUT, Course
from grader.engine.intake.downloads.folders import read_submission
from grader.engine.reporting.terminal import console
from grader.engine.reporting.wording import note_text
from grader.messages import say
from grader.presentation import Presentation, presentation_of
from grader.student.pdf import tools
from grader.student.pdf.answers import Answer, read_answers, read_figures
from grader.student.pdf.archives import zipped
from grader.student.pdf.cells import require_cells_run
from grader.student.pdf.mistakes import explain, look_over
from grader.student.pdf.report import ATTACHMENT, hand_in, report_project
from grader.student.pdf.results import citable
from grader.student.pdf.student import discord_message, read_student
from grader.student.practice.advice import Advice, advise, note_advice
from grader.student.practice.receipt import make_receipt
from grader.student.practice.session import Practice, practise
from grader.student.practice.work import Source, read_everything, read_work

USUAL_PDF_BYTES = 500_000  # pages, fonts and plots
CROSS_REFERENCES = {
    "label_twice": r"Label `(.+?)' multiply defined",
    "no_label": r"(?:Reference|Citation) `(.+?)' on page \S+ undefined",
}


def build_report(out: Path | None, games: int | None, use: Source | None, overleaf: bool) -> None:
    """Nothing in `out` is touched until the new report is known to be good."""
    course = Course.around(Path.cwd())
    presentation, language = presentation_of(course.settings), course.settings.language
    out = out or Path(os.path.relpath(course.folder / DEFAULT_OUT))
    require_cells_run(course, read_everything(course).files)
    student = read_student(course)
    answers, warnings = read_answers(course)
    figures = read_figures(course, answers)
    practice = practise(course, read_work(course, use=use), games)
    numbers = citable(practice)
    for answer in answers.values():
        look_over(answer, numbers, language)
    receipt, notebook_warnings = make_receipt(course, practice)
    warnings += notebook_warnings

    files = hand_in(student, answers, figures, practice, receipt)
    project = report_project(course, presentation, student, answers, figures, practice, files)
    if overleaf or not tools.has_tex():
        _check_size(
            course, USUAL_PDF_BYTES + len(project[ATTACHMENT]) + sum(map(len, figures.values())), files
        )
        path, content = out / f"{student.id}-overleaf.zip", zipped(project)
        lines = [] if overleaf else [say("report.no_tex", language, line=tools.install_line())]
        lines.append(say("report.overleaf", language, path=path, id=student.id))
        if (old := out / f"{student.id}.pdf").exists():
            lines.append(say("report.old_pdf", language, path=old))
    else:
        try:
            content, log = tools.compile_pdf(project, course.private / "report")
        except tools.TexError as error:
            raise explain(error, answers.values(), language) from None
        warnings += _from_the_log(log, answers, files, language)
        _check_size(course, len(content), files)
        _check_it_loads(content, files, language)
        path = out / f"{student.id}.pdf"
        lines = [
            say("report.done", language, path=path, size=len(content) / 2**20, message=out / "message.txt")
        ]

    write_atomically(path, content)
    write_atomically(out / "message.txt", discord_message(student, presentation.title(), language))
    if unanswered := [key for key in presentation.assignment.questions(language) if key not in answers]:
        warnings.append(say("report.unanswered_list", language, keys=", ".join(unanswered)))
    if not student.name:
        warnings.append(say("report.student.no_name", language))
    advice = [
        *_about_the_agents(practice, presentation),
        *(Advice("warning", printable(text)) for text in warnings),
    ]
    show_advice(console(), advice, language)
    print(estimate_line(practice, presentation), *lines, sep="\n")


def _about_the_agents(practice: Practice, presentation: Presentation) -> Iterator[Advice]:
    yield from (note_advice(note, presentation.language) for note in practice.graded.result.notes)
    for level in presentation.assignment.levels():
        for advice in advise(practice, level, presentation):
            if advice.weight != "note":
                yield Advice(
                    advice.weight, f"{presentation.label('level', level.key)}: {advice.text}", advice.hint
                )


def _from_the_log(
    log: str, answers: Mapping[str, Answer], files: Mapping[str, bytes], language: str
) -> Iterator[str]:
    for code in dict.fromkeys(re.findall(r"^UNSHOWN=([0-9A-F]+)", log, re.M)):
        character = chr(int(code, 16))
        places = [
            f"{answer.path}:{answer.source[: answer.source.index(character)].count(chr(10)) + 1}"
            for answer in answers.values()
            if character in answer.source
        ] or [name for name, content in files.items() if character.encode() in content][:3]
        yield say(
            "report.unshown", language, character=character, code=code, places=", ".join(places) or "PDF"
        )
    for kind, pattern in CROSS_REFERENCES.items():
        for label in dict.fromkeys(re.findall(pattern, log)):
            named = re.compile(rf"[{{,]\s*{re.escape(label)}\s*[,}}]")
            places = [
                f"{answer.path}:{number}"
                for answer in answers.values()
                for number, line in enumerate(answer.source.split("\n"), start=1)
                if named.search(line)
            ]
            yield say(f"report.{kind}", language, label=label, places=", ".join(places) or "PDF")
    for key, answer in answers.items():
        own = log.partition(f"ANSWER=answers/{key}.tex")[2].partition("ANSWER=")[0]
        if any(float(points) > 50 for points in re.findall(r"Overfull \\hbox \(([0-9.]+)pt", own)):
            yield say("report.too_wide", language, file=answer.path)


def _check_size(course: Course, size: int, files: Mapping[str, bytes]) -> None:
    limit = course.settings.course.pdf_limit_mib
    if size > limit * 2**20:
        largest = sorted(files, key=lambda name: -len(files[name]))[:3]
        listed = ", ".join(f"{printable(name)} ({len(files[name]) / 2**20:.1f} MiB)" for name in largest)
        raise UsageError(
            say("report.too_large", course.settings.language, size=size / 2**20, limit=limit, files=listed)
        )


def _check_it_loads(pdf: bytes, files: Mapping[str, bytes], language: str) -> None:
    """Read as grading reads it, the PDF must give back the very files that have just played."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "report.pdf")).write_bytes(pdf)
        read = read_submission(path)
    if lost := [name for name, content in files.items() if read.files.get(name) != content]:
        causes = [note_text(note, language) for note in read.notes] or lost[:3]
        raise UsageError(say("report.does_not_load", language, cause=printable(", ".join(causes))))
