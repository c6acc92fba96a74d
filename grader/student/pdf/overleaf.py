"""A LaTeX project for Overleaf: its zip, and a page that opens it there with one click."""

import base64
from collections.abc import Mapping
from html import escape

from grader.course.starting_files import TEMPLATES, render
from grader.messages import say
from grader.student.pdf.archives import zipped
from grader.student.pdf.tools import MAIN


def overleaf_files(project: Mapping[str, bytes], student_id: str, language: str) -> dict[str, bytes]:
    """The zip and the page, by file name. The page sends nothing until its button is pressed."""
    archive = zipped(project)
    page = render(
        TEMPLATES / "overleaf.html.j2",
        language=language,
        say=lambda key: escape(say(f"report.overleaf_page.{key}", language, id=student_id)),
        archive=base64.b64encode(archive).decode(),
        main=MAIN,
    )
    return {f"{student_id}-overleaf.zip": archive, f"{student_id}-overleaf.html": page.encode()}
