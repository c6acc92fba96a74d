"""The files of report_template/answers/, ready for either engine."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from grader.core.capped import TooCostlyError
from grader.core.text import UNKNOWN, decode, normalised, plain_name, printable, unix_newlines
from grader.course.folder import ANSWERS_FOLDER, Course, with_own_agents
from grader.course.starting_files import answer_template
from grader.engine.intake.answers import latex
from grader.engine.intake.answers.document import Document, Reader, unread
from grader.engine.intake.answers.finding import MOST_ANSWER_CHARACTERS
from grader.engine.intake.answers.pandoc import Pandoc
from grader.engine.intake.answers.tree import Node
from grader.engine.intake.downloads.containers import list_entries
from grader.engine.reporting.citations import citable, keys_cited
from grader.messages import say
from grader.student.pdf import fragments
from grader.student.pdf.engine import Engine, TypesetError
from grader.student.pdf.fragments import FIGURES
from grader.student.pdf.mistakes import warnings_about
from grader.student.practice.session import Practice

WORD = re.compile(r"[^\W\d_]{2,}")


@dataclass(frozen=True)
class Answer:
    """One answer file, as it was typed and for each engine."""

    name: str  # of its file
    source: str
    # To write it for each engine, from the most faithful way to the answer as typed.
    ways: dict[Engine, list[Callable[[], str]]]
    document: Document

    @property
    def path(self) -> str:
        """Its path in the course folder."""
        return f"{ANSWERS_FOLDER}/{self.name}"


def typeset_markdown(text: str, engine: Engine, language: str = "en", figures: Collection[str] = ()) -> str:
    """The course's own Markdown, such as a question or the handout, as a fragment for that engine."""
    with Pandoc() as pandoc:
        reader = Reader(pandoc, language)
        document = reader.read(text, is_latex=False)
        if engine == Engine.TEX:
            return fragments.as_latex(document.for_tex, reader, figures)
        return fragments.as_typst(document.blocks, reader, figures, headings=True)


def practice_numbers(course: Course, practice: Practice) -> dict[str, str]:
    """The numbers that the answers can cite, as they are printed."""
    cited = keys_cited(source for _, source in _sources(course)[0].values())
    return citable(practice.graded.result, practice.setup.ladders, practice.compared, cited)


def review_answers(course: Course, numbers: Mapping[str, str]) -> tuple[dict[str, Answer], list[str]]:
    """The answers by question, leaving out the unanswered, and warnings about them. It runs no TeX.

    `numbers` are those that an answer may cite.
    """
    sources, warnings = _sources(course)
    figures = read_figures(course, [source for _, source in sources.values()])
    answers, pandoc = {}, Pandoc()
    reader = Reader(pandoc, course.settings.language, numbers)
    for key, (name, source) in sources.items():
        try:
            with pandoc:
                document = reader.read(source, name.endswith(".tex"))
        except TooCostlyError:
            document = unread(source)
        answers[key] = _answer(name, source, document, reader, figures)
        warnings += warnings_about(name, source, document, reader, figures, course.prompts[key].words)
    return answers, warnings


def read_figures(course: Course, sources: Iterable[str]) -> dict[str, bytes]:
    """The images beside the answers that one of these texts names, and that are what their suffix says."""
    text = "\n".join(sources)
    text += normalised(unquote(text))  # Markdown writes a space as %20
    named = [
        p
        for p in _paths(course)
        if p.suffix.lower() in FIGURES and p.is_file() and plain_name(p.stem) in text
    ]
    return {
        plain_name(path.name): content
        for path in named
        if (content := path.read_bytes()).startswith(FIGURES[path.suffix.lower()])
    }


def _answer(name: str, source: str, document: Document, reader: Reader, figures: Collection[str]) -> Answer:
    as_typed = unread(latex.with_numbers(source, reader.numbers)).blocks
    to_write = {Engine.TEX: [document.for_tex, document.blocks], Engine.TYPST: [document.blocks]}

    def written(engine: Engine, blocks: list[Node]) -> str:
        write = fragments.as_latex if engine == Engine.TEX else fragments.as_typst
        try:
            with reader.pandoc:
                return write(blocks, reader, figures)
        except TooCostlyError as error:
            raise TypesetError(str(error), f"answers/{name}") from None

    ways: dict[Engine, list[Callable[[], str]]] = {
        engine: [partial(written, engine, blocks) for blocks in (*trees, as_typed)]
        for engine, trees in to_write.items()
    }
    return Answer(name, source, ways, document)


def _paths(course: Course) -> list[Path]:
    folder = course.folder / ANSWERS_FOLDER
    return list_entries(folder) if folder.is_dir() else []


def _sources(course: Course) -> tuple[dict[str, tuple[str, str]], list[str]]:
    """The file name and the text of each answer, in the order of the questions, and faults of the files."""
    found: dict[str, tuple[str, str]] = {}
    warnings = []
    for path in (path for path in _paths(course) if path.suffix.lower() not in FIGURES):
        key, suffix = path.stem.lower(), path.suffix.lower()
        decoded = decode(path.read_bytes() if path.is_file() else b"")
        source = normalised(unix_newlines(decoded.text[:MOST_ANSWER_CHARACTERS]))
        is_written = not latex.is_unanswered(source)
        is_answer = key in course.prompts and suffix in (".tex", ".md")
        faults = {
            "stray": path.is_dir() or (is_written and not is_answer),
            "too_long": is_answer and len(decoded.text) > MOST_ANSWER_CHARACTERS,
            "encoding": is_answer and (decoded.encoding == UNKNOWN or "\0" in decoded.text),
            "on_template_line": is_answer and _has_edited_template_line(source, key, course),
            "two_answers": is_answer and is_written and key in found,
        }
        values = {
            "file": printable(f"{ANSWERS_FOLDER}/{plain_name(path.name)}"),
            "keys": ", ".join(course.prompts),
            "most": MOST_ANSWER_CHARACTERS,
        }
        warnings += [say(f"answers.{f}", course.settings.language, **values) for f in faults if faults[f]]
        if is_answer and is_written:
            name, before = found.get(key, (key + suffix, ""))
            found[key] = name, f"{before}\n\n{source}" if before else source
    return {key: found[key] for key in course.prompts if key in found}, warnings


def _has_edited_template_line(source: str, key: str, course: Course) -> bool:
    """Whether a %% line has words of the student's own, which the report would leave out."""
    shipped = course.settings.load_assignment().questions  # the file may date from another language
    templates = answer_template(course.prompts[key], course.settings.language)
    for code in ("en", "es"):
        if question := with_own_agents(shipped(code), code).get(key):
            templates += answer_template(question, code) + say("answers.earlier_template", code)
    known = set(WORD.findall(templates))
    return any(len(set(WORD.findall(line)) - known) > 1 for line in latex.TEMPLATE_LINE.findall(source))
