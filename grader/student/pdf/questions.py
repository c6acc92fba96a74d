"""What in a course's own questions would be misprinted in the handout and in every report."""

from collections.abc import Iterator

from grader.core.text import printable
from grader.course.folder import Course
from grader.engine.intake.answers.document import Document, Reader
from grader.engine.intake.answers.pandoc import Pandoc
from grader.engine.intake.answers.tree import nodes_in
from grader.student.pdf.characters import unprintable


def misprints(course: Course) -> list[str]:
    """A line for each question whose text cannot be printed as it was meant."""
    warnings = []
    with Pandoc() as pandoc:
        reader = Reader(pandoc, course.settings.language)
        for key, question in course.questions.items():
            parts = [*_not_typeset(reader.read(question.text, is_latex=False)), *unprintable(question.text)]
            if parts:
                named = printable(", ".join(f"“{part}”" for part in dict.fromkeys(parts)))
                warnings.append(
                    f"The question {key} will be misprinted for students, at: {named}. "
                    "A question is Markdown with $maths$, and has no pictures."
                )
    return warnings


def _not_typeset(document: Document) -> Iterator[str]:
    yield from (mistake.what or "all of it" for mistake in document.mistakes)
    yield from (item["c"][2][0] for item in nodes_in(document.blocks) if item["t"] == "Image")
