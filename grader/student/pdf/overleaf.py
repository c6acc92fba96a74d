"""A LaTeX project for Overleaf: its zip, and a page that opens it there with one click."""

import base64
from html import escape
from pathlib import Path

from grader.core.files import write_atomically
from grader.course.starting_files import TEMPLATES, render
from grader.messages import say
from grader.student.pdf.archives import zipped
from grader.student.pdf.content import Report
from grader.student.pdf.report import tex_project
from grader.student.pdf.tools import MAIN


def write_for_overleaf(report: Report, out: Path) -> str:
    """Write the zip and the page, and say what to do with them. Only the page's button sends anything."""
    language, student_id, project = (
        report.presentation.language,
        report.student.id,
        zipped(tex_project(report)),
    )
    archive, page = (out / f"{student_id}-overleaf.{suffix}" for suffix in ("zip", "html"))
    html = render(
        TEMPLATES / "overleaf.html.j2",
        language=language,
        say=lambda key: escape(say(f"report.overleaf_page.{key}", language, id=student_id)),
        archive=base64.b64encode(project).decode(),
        main=MAIN,
    )
    write_atomically(archive, project)
    write_atomically(page, html)
    return say("report.overleaf", language, archive=archive, page=page, id=student_id)
