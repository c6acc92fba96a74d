"""The handout, as Markdown and as a PDF, with every number taken from the course's settings."""

import re
import tempfile
from collections.abc import Mapping
from datetime import date, datetime
from pathlib import Path

from grader.core.errors import UsageError
from grader.core.records.ladder import Ladder
from grader.core.text import read_text, unix_newlines
from grader.course.folder import HANDOUT_NOTES, Course
from grader.course.questions import shares
from grader.course.starting_files import TEMPLATES, render, stub_source
from grader.messages import say
from grader.presentation import Presentation
from grader.student.pdf import tools
from grader.student.pdf.answers import typeset_markdown
from grader.student.pdf.blocks import Document, Fragment
from grader.student.pdf.engine import Engine, TypesetError
from grader.student.pdf.typesetting import latex_project, long_date
from grader.student.pdf.with_typst import compile_typst

CODE_OR_HEADING = re.compile(r"(^```.*?^```)|^#(?=#* )", re.M | re.S)


def handout_markdown(course: Course, presentation: Presentation, ladders: Mapping[str, Ladder]) -> str:
    """The whole handout as Markdown. `ladders` is by level."""
    # Punctuation must not become markup. Parentheses cannot, and Jupyter would take \( for a formula.
    byline = re.sub(r"[!-'*-/:-@\[-`{-~]", r"\\\g<0>", _byline(course))
    body = _body(course, presentation, ladders)
    sections = CODE_OR_HEADING.sub(lambda found: found[1] or "##", body)  # each a level down, below the title
    return "\n\n".join(filter(None, [f"# {presentation.title()}", byline, sections]))


def handout_figures(presentation: Presentation) -> dict[str, bytes]:
    """The picture that the handout shows, if it has one, by the file name that its text gives."""
    picture = presentation.handout_picture()
    return {f"handout{picture.suffix}": picture.content} if picture else {}


def handout_pdf(
    course: Course, presentation: Presentation, ladders: Mapping[str, Ladder], engine: Engine
) -> bytes:
    """The handout as a PDF. Raises UsageError if that engine cannot typeset it."""
    if engine == Engine.TEX and not tools.has_tex():
        raise UsageError(f"TeX is not installed. Use --engine typst, or install it: {tools.install_line()}")
    document = Document(_byline(course), presentation.title(), blocks=[Fragment("body", "body")])
    language = presentation.language
    figures = handout_figures(presentation)
    body = typeset_markdown(_body(course, presentation, ladders), engine, language, figures)
    try:
        if engine == Engine.TYPST:
            files = {f"answers/{name}": content for name, content in figures.items()}
            return compile_typst(document, language, {"body.typ": body.encode()} | files)
        inputs = {"body.tex": body.replace("\\\\\n", "\\\\*\n")}  # keeps a table on one page
        project = latex_project(
            TEMPLATES / "handout.tex.j2", language, inputs, document=document, requested=[]
        )
        with tempfile.TemporaryDirectory() as folder:
            return tools.compile_pdf(project | figures, Path(folder, "handout"))[0]
    except TypesetError as error:
        raise UsageError(
            f"The handout does not compile with {engine}: {error.message}. "
            f"Look at what you wrote in {HANDOUT_NOTES} and in the questions."
        ) from None


def _byline(course: Course) -> str:
    return " · ".join(filter(None, [course.settings.course.name, course.settings.course.instructor]))


def _body(course: Course, presentation: Presentation, ladders: Mapping[str, Ladder]) -> str:
    settings, language, levels = course.settings, presentation.language, presentation.assignment.levels()
    dates = {"deadline": settings.course.deadline, "exam": settings.course.exam}
    problems = {level.problem: ladders[level.key] for level in levels}  # levels of one problem share a ladder

    def levels_facing(problem: str) -> str:
        return " · ".join(
            presentation.label("level", level.key) for level in levels if level.problem == problem
        )

    def in_its_zone(day: date) -> str:
        zone = "" if isinstance(day, datetime) and day.tzinfo else settings.course.timezone.replace("_", " ")
        return long_date(day, language) + (f" ({zone})" if zone else "")

    return render(
        TEMPLATES / "handout.md.j2",
        say=lambda key, **values: say(f"handout.{key}", language, **values),
        presentation=presentation,
        notes=_notes(course),
        dates=[say(f"handout.{name}", language, date=in_its_zone(d)) for name, d in dates.items() if d],
        functions=", ".join(f"`{level.functions[0]}`" for level in levels),
        trains=presentation.assignment.observer(levels[0]).trains,
        counts_turns="current_turn" in stub_source(settings, levels[0]),  # not every env_info has it
        packages=", ".join(f"`{name}`" for name in dict.fromkeys([*settings.limits.packages, "pandas"])),
        limits=settings.limits.model_dump(exclude={"packages"}),
        scoring=settings.scoring,
        late=settings.late,
        exam=settings.exam,
        course=settings.course,
        ladders=[(levels_facing(problem), ladder) for problem, ladder in problems.items()],
        questions=course.questions,
        shares=shares(course.questions),
    )


def _notes(course: Course) -> str:
    path = course.folder / HANDOUT_NOTES
    return unix_newlines(read_text(path).text).strip() if path.exists() else ""
