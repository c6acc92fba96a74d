"""Which engine typesets a report: TeX where it works, and otherwise Typst, unless only TeX will do."""

import re
from dataclasses import dataclass, field

from grader.core.errors import UsageError
from grader.core.text import printable
from grader.course.folder import REPORT_TEMPLATE
from grader.messages import say
from grader.student.pdf import tools
from grader.student.pdf.content import Report
from grader.student.pdf.engine import Engine
from grader.student.pdf.own_template import has_own_template
from grader.student.pdf.report import tex_project, typst_project
from grader.student.pdf.tex_log import explain_tex_error, log_warnings, unshown_warnings
from grader.student.pdf.with_typst import TypstError, compile_typst
from grader.student.practice.commands import command


@dataclass(frozen=True)
class Typeset:
    """A PDF, or None if it must be built on Overleaf. `remarks` say why it was not built with TeX."""

    pdf: bytes | None
    warnings: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def typeset_report(report: Report, engine: Engine | None, tex_only: bool) -> Typeset:
    """Typeset with `engine`, or else with the best that works here. A mistake raises UsageError.

    With `tex_only` the report is bound for Overleaf, and a TeX that is here tries it first.
    """
    language = report.presentation.language
    needing_tex = [answer.path for answer in report.answers.values() if answer.needs_tex]
    needs = [say("report.needs_tex.answer", language, file=path) for path in needing_tex]
    if has_own_template(report.course):
        needs.append(say("report.needs_tex.template", language, file=REPORT_TEMPLATE))

    if engine == Engine.TYPST:
        if tex_only:
            return Typeset(None)
        anyway = [f"{need} {say('report.needs_tex.without', language)}" for need in needs]
        pdf, warnings = _with_typst(report)
        return Typeset(pdf, anyway + warnings)

    trouble = say("report.tex.absent", language)
    if tools.has_tex():
        try:
            pdf, log = tools.compile_pdf(tex_project(report), report.course.private / "report")
            return Typeset(pdf, list(log_warnings(log, report.answers, report.attached, language)))
        except tools.TexError as error:
            trouble = _trouble_with_tex(report, error)
    if tex_only:
        return Typeset(None)
    if needs or engine == Engine.TEX:
        install = say("report.tex.install", language, line=tools.install_line())
        remarks = [*needs, f"{trouble} {install}"]
        if needing_tex and not has_own_template(report.course):
            with_typst = command("report", "--engine", "typst")
            remarks.append(say("report.needs_tex.or_typst", language, command=with_typst))
        return Typeset(None, remarks=remarks)
    pdf, warnings = _with_typst(report)
    return Typeset(
        pdf, warnings, [f"{trouble} {say('report.with_typst', language)}"] if tools.has_tex() else []
    )


def _trouble_with_tex(report: Report, error: tools.TexError) -> str:
    """What is wrong with this TeX. Raises UsageError for a mistake in an answer or an own template."""
    language, answers = report.presentation.language, report.answers.values()
    if error.message == "latexmk":
        return say("report.tex.cannot_run", language)
    in_an_answer = error.file.startswith("answers/")
    # A package that an answer asks for is passed over if it is missing, and shows as an unknown command.
    asked = re.findall(r"[\w-]+\.sty", "".join(line for answer in answers for line in answer.preamble))
    if in_an_answer and (lacking := [name for name in dict.fromkeys(asked) if name not in error.log]):
        return say("report.tex.lacks", language, packages=", ".join(lacking))
    if (in_an_answer or has_own_template(report.course)) and not error.is_in_the_installation:
        raise explain_tex_error(error, answers, language)
    return say("report.tex.fails", language, cause=printable(error.message.rstrip(".")))


def _with_typst(report: Report) -> tuple[bytes, list[str]]:
    language = report.presentation.language
    try:
        pdf, unshown = compile_typst(report.document, language, typst_project(report))
    except TypstError as error:
        paths = {f"answers/{key}.typ": answer.path for key, answer in report.answers.items()}
        file, cause = paths.get(error.file, error.file or "PDF"), printable(error.message)
        raise UsageError(say("report.typst_stopped", language, file=file, cause=cause)) from None
    return pdf, list(unshown_warnings(unshown, report.answers, report.attached, language))
