"""What a notebook shows below an answer's cell: the answer as it will be typeset, and its mistakes."""

from base64 import b64encode
from contextlib import suppress
from mimetypes import guess_type
from pathlib import Path

from grader.core.capped import TooCostlyError
from grader.course.folder import Course
from grader.engine.intake.answers.document import Reader
from grader.engine.intake.answers.pandoc import Pandoc
from grader.engine.reporting.markup import ANSWER_STYLE, answer_html, as_typed_html
from grader.student.pdf.answers import read_sources, surroundings
from grader.student.pdf.fragments import figure_named
from grader.student.pdf.mistakes import Finding, findings_in

# Without these classes, Jupyter's MathJax would take two dollar signs in the text for a formula.
FRAME = '<style>{style}</style><div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def preview(course: Course, path: Path, text: str) -> tuple[str, list[Finding]]:
    """The answer `text` of the file `path`, as HTML that needs no script or network, and its mistakes."""
    others = [source for key, (_, source) in read_sources(course)[0].items() if key != path.stem]
    around = surroundings(course, None, [text, *others])

    def figure(name: str) -> str | None:
        if file := figure_named(name, around.figures):
            return f"data:{guess_type(file)[0]};base64,{b64encode(around.files[file].read_bytes()).decode()}"
        return None

    html, findings = as_typed_html(text), []
    with suppress(TooCostlyError), Pandoc() as pandoc:  # `check` will name the cause
        reader = Reader(pandoc, course.settings.language)
        document = reader.read(text, path.suffix == ".tex")
        html = answer_html(document, reader, figure)
        findings = findings_in(path.name, text, document, course.prompts[path.stem].words, around)
    return FRAME.format(style=ANSWER_STYLE.read_text("utf-8"), html=html), findings
