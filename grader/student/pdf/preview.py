"""What a notebook shows below an answer's cell: the answer as it will be typeset, and its warnings."""

from base64 import b64encode
from contextlib import suppress
from mimetypes import guess_type
from pathlib import Path

from grader.core.capped import TooCostlyError
from grader.course.folder import Course
from grader.engine.intake.answers.document import Reader
from grader.engine.intake.answers.pandoc import Pandoc
from grader.engine.reporting.citations import keys_cited
from grader.engine.reporting.markup import ANSWER_STYLE, answer_html, as_typed_html
from grader.student.pdf.answers import read_figures
from grader.student.pdf.fragments import figure_named
from grader.student.pdf.mistakes import warnings_about

# Without these classes, Jupyter's MathJax would take two dollar signs in the text for a formula.
FRAME = '<style>{style}</style><div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def preview(course: Course, path: Path, text: str) -> tuple[str, list[str]]:
    """The answer `text` of the file `path`, as HTML that needs no script or network, and its warnings."""
    figures = read_figures(course, [text])

    def figure(name: str) -> str | None:
        file = figure_named(name, figures)
        return file and f"data:{guess_type(file)[0]};base64,{b64encode(figures[file]).decode()}"

    html, warnings = as_typed_html(text), []
    with suppress(TooCostlyError), Pandoc() as pandoc:  # `check` will name the cause
        # The agents have not played yet, so a result's key stands for its number.
        reader = Reader(pandoc, course.settings.language, {key: f"({key})" for key in keys_cited([text])})
        document = reader.read(text, path.suffix == ".tex")
        html = answer_html(document, reader, figure)
        warnings = warnings_about(path.name, text, document, reader, figures, course.prompts[path.stem].words)
    return FRAME.format(style=ANSWER_STYLE.read_text("utf-8"), html=html), warnings
