"""Which engine typesets a report: TeX where it works, and otherwise Typst. No answer stops either."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader.core.errors import UsageError
from grader.core.text import printable
from grader.course.folder import REPORT_TEMPLATE
from grader.messages import say
from grader.student.pdf import tools
from grader.student.pdf.characters import described, unprintable
from grader.student.pdf.content import Report
from grader.student.pdf.engine import NAMES, Engine, TypesetError
from grader.student.pdf.mistakes import place_of
from grader.student.pdf.own_template import has_own_template
from grader.student.pdf.report import tex_project, typst_project
from grader.student.pdf.with_typst import compile_typst

MOST_OVERFULL_POINTS = 50


@dataclass
class Typeset:
    """A PDF and the engine that made it. `remarks` say why that was not TeX."""

    engine: Engine = Engine.TEX
    pdf: bytes = b""
    warnings: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    wants_overleaf: bool = False  # it lacks something that TeX would have given


def typeset_report(report: Report, engine: Engine | None, for_overleaf: bool) -> Typeset:
    """Typeset with `engine`, or else with the best that works here."""
    language, typeset = report.presentation.language, Typeset()
    needs = [
        say("report.needs_tex.answer", language, file=a.path)
        for a in report.answers.values()
        if "picture" in dict(a.document.mistakes)
    ]
    if has_own_template(report.course):
        needs.append(say("report.needs_tex.template", language, file=REPORT_TEMPLATE))
    insists = bool(needs) or for_overleaf or engine == Engine.TEX
    if signs := unprintable(str(report.document)):  # in the name or the code; an answer has had its warning
        typeset.warnings.append(say("report.unshown", language, what=signs[0], instead=described(signs[0])))

    if engine != Engine.TYPST and tools.has_tex():
        try:
            return _built(report, typeset, insists)
        except (TypesetError, UsageError) as error:
            cause = printable(error.message if isinstance(error, TypesetError) else str(error))
            typeset.remarks.append(
                say(f"report.tex.{'cannot_run' if cause == 'latexmk' else 'fails'}", language, cause=cause)
            )
    elif engine != Engine.TYPST and insists:
        typeset.remarks.append(say("report.tex.absent", language, line=tools.install_line()))
    typeset.engine, typeset.wants_overleaf = Engine.TYPST, insists and engine != Engine.TYPST
    typeset.remarks += [] if for_overleaf else needs
    try:
        return _built(report, typeset, insists=True)
    except TypesetError as error:
        raise UsageError(say("report.typst_stopped", language, cause=printable(error.message))) from None


def _built(report: Report, typeset: Typeset, insists: bool) -> Typeset:
    """Add the PDF. If it `insists`, an answer that stops the engine is given to it again in a plainer way."""
    language, engine = report.presentation.language, typeset.engine
    stops: dict[str, str] = {}  # the warning about each answer
    while not typeset.pdf:
        try:
            typeset.pdf = _compiled(report, typeset)
        except TypesetError as error:
            answer = (
                report.answers.get(PurePosixPath(error.file).stem)
                if error.file.startswith("answers/")
                else None
            )
            if not answer or len(answer.ways[engine]) == 1:
                raise
            place = place_of(error.source, answer.name, answer.source)
            stopped = say(
                "report.stopped.at", language, place=place, engine=NAMES[engine], cause=error.message
            )
            if not insists:
                raise TypesetError(f"{place}: {error.message}") from None
            del answer.ways[engine][0]
            outcome = "as_typed" if len(answer.ways[engine]) == 1 else "plainer"
            stops[answer.name] = f"{stopped} {say(f'report.stopped.{outcome}', language)}"
    typeset.warnings += stops.values()
    return typeset


def _compiled(report: Report, typeset: Typeset) -> bytes:
    language = report.presentation.language
    if typeset.engine == Engine.TYPST:
        return compile_typst(report.document, language, typst_project(report))
    pdf, log = tools.compile_pdf(tex_project(report), report.course.private / "report")
    warnings = []
    for key, answer in report.answers.items():
        own_log = log.partition(f"ANSWER=answers/{key}.tex")[2].partition("ANSWER=")[0]
        overfull = re.findall(r"Overfull \\([hv])box \(([0-9.]+)pt", own_log)
        ways_off_the_page = {way for way, points in overfull if float(points) > MOST_OVERFULL_POINTS}
        if "v" in ways_off_the_page:
            raise TypesetError(say("answers.too_tall", language), f"answers/{key}.tex")
        if ways_off_the_page:
            warnings.append(say("answers.too_wide", language, file=answer.path))
    typeset.warnings += warnings
    return pdf
