"""LaTeX from Jinja templates, in which every value is escaped unless it is LaTeX already."""

from collections.abc import Mapping
from datetime import date, datetime
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, TemplateError

from grader.core.errors import UsageError
from grader.core.text import read_text
from grader.course.starting_files import TEMPLATES
from grader.engine.reporting.wording import figure
from grader.messages import say
from grader.student.pdf.characters import Latex, declarations, escape
from grader.student.pdf.listing import coloured
from grader.student.pdf.tools import MAIN


def latex_project(
    template: Path, language: str, inputs: Mapping[str, str], **values: object
) -> dict[str, bytes]:
    """The files for TeX: `template` filled in with `values` as main.tex, `inputs`, and characters.tex.

    `inputs` never pass through Jinja. Raises UsageError if the template is broken.
    """
    environment = Environment(
        block_start_string=r"\BLOCK{",
        block_end_string="}",
        variable_start_string=r"\VAR{",
        variable_end_string="}",
        comment_start_string=r"\#{",
        comment_end_string="}",
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
        finalize=escape,
        loader=FileSystemLoader(TEMPLATES),
    )
    environment.filters |= {"number": partial(figure, unknown="–"), "coloured": coloured, "as_it_is": Latex}
    try:
        source = environment.from_string(read_text(template).text)
        main = source.render(values, language=language, say=lambda key, **more: say(key, language, **more))
    except (TemplateError, FileNotFoundError) as error:
        raise UsageError(f"{template}: {error}") from None
    texts = {MAIN: main, **inputs}
    texts["characters.tex"] = declarations(texts.values())
    return {name: text.encode() for name, text in texts.items()}


def long_date(day: date, language: str) -> str:
    """A date in words, with its time if it has one."""
    month = say("handout.months", language).split()[day.month - 1]
    text = say("handout.date", language, day=day.day, month=month, year=day.year)
    return f"{text}, {day:%H:%M %Z}".strip() if isinstance(day, datetime) else text
