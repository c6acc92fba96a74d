"""The handout, as Markdown and as a PDF, with every number taken from the course's settings."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from grader.course import HANDOUT_NOTES, Course
from grader.errors import UsageError
from grader.messages import say
from grader.paper import tools
from grader.paper.characters import normalised
from grader.paper.typesetting import latex_project, long_date
from grader.presentation import Presentation
from grader.reporting.stubs import TEMPLATES, render
from grader.scoring.ladder import Ladder


def handout_markdown(course: Course, shown: Presentation, ladders: Mapping[str, Ladder]) -> str:
    byline = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", _byline(course))
    sections = re.sub(r"(?m)^#(?=#* )", "##", _body(course, shown, ladders))
    return "\n\n".join(filter(None, [f"# {shown.title()}", byline, sections]))


def handout_pdf(course: Course, shown: Presentation, ladders: Mapping[str, Ladder]) -> bytes:
    body = tools.markdown_to_latex(normalised(_body(course, shown, ladders)), "handout.md", shown.language)
    project = latex_project(  # a starred line break keeps a table on one page
        TEMPLATES / "handout.tex.j2",
        shown.language,
        {"body.tex": body.replace("\\\\\n", "\\\\*\n")},
        title=shown.title(),
        byline=_byline(course),
        requested=[],
    )
    with tempfile.TemporaryDirectory() as folder:
        try:
            return tools.compile_pdf(project, Path(folder, "handout"))[0]
        except tools.TexError as error:
            cause = f"{error.message} {error.context}"
            raise UsageError(f"The handout does not compile: {cause}. Is it from {HANDOUT_NOTES}?") from None


def _byline(course: Course) -> str:
    return " · ".join(filter(None, [course.settings.course.name, course.settings.course.instructor]))


def _body(course: Course, shown: Presentation, ladders: Mapping[str, Ladder]) -> str:
    settings, language, levels = course.settings, shown.language, shown.homework.levels()
    dates = {"deadline": settings.course.deadline, "exam": settings.course.exam}
    problems = {level.problem: ladders[level.key] for level in levels}
    return render(
        TEMPLATES / "handout.md.j2",
        say=lambda key, **values: say(f"handout.{key}", language, **values),
        shown=shown,
        notes=_notes(course),
        dates=[
            say(f"handout.{name}", language, date=long_date(d, language)) for name, d in dates.items() if d
        ],
        functions=", ".join(f"`{level.functions[0]}`" for level in levels),
        packages=", ".join(f"`{name}`" for name in settings.limits.packages) or "–",
        limits=settings.limits.model_dump(exclude={"packages"}),
        scoring=settings.scoring,
        late=settings.late,
        course=settings.course,
        ladders=[
            (
                " · ".join(shown.label("level", level.key) for level in levels if level.problem == problem),
                ladder,
            )
            for problem, ladder in problems.items()
        ],
        questions=shown.homework.questions(language),
    )


def _notes(course: Course) -> str:
    path = course.folder / HANDOUT_NOTES
    try:
        return path.read_text("utf-8-sig").strip() if path.exists() else ""
    except UnicodeDecodeError:
        raise UsageError(f"{HANDOUT_NOTES} is not UTF-8 text. Save it again as UTF-8.") from None
