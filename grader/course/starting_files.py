"""The files that students start from, written for the course's rules and language."""

import json
import textwrap
from functools import partial
from pathlib import Path

from jinja2 import StrictUndefined, Template

from grader.assignment import Level, Question
from grader.core.settings import Settings
from grader.course.folder import AGENTS_FOLDER, ANSWERS_FOLDER, NOTEBOOK, STUDENT_FILE
from grader.messages import say
from grader.presentation import presentation_of

TEMPLATES = Path(__file__).parent / "templates"


def render(path: Path, **values: object) -> str:
    template: Template = Template(
        path.read_text("utf-8"), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    return template.render(values)


def stub_source(settings: Settings, level: Level) -> str:
    assignment = settings.load_assignment()
    return render(
        assignment.folder / "stub.py.j2",
        level=level,
        rules=settings.games,
        say=assignment.say,
        language=settings.language,
    )


def answer_template(question: Question, language: str) -> str:
    paragraphs = (question.title, question.text, say("kit.write_below", language))
    return "".join(f"%% {line}\n" for text in paragraphs for line in textwrap.wrap(text, 100)) + "\n"


def student_form(settings: Settings) -> str:
    return say("kit.student_form", settings.language, digits=settings.course.id_digits)


def starting_files(settings: Settings) -> dict[str, bytes]:
    assignment, language = settings.load_assignment(), settings.language
    files = {f"{AGENTS_FOLDER}/{level.stub}": stub_source(settings, level) for level in assignment.levels()}
    files |= {
        f"{ANSWERS_FOLDER}/{key}.tex": answer_template(question, language)
        for key, question in assignment.questions(language).items()
    }
    files |= {NOTEBOOK: notebook_source(settings), STUDENT_FILE: student_form(settings)}
    return {name: text.encode() for name, text in files.items()}


def notebook_source(settings: Settings) -> str:
    """Whatever is not an agent is a magic, or a call that the loader skips, so grading runs none of it."""
    presentation, words = presentation_of(settings), partial(_kit_text, settings.language)
    levels = presentation.assignment.levels()
    cells = [
        ("markdown", words("welcome", title=presentation.title())),
        ("code", render(TEMPLATES / "setup.py.j2", words=words)),
        ("markdown", words("agents")),
    ]
    for level in levels:
        summary, source = stub_source(settings, level).split("\n", 1)
        cells += [
            ("markdown", f"### {presentation.label('level', level.key)}\n\n{summary.strip(chr(34))}"),
            ("code", source),
            ("code", f"evaluate({level.functions[0]})"),
        ]
    first_cell = presentation.assignment.cells(levels[0])[0].name
    cells += [
        ("markdown", words("one_game")),
        (
            "code",
            f'play({levels[0].functions[0]}, cell="{first_cell}", game=0)',
        ),
        ("markdown", words("answers")),
        ("code", f"%%student\n{student_form(settings)}"),
        *(
            ("code", f"%%answer {key}\n{answer_template(question, settings.language)}")
            for key, question in presentation.assignment.questions(settings.language).items()
        ),
        ("markdown", words("hand_in")),
        ("code", "%check"),
        ("code", "%report"),
    ]
    notebook = {
        "cells": [_cell(number, kind, source) for number, (kind, source) in enumerate(cells, start=1)],
        "metadata": {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _kit_text(language: str, name: str, **values: object) -> str:
    return say(f"kit.notebook.{name}", language, **values)


def _cell(number: int, kind: str, source: str) -> dict[str, object]:
    lines = (source.strip() + "\n" * source.startswith("%%answer")).splitlines(keepends=True)
    unrun: dict[str, object] = {"execution_count": None, "outputs": []} if kind == "code" else {}
    return {"cell_type": kind, "id": f"cell-{number}", "metadata": {}, "source": lines, **unrun}
