"""One question as a Markdown file: reading it and writing it. docs/questions.md describes the format.

All three headings must be there. So a misspelt one is an error, and never lets a rubric or a model answer
run on into the question, which students read.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from grader.assignment import Question, Rubric, RubricItem
from grader.core.errors import UsageError
from grader.core.text import fold, read_text, suggest, unix_newlines

MOST_BYTES = 100_000
MOST_VALUE = 10_000
QUESTION, RUBRIC, MODEL_ANSWER = "Question", "Rubric", "Model answer"
HEADINGS = {"en": (QUESTION, RUBRIC, MODEL_ANSWER), "es": ("Pregunta", "Rúbrica", "Respuesta modelo")}
SECTIONS = {
    fold(heading): section
    for headings in HEADINGS.values()
    for heading, section in zip(headings, HEADINGS["en"], strict=True)
}
SETTINGS = ("order", "weight", "words", "out_of", "shows")
SHOWS = {"answer": False, "respuesta": False, "code": True, "codigo": True}  # whether that is the code
FOR_THE_MARKER = ("rubric", "rubrica", "model_answer", "respuesta_modelo", "solution", "solucion")

HEADING = re.compile(r" {0,3}#{1,6}(?!#)\s*(.*)")
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
FENCE = re.compile(r"\s*(```|~~~)[^`]*$")
BULLET = re.compile(r"\s*[-*+]\s")
ITEM = re.compile(r"\s*[-*+]\s+(?P<name>[\w-]+)\s*\((?P<points>[^()]*)\)\s*:(?P<text>.*)")
NUMBER = re.compile(r"[+-]?(?![1-9][0-9]*,[0-9]{3}$)([0-9]+([.,][0-9]+)?|[.,][0-9]+)")  # 1,500 is unclear


@dataclass(frozen=True)
class Line:
    """A line of a file, which knows where it is."""

    file: str
    number: int
    text: str

    def mistake(self, problem: str) -> UsageError:
        """An error that names this line."""
        return UsageError(f"{self.file}, line {self.number}: {problem}")


def read_lines(path: Path) -> list[Line]:
    """A file's lines. Raises UsageError if it is too large, or is not text."""
    name = f"{path.parent.name}/{path.name}"
    if path.stat().st_size > MOST_BYTES:
        raise UsageError(f"{name} is larger than {MOST_BYTES // 1000} kB.")
    texts = unix_newlines(read_text(path).text).split("\n")
    lines = [Line(name, number, text) for number, text in enumerate(texts, start=1)]
    for line in lines:
        if control := CONTROL.search(line.text):
            raise line.mistake(f"it holds the control character U+{ord(control[0]):04X}. Type it again.")
    return lines


def parse_question(lines: Sequence[Line]) -> tuple[Question, float | None]:
    """The question, and its `order` if it has one. Raises UsageError at the first mistake."""
    first = next((line for line in lines if line.text.strip()), lines[0])
    title = re.fullmatch(r"#\s*([^#\s].*)", first.text.strip())
    if not title:
        raise first.mistake("the file must start with the question's title, as in: # The decision problem")
    top, sections = _split(lines[first.number :], HEADINGS["en"], lines[-1])
    settings = _settings(top)
    _check_that_students_may_read(sections[QUESTION])
    if not (text := _text(sections[QUESTION])):
        raise sections[QUESTION][0].mistake("there is no question under this heading.")
    question = Question(
        title=title[1],
        text=text,
        weight=settings.get("weight", 1.0),
        words=int(settings.get("words", 0)),
        rubric=_rubric(sections[RUBRIC], settings),
        model_answer=_text(sections[MODEL_ANSWER]),
        shows_code=bool(settings.get("shows")),
    )
    return question, settings.get("order")


def parse_guide(lines: Sequence[Line], question: Question) -> Question:
    """`question` with what a file of an assignment's instructor/ adds, which has no title or question.

    A file with none of the headings is all model answer.
    """
    if not any(map(_section_of, lines)):
        answer = "\n".join(line.text for line in lines).strip()
        return replace(question, model_answer=answer)
    top, sections = _split(lines, (RUBRIC, MODEL_ANSWER), lines[-1])
    settings = _settings(top)
    return replace(
        question,
        weight=settings.get("weight", question.weight),
        words=int(settings.get("words", question.words)),
        rubric=_rubric(sections[RUBRIC], settings),
        model_answer=_text(sections[MODEL_ANSWER]),
        shows_code=bool(settings.get("shows", question.shows_code)),
    )


def question_source(question: Question, order: int, language: str) -> str:
    """The text of the question's file, with its headings in `language`."""
    values = (order, question.weight, question.words, question.rubric.out_of)
    written = [*map(_written, values), "code" if question.shows_code else ""]
    settings = "\n".join(f"{name}: {value}" for name, value in zip(SETTINGS, written, strict=True) if value)
    items = "\n".join(
        f"- {item.name} ({_written(item.points)}): {' '.join(item.text.split())}"
        for item in question.rubric.items
    )
    blocks = [f"# {question.title}", settings]
    for heading, text in zip(HEADINGS[language], (question.text, items, question.model_answer), strict=True):
        blocks += [f"## {heading}", text]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _written(number: float) -> str:
    """In full, with no exponent and no needless ".0"."""
    return format(Decimal(str(number)), "f").removesuffix(".0")


def _section_of(line: Line) -> str | None:
    heading = HEADING.fullmatch(line.text)
    return SECTIONS.get(fold(heading[1])) if heading else None


def _split(
    lines: Sequence[Line], wanted: Sequence[str], last: Line
) -> tuple[list[Line], dict[str, list[Line]]]:
    """The lines above the first heading, and each section's lines, of which the first is its heading."""
    top: list[Line] = []
    sections: dict[str, list[Line]] = {}
    current = top
    for line in lines:
        if section := _section_of(line):
            if section in sections or section not in wanted:
                raise line.mistake(f'the heading "{section}" is here once too often.')
            current = sections[section] = []
        current.append(line)
    for section in wanted:
        if section not in sections:
            fix = f'the heading "## {section}" is missing. It must be there, even with nothing under it.'
            strangers = (line for line in lines if line.text.startswith("#") and not _section_of(line))
            if stranger := next(strangers, None):
                raise stranger.mistake(f'"{stranger.text[:40]}" is not a known heading, and {fix}')
            raise last.mistake(fix)
    return top, sections


def _text(section: Sequence[Line]) -> str:
    return "\n".join(line.text for line in section[1:]).strip()


def _check_that_students_may_read(section: Sequence[Line]) -> None:
    """Refuse what looks meant for the marker, or not meant to be shown."""
    in_code = False
    for line in section[1:]:
        in_code ^= bool(FENCE.match(line.text))
        is_heading = not in_code and HEADING.fullmatch(line.text)
        is_labelled = fold(line.text.partition(":")[0]) in FOR_THE_MARKER
        item = ITEM.fullmatch(line.text)
        has_points = item and re.search("[0-9]", item["points"])  # unlike "- Part (a): ..."
        if is_heading or is_labelled or has_points or "<!--" in line.text:
            raise line.mistake(
                f'students would read "{line.text.strip()[:40]}". A question holds no heading, comment, '
                'rubric item or solution. Reword it, or move it under "## Rubric" or "## Model answer".'
            )
    if in_code:
        raise section[0].mistake("a block of code in this question is never closed.")


def _number(text: str, name: str, line: Line, lowest: float = 0) -> float:
    typed = text.strip().replace("−", "-")
    if not NUMBER.fullmatch(typed) or not lowest <= (value := float(typed.replace(",", "."))) <= MOST_VALUE:
        raise line.mistake(f'{name} is "{typed[:40]}", and should be a number from {lowest} to {MOST_VALUE}.')
    return value


def _settings(lines: Sequence[Line]) -> dict[str, float]:
    settings: dict[str, float] = {}
    for line in lines:
        if not line.text.strip():
            continue
        typed, colon, value = line.text.replace("=", ":").partition(":")
        name = fold(typed)
        if not colon:
            raise line.mistake('only settings go here, as in "weight: 2". Text goes under "## Question".')
        if name not in SETTINGS:
            raise line.mistake(f'"{typed.strip()[:40]}" is not a setting. {suggest(name[:40], SETTINGS)}')
        if name in settings:
            raise line.mistake(f"{name} is set twice.")
        if name == "shows" and fold(value) not in SHOWS:
            raise line.mistake(f'shows is "{value.strip()[:40]}", and should be "code" or "answer".')
        settings[name] = SHOWS[fold(value)] if name == "shows" else _number(value, name, line)
        if name == "out_of" and not settings[name]:
            raise line.mistake("out_of must be more than 0.")
        if name == "words" and not value.strip().isdigit():
            raise line.mistake("words should be a whole number, in digits alone.")
    return settings


def _rubric(section: Sequence[Line], settings: dict[str, float]) -> Rubric:
    entries: list[list[Line]] = []  # each item's first line, and the indented lines that go on from it
    for line in section[1:]:
        if entries and line.text[:1].isspace() and not BULLET.match(line.text):
            entries[-1].append(line)
        elif line.text.strip():
            entries.append([line])
    items: dict[str, RubricItem] = {}
    for first, *rest in entries:
        found = ITEM.fullmatch(first.text)
        text = " ".join(" ".join([found["text"], *(line.text for line in rest)]).split()) if found else ""
        if not found or not text:
            raise first.mistake(
                'a rubric item has a one-word name, points and a text, as in "- goal (2): States the goal". '
                'Indent a line that goes on. Notes for the marker go under "## Model answer".'
            )
        name = found["name"]
        if name in items:
            raise first.mistake(f"two items are called {name}. Marks refer to an item by its name.")
        items[name] = RubricItem(name, _number(found["points"], f"({name})", first, -MOST_VALUE), text)
    full_marks = Rubric(tuple(items.values())).most
    return Rubric(tuple(items.values()), settings.get("out_of", full_marks or Rubric.out_of))
