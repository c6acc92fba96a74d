"""A submission's written answers, as their text. Nothing here is typeset or run."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from html.parser import HTMLParser
from itertools import groupby
from pathlib import PurePosixPath

from grader.core.text import decode, unix_newlines
from grader.course.folder import OWN_AGENTS
from grader.engine.intake.answers.latex import CITATION, COLOUR, is_unanswered, without_template
from grader.engine.intake.notebooks import is_notebook, readable_cells, typed_cells
from grader.messages import say

MOST_ANSWER_CHARACTERS = 100_000
MOST_OTHER_TEXTS = 10
HEADING = re.compile(r" {0,3}(#{1,6}|\*\*|<h[1-6]|\\(sub)*section)")
BLANK_LINE = re.compile(r"\n\s*\n")
FENCE = re.compile(r"`{3,}|~{3,}")
FENCE_LINE = re.compile(r"\s*(`{3,}|~{3,})(latex|tex|markdown|md|math|text|python)?\s*", re.I)
FRAME = re.compile(r"\s*(\$\$|\\(begin|end|\[|\])|\|)")  # of a formula or a table, which is kept whole
EXERCISE = re.compile(r"ejercicio(?![a-z])", re.I)
TEXT = (".md", ".markdown", ".txt", ".tex")
ATTACHMENTS = (".pdf", ".docx", ".doc", ".odt", ".rtf")
TYPED_ONLINE = ("onlinetext.html", "text.html")  # into Moodle's box, or Canvas's
ANY_QUESTION = ""  # the key of text that could not be sorted by question


@dataclass(frozen=True)
class Answer:
    """One version of a written answer, and the file that it came from."""

    file: str
    text: str
    latex: bool  # or else Markdown
    encoding: str = ""  # that it was read in; empty for UTF-8
    is_cut: bool = False
    # With the student's own lines that start with %%%, if any. Stored marks rest on a `text` without them.
    whole: str = ""

    @property
    def shown(self) -> str:
        """What its marker reads."""
        return self.whole or self.text

    def cautions(self, language: str) -> list[str]:
        """What its marker should know about how it was read."""
        holds = {
            "lost_letters": "\ufffd" in self.text,
            "encoding": self.encoding and "\ufffd" not in self.text,
            "cut": self.is_cut,
            "cites": CITATION.search(self.text),
            "colour": COLOUR.search(self.text),
        }
        values = {"encoding": self.encoding, "most": MOST_ANSWER_CHARACTERS}
        return [say(f"instructor/page.caution.{key}", language, **values) for key in holds if holds[key]]


def find_answers(
    files: Mapping[str, bytes],
    questions: Sequence[str],
    handout: Collection[str] = (),
    shipped: Sequence[str] = (),
) -> dict[str, list[Answer]]:
    """Every version of each answer, by question, and under ANY_QUESTION the texts that may hold more.

    What students say of their own agents is under OWN_AGENTS, and answers no question.
    `handout` holds the texts that the students were given, which are nobody's answer.
    `shipped` are the assignment's own questions, which a single file may follow though the course has others.
    """
    found: dict[str, list[Answer]] = {}
    keys, unsorted = [*questions, OWN_AGENTS], []
    stems = {_stem(path) for path in files}
    given = {paragraph for text in handout for paragraph in _paragraphs(text)}
    for path, text, encoding in texts_in(files):
        latex = path.lower().endswith(".tex")
        if question := _question_in_name(path, keys, stems):
            sections = {question: without_template(text)}
        else:
            sections = _exercises(text, questions, shipped)
        for key, section in sections.items():
            if not question and key != ANY_QUESTION:
                section = _without_handout(section, given, _given_lines(handout, questions, shipped, key))
            read = _own_file if question else _answer
            answer, versions = read(path, section, latex, encoding), found.setdefault(key, [])
            if answer.text and all(answer.text != other.text for other in versions):
                versions.append(answer)
        if is_notebook(files[path]):
            text = _without_paragraphs(text, {*given, *_paragraphs("\n\n".join(sections.values()))})
        elif sections:
            continue
        if text.strip():
            unsorted.append(_answer(path, text, latex, encoding))
    for path, line, text in typed_cells(files, "answer"):
        key = line.removesuffix(".tex").removesuffix(".md")
        if key in keys and not found.get(key) and not is_unanswered(text):
            found[key] = [_own_file(path, without_template(text), latex=not line.endswith(".md"))]
    if all(found.get(key) for key in questions):  # nothing is missing that a text elsewhere could hold
        unsorted = [answer for answer in unsorted if is_in_answers_folder(answer.file)]
    if unsorted:
        found.setdefault(ANY_QUESTION, []).extend(unsorted[:MOST_OTHER_TEXTS])
    return found


def is_in_answers_folder(path: str) -> bool:
    """Whether the file lies in a folder called answers, at any depth."""
    return "answers" in PurePosixPath(path).parts[:-1]


def _paragraphs(text: str) -> list[str]:
    """The text split at its blank lines, each part on one line with single spaces."""
    return [" ".join(paragraph.split()) for paragraph in BLANK_LINE.split(text)]


def _stem(path: str) -> str:
    """A file's name in lower case, without its suffixes or the number that a second download adds."""
    stem = PurePosixPath(path).stem.lower().removesuffix(".tex").removesuffix(".md")
    return re.sub(r" ?\([0-9]+\)$", "", stem)


def _question_in_name(path: str, questions: Sequence[str], stems: Collection[str]) -> str | None:
    """The question that a file is named for. In answers/, or with one.md there, one_v2.md is too."""
    stem = _stem(path)
    for name in (stem, re.sub(r"_[0-9]{1,2}$", "", stem)):  # Discord makes one_1.md of "one (1).md"
        if name in questions:
            return name
    begun = [key for key in questions if re.match(rf"{re.escape(key)}[\W_]", stem)]
    key = max(begun, key=len, default=None)
    return key if is_in_answers_folder(path) or key in stems else None


def _without_paragraphs(text: str, unwanted: Collection[str]) -> str:
    blocks = zip(BLANK_LINE.split(text), _paragraphs(text), strict=True)
    return "\n\n".join(block for block, paragraph in blocks if paragraph not in unwanted)


def _answer(path: str, text: str, latex: bool, encoding: str = "") -> Answer:
    is_cut = len(text) > MOST_ANSWER_CHARACTERS
    return Answer(path, text[:MOST_ANSWER_CHARACTERS].strip(), latex, encoding, is_cut)


def _own_file(path: str, text: str, latex: bool, encoding: str = "") -> Answer:
    """The answer in a file or cell that is named for its question."""
    whole = _answer(path, "" if is_unanswered(text) else text, latex, encoding)
    bare = re.sub("(?m)^%%.*", "", text)
    if bare == text or is_unanswered(bare):
        return whole
    return replace(_answer(path, bare, latex, encoding), whole=whole.text)


def texts_in(files: Mapping[str, bytes]) -> Iterator[tuple[str, str, str]]:
    """The path, text and encoding of each file that may hold answers. Of a notebook, its Markdown."""
    for path, content in sorted(files.items()):
        if is_notebook(content):
            if b'"markdown"' in content:  # parsing is slow
                yield path, "\n\n".join(c.text for c in readable_cells(content) if c.kind == "markdown"), ""
        elif path.lower().endswith(TEXT):
            decoded = decode(content)
            yield path, unix_newlines(decoded.text), decoded.encoding
        elif PurePosixPath(path).name in TYPED_ONLINE:
            decoded, page = decode(content), _PageText()
            with suppress(AssertionError):  # how html.parser refuses a malformed declaration
                page.feed(decoded.text[: 2 * MOST_ANSWER_CHARACTERS])
                page.close()
            yield path, page.text, decoded.encoding


class _PageText(HTMLParser):
    text = ""

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if re.fullmatch("p|br|div|li|tr|h[1-6]", tag):
            self.text += "\n\n## " if tag.startswith("h") else "\n\n"

    def handle_data(self, data: str) -> None:
        self.text += data


def _exercises(text: str, questions: Sequence[str], shipped: Sequence[str]) -> dict[str, str]:
    """By question, the sections of a text whose headings hold the word EJERCICIO, as in the older handout.

    A student's own headings look like the handout's, so a section runs on to the next such heading.
    """
    lines = text.split("\n")
    headings = {n: line for n, line in enumerate(lines) if HEADING.match(line) and EXERCISE.search(line)}
    if not headings:
        return {}
    if not (places := _places(headings, len(questions))):
        return _exercises(text, shipped, ()) if shipped else {ANY_QUESTION: text}
    sections: dict[str, str] = {}
    for (start, place), end in zip(places.items(), [*list(places)[1:], len(lines)], strict=True):
        section = "\n".join(lines[start:end])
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
            places = _numbered_places(capitals[start] for start in starts)
            is_numbered = sorted(places) == list(range(questions))  # and then perhaps out of order
            return dict(zip(starts, places if is_numbered else range(questions), strict=True))
    places = _numbered_places(capitals.values())
    if len(places) == len(capitals) and places == sorted(places) and 0 <= places[0] <= places[-1] < questions:
        return dict(zip(capitals, places, strict=True))
    return {}


def _numbered_places(headings: Iterable[str]) -> list[int]:
    numbers = (re.search(r"ejercicio\W{0,5}([0-9]{1,2})\b(?!\.[0-9])", line, re.I) for line in headings)
    return [int(number[1]) - 1 for number in numbers if number]


def _given_lines(
    handout: Collection[str], questions: Sequence[str], shipped: Sequence[str], question: str
) -> set[str]:
    """The lines that the older handout has in that question's section."""
    sections = (_exercises(text, questions, shipped) for text in handout)
    texts = (found.get(question, found.get(ANY_QUESTION, "")) for found in sections)
    return {_as_formatted(line) for text in texts for line in text.split("\n")}


def _as_formatted(line: str) -> str:
    """The line without what an editor changes when it saves Markdown: spacing, escapes and kinds of mark."""
    bare = re.sub(r"^\s*[-+]\s", "*", unicodedata.normalize("NFC", line))
    return re.sub(r"[\s\\]", "", bare).replace("_", "*")


def _without_handout(section: str, given_paragraphs: Collection[str], given_lines: Collection[str]) -> str:
    """The section without the handout's own lines at either end. A fence that is cut into is mended."""
    lines = section.split("\n")
    own: list[int] = []
    for _, group in groupby(range(len(lines)), lambda number: not lines[number].strip()):
        numbers = list(group)
        if " ".join(" ".join(lines[number] for number in numbers).split()) in given_paragraphs:
            continue
        typed = [n for n in numbers if lines[n].strip() and not FENCE_LINE.fullmatch(lines[n])]
        own += [number for number in typed if _as_formatted(lines[number]) not in given_lines]
    if not own:
        return ""
    start, end = own[0], own[-1] + 1
    while start > 0 and FRAME.match(lines[start - 1]):
        start -= 1
    while end < len(lines) and FRAME.match(lines[end]):
        end += 1
    before, kept = lines[:start], lines[start:end]
    if opening := _open_fence(before):
        kept.insert(0, opening)
    if opening := _open_fence(kept):
        kept.append("".join(FENCE.findall(opening)))
    return "\n".join(kept)


def _open_fence(lines: Iterable[str]) -> str:
    """The start of the fence that these lines leave open, if any."""
    fences = [line[fence.start() :] for line in lines for fence in FENCE.finditer(line)]
    return fences[-1] if len(fences) % 2 else ""
