"""The files that students start from, written for the course's rules and language."""

import ast
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template

from grader.assignment import Level, Question
from grader.core.settings import Settings
from grader.course.folder import AGENTS_FOLDER, ANSWERS_FOLDER, NOTEBOOK, STUDENT_FILE, with_own_agents
from grader.messages import say
from grader.presentation import presentation_of

TEMPLATES = Path(__file__).parent / "templates"
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def render(path: Path, **values: object) -> str:
    """The Jinja template at `path`, filled in with no escaping. A missing value is an error."""
    template: Template = Template(
        path.read_text("utf-8"), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    return template.render(values)


def stub_source(settings: Settings, level: Level) -> str:
    """The Python file that a student starts a level's agent from."""
    assignment = settings.load_assignment()
    return render(
        assignment.stub_template,
        level=level,
        rules=settings.games,
        say=assignment.say,
        words=say,
        language=settings.language,
    )


def answer_template(question: Question, language: str) -> str:
    """An unanswered answer file: the question in %% comments, then an empty line."""
    length = [say("kit.expected_length", language, words=question.words)] if question.words else []
    texts = (question.title, *question.text.splitlines(), *length, say("kit.write_below", language))
    lines = (line for text in texts for line in textwrap.wrap(text, 100, break_long_words=False))
    return "".join(f"%% {line}\n" for line in lines) + "\n"


def _student_form(settings: Settings) -> str:
    course = settings.course
    form = say("kit.student_form", settings.language, digits=course.id_digits)
    if course.team_size == 1:
        return form
    first, second = ("1".zfill(course.id_digits), "2".zfill(course.id_digits))
    return form + say("kit.team_form", settings.language, most=course.team_size, first=first, second=second)


def starting_files(settings: Settings, questions: Mapping[str, Question]) -> dict[str, bytes]:
    """The stubs, the notebook, the answer files and student.toml, by path in the course folder."""
    assignment, language = settings.load_assignment(), settings.language
    questions = with_own_agents(questions, language)
    files = {f"{AGENTS_FOLDER}/{level.stub}": stub_source(settings, level) for level in assignment.levels()}
    files |= {
        f"{ANSWERS_FOLDER}/{key}.tex": answer_template(question, language)
        for key, question in questions.items()
    }
    files |= {NOTEBOOK: _notebook_source(settings, questions), STUDENT_FILE: _student_form(settings)}
    return {name: text.encode() for name, text in files.items()}


def _notebook_source(settings: Settings, questions: Mapping[str, Question]) -> str:
    import nbformat  # only `new` and `release` need it, and `grade` imports this module

    v4: Any = nbformat.v4  # it has no type annotations
    new_cell = {"markdown": v4.new_markdown_cell, "code": v4.new_code_cell}
    cells = [
        new_cell[kind](source, id=f"cell-{number}")  # fixed IDs keep the file the same each time
        for number, (kind, source) in enumerate(_notebook_cells(settings, questions), start=1)
    ]
    text: str = v4.writes(v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL}))
    return text + "\n"


def _docstring_and_code(source: str) -> tuple[str, str]:
    tree = ast.parse(source)
    if (docstring := ast.get_docstring(tree)) is None:
        return "", source
    return docstring, "\n".join(source.split("\n")[tree.body[0].end_lineno :])


def _notebook_cells(settings: Settings, questions: Mapping[str, Question]) -> Iterator[tuple[str, str]]:
    """Each cell's kind and source."""
    presentation, language = presentation_of(settings), settings.language
    assignment, levels = presentation.assignment, presentation.assignment.levels()

    def words(name: str, **values: object) -> str:
        return say(f"kit.notebook.{name}", language, **values)

    yield "markdown", words("welcome", title=presentation.title()).strip()
    yield (
        "code",
        render(TEMPLATES / "setup.py.j2", words=words, kit=f"{settings.assignment_name}-kit").strip(),
    )
    yield "markdown", words("agents").strip()
    for level in levels:
        summary, source = _docstring_and_code(stub_source(settings, level))
        yield "markdown", f"### {presentation.label('level', level.key)}\n\n{summary}".strip()
        yield "code", source.strip()
        yield "code", f"evaluate({level.functions[0]})"
    yield "markdown", words("one_game").strip()
    yield "code", f'play({levels[0].functions[0]}, cell="{assignment.cells(levels[0])[0].name}", game=0)'
    yield "markdown", words("answers").strip()
    yield "code", f"%%student\n{_student_form(settings)}".strip()
    for key, question in questions.items():
        yield "code", f"%%answer {key}\n{answer_template(question, language).strip()}\n"  # a line to type on
    yield "markdown", words("hand_in").strip()
    yield "code", "%check"
    yield "code", "%report"
