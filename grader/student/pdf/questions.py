"""What in a course's own questions would be misprinted in the handout and in every report."""

from grader.core.text import printable
from grader.course.folder import Course
from grader.engine.intake.answers.document import Reader
from grader.engine.intake.answers.pandoc import Pandoc
from grader.student.pdf.mistakes import mistakes_in


def misprints(course: Course) -> list[str]:
    """A line for each question whose text cannot be printed as it was meant."""
    warnings = []
    with Pandoc() as pandoc:
        for key, question in course.questions.items():
            document = Reader(pandoc, course.settings.language).read(question.text, is_latex=False)
            if found := mistakes_in(question.text, document, figures=()):
                named = printable(", ".join(f"“{text[:60]}”" for texts in found.values() for text in texts))
                warnings.append(
                    f"The question {key} will be misprinted for students, at: {named}. "
                    "A question is Markdown with $maths$, and has no pictures."
                )
    return warnings
