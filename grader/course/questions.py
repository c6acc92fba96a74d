"""A course's written questions: those in its questions/ folder, or else its assignment's."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from grader.assignment import Question
from grader.core.columns import EXTRAS, ID_HEADINGS, NAME_HEADINGS
from grader.core.errors import UsageError
from grader.core.settings import SETTINGS_FILE, Settings, load_settings
from grader.core.text import printable
from grader.course.question_file import parse_guide, parse_question, question_source, read_lines
from grader.messages import catalogue, say, say_from

QUESTIONS_FOLDER = "questions"
# Not Markdown files, which would pass for answers when a student hands in the whole kit.
KIT_QUESTIONS = "kit-questions.json"
FOR_STUDENTS = {"title", "text", "weight", "words", "shows_code"}
MOST_QUESTIONS = 100
MOST_KEY_LETTERS = 40

KEY = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
LEFT_BY_PROGRAMS = re.compile(r"\..*|.*~|#.*#|Thumbs\.db|desktop\.ini")
COLUMNS = {*ID_HEADINGS, *NAME_HEADINGS, *EXTRAS, *(name for names in EXTRAS.values() for name in names)}
AGENTS_ALONE = 'set agents_weight = 1 and parts = "weighted" in assignment.toml'
MISNAMED = ("questions", "question", "preguntas")
KIT_FILES = {"handout", "playground", "readme", "report", "requirements"}
WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com[0-9]|lpt[0-9]")


def load_questions(folder: Path, settings: Settings, edition: int | None = None) -> dict[str, Question]:
    """The questions of the course or kit in `folder`. Raises UsageError with each file's first mistake."""
    if (folder / KIT_QUESTIONS).is_file():
        try:
            return TypeAdapter(dict[str, Question]).validate_json((folder / KIT_QUESTIONS).read_bytes())
        except ValidationError:
            raise UsageError(say("kit.damaged", settings.language, file=KIT_QUESTIONS)) from None
    for path in folder.iterdir():
        if path.name != QUESTIONS_FOLDER and path.name.lower().strip() in MISNAMED and path.is_dir():
            raise UsageError(f"{path.name}/ is not read. Call it {QUESTIONS_FOLDER}, or move it away.")
    if not os.path.lexists(folder / QUESTIONS_FOLDER):
        questions = shipped_questions(settings, edition)
        if settings.scoring.needs_answers and not any(question.weight for question in questions.values()):
            raise UsageError(
                "The assignment has no written question, so no grade would ever be complete. "
                f"Add one to its messages/questions.toml, or {AGENTS_ALONE}."
            )
        return questions
    if not (folder / QUESTIONS_FOLDER).is_dir():
        raise UsageError(f"{QUESTIONS_FOLDER} is a file or a broken link. Make it a folder, or remove it.")
    questions = _read_folder(folder / QUESTIONS_FOLDER)
    if settings.scoring.needs_answers and not any(question.weight for question in questions.values()):
        raise UsageError(
            f"{QUESTIONS_FOLDER}/ has no question with a weight above 0, but the answers can be "
            f"{1 - settings.scoring.agents_share(0, 1):.0%} of the grade. Add one, or {AGENTS_ALONE}. "
            "If you remove the folder, the assignment's own questions count."
        )
    return questions


def asked_in(settings: Settings, language: str, edition: int | None) -> dict[str, Question]:
    """The assignment's questions as that edition words them, without their rubrics."""
    assignment = settings.load_assignment()
    questions, folder = assignment.questions(language), assignment.folder / f"instructor/edition_{edition}"
    for key in questions.keys() & (catalogue(folder, "questions") if folder.is_dir() else ()):
        text = say_from(folder, f"questions.{key}.text", language, **settings.games.model_dump())
        questions[key] = replace(questions[key], text=text)
    return questions


def shipped_questions(settings: Settings, edition: int | None = None) -> dict[str, Question]:
    """The assignment's questions, with their rubrics and model answers. By default, the newest edition."""
    folder, language = settings.load_assignment().folder / "instructor", settings.language
    questions = asked_in(settings, language, edition)

    def guide(stem: str) -> Path | None:
        places = (folder / f"edition_{edition}", folder)  # the newest edition has no folder of its own
        paths = (place / name for place in places for name in (f"{stem}.{language}.md", f"{stem}.md"))
        return next(filter(Path.is_file, paths), None)

    for_all = path.read_text("utf-8").strip() if (path := guide("rubric")) else ""
    for key, question in questions.items():
        _check_key(key, f"The assignment's question {key}")
        if path := guide(key):
            question = parse_guide(read_lines(path), question)
        parts = [question.model_answer and _caution(settings), question.model_answer, for_all]
        questions[key] = replace(question, model_answer="\n\n".join(filter(None, parts)))
    return _written_first(questions)


def written(questions: Mapping[str, Question]) -> dict[str, Question]:
    """Those to which students write an answer."""
    return {key: question for key, question in questions.items() if not question.shows_code}


def _written_first(questions: Mapping[str, Question]) -> dict[str, Question]:
    """So that the third answer in a student's document is to question 3."""
    return written(questions) | dict(questions)


def shares(questions: Mapping[str, Question]) -> dict[str, float]:
    """Each question's share of the answers' mark, from 0 to 1."""
    total = sum(question.weight for question in questions.values())
    return {key: question.weight and question.weight / total for key, question in questions.items()}


def question_files(questions: Mapping[str, Question], language: str = "en") -> dict[str, bytes]:
    """The files of a questions/ folder that reads back as `questions`, by path in the course folder."""
    files = {
        f"{QUESTIONS_FOLDER}/{key}.md": question_source(question, order, language).encode()
        for order, (key, question) in enumerate(questions.items(), start=1)
    }
    return files or {f"{QUESTIONS_FOLDER}/.keep": b""}


def kit_questions(questions: Mapping[str, Question]) -> bytes:
    """The content of the kit's KIT_QUESTIONS, which has no rubric and no model answer."""
    adapter = TypeAdapter(dict[str, Question])
    return adapter.dump_json(dict(questions), include={"__all__": FOR_STUDENTS}, indent=1)


def _caution(settings: Settings) -> str:
    """What opens a shipped model answer, if the course's rules are not those that its figures are for."""
    folder = settings.load_assignment().folder
    if (
        not settings.own
        and (folder / SETTINGS_FILE).is_file()
        and load_settings(folder).games == settings.games
    ):
        return ""  # what a new course is given
    rules, defaults = settings.games.model_dump(), type(settings.games)().model_dump()
    changed = ", ".join(f"`{name}`" for name in rules if rules[name] != defaults[name])
    return changed and say("handout.other_rules", settings.language, settings=changed)


def _read_folder(folder: Path) -> dict[str, Question]:
    paths = sorted(path for path in folder.iterdir() if not LEFT_BY_PROGRAMS.fullmatch(path.name))
    if len(paths) > MOST_QUESTIONS:
        raise UsageError(f"{QUESTIONS_FOLDER}/ has more than {MOST_QUESTIONS} files.")
    questions, mistakes = {}, []
    orders: dict[str, float] = {}
    for path in paths:
        try:
            _check_name(path)
            questions[path.stem], order = parse_question(read_lines(path))
        except UsageError as error:
            mistakes.append(printable(str(error)))
            continue
        if twin := next((key for key in orders if orders[key] == order), None):
            mistakes.append(
                f"{QUESTIONS_FOLDER}/{twin}.md and {path.name} both have order {order:g}. Change one. "
                "A decimal, such as 2.5, puts a question between two others."
            )
        orders[path.stem] = math.inf if order is None else order
    if mistakes:
        raise UsageError("\n".join(mistakes))
    return _written_first({key: questions[key] for key in sorted(questions, key=orders.__getitem__)})


def _check_name(path: Path) -> None:
    """A file's stem is its question's key, which also names an answer file and a column of the marks."""
    name = f"{QUESTIONS_FOLDER}/{path.name}"
    if not path.is_file() or path.suffix != ".md":
        raise UsageError(f"{name} is not read: a question is a file NAME.md. Rename it, or move it away.")
    _check_key(path.stem, name, path.suffix)


def _check_key(key: str, name: str, suffix: str = "") -> None:
    if not KEY.fullmatch(key) or len(key) > MOST_KEY_LETTERS:
        raise UsageError(
            f"{name}: rename it, as in my_question_2{suffix}. A name starts with a letter, and has up to "
            f"{MOST_KEY_LETTERS} small letters without accents, digits and single underscores."
        )
    if key in COLUMNS or key.endswith("_comment"):
        raise UsageError(f"{name}: rename it. In the marks sheet, a column {key} means something else.")
    if key in KIT_FILES:
        raise UsageError(f"{name}: rename it. The kit's own file of that name would pass for an answer.")
    if WINDOWS_DEVICE.fullmatch(key):
        raise UsageError(f"{name}: rename it. Windows allows no file of that name.")
