"""What in a course's own questions would be misprinted in the handout and in every report."""

from collections.abc import Iterator

from grader.core.text import printable
from grader.course.folder import Course
from grader.engine.intake.answers.document import Reader
from grader.engine.intake.answers.pandoc import Pandoc
from grader.student.pdf.mistakes import mistakes_in


def misprints(course: Course) -> Iterator[str]:
    """A line for each question whose text cannot be printed as it was meant."""
    for key, question in course.questions.items():
        with Pandoc() as pandoc:
            document = Reader(pandoc, course.settings.language).read(question.text, is_latex=False)
        if found := mistakes_in(question.text, document, figures=()):
            named = printable(", ".join(f"“{text[:60]}”" for texts in found.values() for text in texts))
            yield (
                f"The question {key} will be misprinted for students, at: {named}. "
                "A question is Markdown with $maths$, and has no pictures."
            )
