"""A submission's written answers, as their text. Nothing here is typeset or run."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import PurePosixPath

from grader.core.text import decode
from grader.engine.intake.answers.latex import is_unanswered, without_template
from grader.engine.intake.notebooks import is_notebook, readable_cells, typed_cells

MOST_ANSWER_CHARACTERS = 100_000
MOST_OTHER_TEXTS = 10
HEADING = re.compile(r" {0,3}(#{1,6}|\*\*|<h[1-6]|\\(sub)*section)")
EXERCISE = re.compile(r"ejercicio(?![a-z])", re.I)
TEXT = (".md", ".markdown", ".txt", ".tex")
ATTACHMENTS = (".pdf", ".docx", ".doc", ".odt", ".rtf")
TYPED_ONLINE = ("onlinetext.html", "text.html")  # into Moodle's box, or Canvas's
ANY_QUESTION = ""  # the key of text that could not be sorted by question


@dataclass(frozen=True)
class Answer:
    file: str
    text: str
    latex: bool  # or else Markdown
    caution: str = ""  # for the marker


def find_answers(
    files: Mapping[str, bytes], questions: Sequence[str], handout: Collection[str] = ()
) -> dict[str, list[Answer]]:
    """By question. `handout` holds the `paragraphs` of what the students were given."""
    found: dict[str, list[Answer]] = {}
    others = []
    for path, text, encoding in _texts(files):
        name = PurePosixPath(path)
        key = re.sub(r" ?\([0-9]+\)$", "", name.stem.lower().removesuffix(".tex").removesuffix(".md"))
        latex = name.suffix.lower() == ".tex"
        if key in questions:
            sections = {key: "" if is_unanswered(text) else without_template(text)}
        elif not (sections := _exercises(text, questions, handout)) and (
            name.suffix.lower() in TEXT or name.name in TYPED_ONLINE
        ):
            others += [_answer(path, text, latex, encoding)] if text.strip() else []
        for key, section in sections.items():
            answer, answers = _answer(path, section, latex, encoding), found.setdefault(key, [])
            if answer.text and all(answer.text != other.text for other in answers):
                answers.append(answer)
    for path, line, text in typed_cells(files, "answer"):
        key = line.removesuffix(".tex").removesuffix(".md")
        if key in questions and not found.get(key) and not is_unanswered(text):
            found[key] = [_answer(path, without_template(text), latex=not line.endswith(".md"))]
    if others and not all(found.get(key) for key in questions):  # they may hold what is missing
        found.setdefault(ANY_QUESTION, []).extend(others[:MOST_OTHER_TEXTS])
    return found


def paragraphs(text: str) -> list[str]:
    return [" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", text)]


def _answer(path: str, text: str, latex: bool, encoding: str = "") -> Answer:
    cautions = []
    if "\ufffd" in text:
        cautions.append("It is not UTF-8 text, so some letters show as �.")
    elif encoding:
        cautions.append(f"It is not UTF-8 text, and was read as {encoding}.")
    if len(text) > MOST_ANSWER_CHARACTERS:
        cautions.append(f"Only its first {MOST_ANSWER_CHARACTERS:,} characters are shown. Open the file.")
    return Answer(path, text[:MOST_ANSWER_CHARACTERS].strip(), latex, " ".join(cautions))


def _texts(files: Mapping[str, bytes]) -> Iterator[tuple[str, str, str]]:
    """The path, text and encoding of each file that may hold answers."""
    for path, content in sorted(files.items()):
        if path.lower().endswith(TEXT):
            decoded = decode(content)
            yield path, re.sub(r"\r\n?", "\n", decoded.text), decoded.encoding
        elif PurePosixPath(path).name in TYPED_ONLINE:
            decoded = decode(content)
            yield path, _PageText.of(decoded.text), decoded.encoding
        elif b"ejercicio" in content.lower() and is_notebook(content):
            yield path, "\n\n".join(c.text for c in readable_cells(content) if c.kind == "markdown"), ""


class _PageText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    @classmethod
    def of(cls, page: str) -> str:
        parser = cls()
        with suppress(AssertionError):  # how html.parser refuses a malformed declaration
            parser.feed(page[: 2 * MOST_ANSWER_CHARACTERS])
            parser.close()
        return "".join(parser.pieces)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if re.fullmatch("p|br|div|li|tr|h[1-6]", tag):
            self.pieces.append("\n\n## " if tag.startswith("h") else "\n\n")

    def handle_data(self, data: str) -> None:
        self.pieces.append(data)


def _exercises(text: str, questions: Sequence[str], handout: Collection[str]) -> dict[str, str]:
    """The older hand-in: one file, with each question under a heading that holds the word EJERCICIO.

    A student's own headings look like the handout's, so a section runs on to the next such heading.
    """
    lines = text.split("\n")
    headings = {n: line for n, line in enumerate(lines) if HEADING.match(line) and EXERCISE.search(line)}
    if not headings:
        return {}
    if not (places := _places(headings, len(questions))):
        return {ANY_QUESTION: text}
    sections: dict[str, str] = {}
    for (start, place), end in zip(places.items(), [*list(places)[1:], len(lines)], strict=True):
        section = _without_handout("\n".join(lines[start:end]), handout)
        sections[questions[place]] = f"{sections.get(questions[place], '')}\n\n{section}"
    return sections


def _places(headings: dict[int, str], questions: int) -> dict[int, int]:
    """For each line that starts a section, its question. Nothing, if that is not clear."""
    capitals = {n: line for n, line in headings.items() if "EJERCICIO" in line} or headings
    styles: dict[str, list[int]] = {}  # the handout's headings all begin alike
    for n, line in capitals.items():
        styles.setdefault(EXERCISE.split(line)[0], []).append(n)
    for starts in (*styles.values(), list(capitals)):
        if len(starts) == questions:
            return {start: place for place, start in enumerate(starts)}
    numbers = [
        re.search(r"ejercicio\W{0,5}([0-9]{1,2})\b(?!\.[0-9])", line, re.I) for line in capitals.values()
    ]
    places = [int(number[1]) - 1 for number in numbers if number]
    if len(places) == len(capitals) and places == sorted(places) and 0 <= places[0] <= places[-1] < questions:
        return dict(zip(capitals, places, strict=True))
    return {}


def _without_handout(section: str, handout: Collection[str]) -> str:
    """Less the handout's own paragraphs at either end."""
    blocks = re.split(r"\n\s*\n", section)
    own = [
        n for n, p in enumerate(paragraphs(section)) if p and (p not in handout or "```" in p or "~~~" in p)
    ]
    return "\n\n".join(blocks[own[0] : own[-1] + 1]) if own else ""
