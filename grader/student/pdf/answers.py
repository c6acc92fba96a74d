"""The files of report_template/answers/, as LaTeX that is ready to typeset."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import CalledProcessError
from typing import Literal
from urllib.parse import unquote

from grader.core.errors import UsageError
from grader.core.text import UNKNOWN, decode, line_at, plain_name, unix_newlines
from grader.course.folder import ANSWERS_FOLDER, Course, with_own_agents
from grader.course.starting_files import answer_template
from grader.engine.intake.answers import latex, pandoc
from grader.engine.intake.downloads.containers import list_entries
from grader.messages import say
from grader.student.pdf import markdown
from grader.student.pdf.characters import normalised, with_maths_accents
from grader.student.pdf.results import with_numbers

FIGURES = (".png", ".jpg", ".jpeg", ".pdf")
MOST_BYTES = 100_000  # some 15,000 words
# An answer may ask for these. The template has the usual others, and the rest would restyle the report.
ON_REQUEST = re.compile(
    "algorithm(ic|2e)?|algpseudocode|bbm|cancel|dsfont|listings|mathrsfs|multirow|pgfplots|siunitx|subcaption"
    "|tabularx|tcolorbox|tikz"
)
REQUEST = re.compile(r"\\(usepackage|usetikzlibrary|documentclass)\s*(?:\[[^\]]*\])?\s*\{([^{}]*)\}")
# A chat window shows an align inside a display, and LaTeX refuses it.
NESTED_DISPLAY = re.compile(
    r"(?:\\\[|\$\$)(\s*\\begin\{((?:align|equation|gather)\*?)\}(?:(?!\\end\{\2\}).)*\\end\{\2\}\s*)(?:\\\]|\$\$)",
    re.S,
)
# What these extensions would drop, or take for something else, is text in an answer.
MARKDOWN = (
    "markdown+tex_math_single_backslash+lists_without_preceding_blankline-blank_before_header"
    "-auto_identifiers-yaml_metadata_block-pandoc_title_block-citations-raw_html-native_divs-native_spans"
    "-latex_macros-example_lists-multiline_tables-simple_tables-superscript-subscript-strikeout"
)
TYPST_PREAMBLE = "#let horizontalrule = line(length: 100%, stroke: 0.4pt)\n"


@dataclass(frozen=True)
class Answer:
    """One answer file, as it was typed and for each engine. `comments` and `lost` are (line, text).

    `typst` is a fragment with its numbers filled in. It needs TYPST_PREAMBLE earlier in the same file, and
    `read_figures` in /answers/ of the project. Its headings are bold lines.
    """

    name: str  # of its file
    source: str
    latex: str  # of a .tex file, with each line at its number
    typst: str
    needs_tex: bool  # it has TikZ or the like, which `typst` shows as typed
    comments: list[tuple[int, str]]
    preamble: list[str]
    lost: list[tuple[int, str]]  # words that pandoc dropped

    @property
    def path(self) -> str:
        """Its path in the course folder."""
        return f"{ANSWERS_FOLDER}/{self.name}"


def typeset_markdown(text: str, engine: Literal["latex", "typst"]) -> str:
    """The course's own Markdown, such as a question or the handout, as a fragment for that engine.

    Headings keep their levels. A Typst fragment needs TYPST_PREAMBLE.
    """
    return pandoc.convert(normalised(text), MARKDOWN, engine).replace(" % do not increment counter", "")


def read_answers(course: Course, numbers: Mapping[str, str]) -> tuple[dict[str, Answer], list[str]]:
    """The answers by question, leaving out the unanswered, and warnings about the files.

    `numbers` are those that an answer may cite. Raises UsageError for a file that cannot be used,
    and for two answers to one question.
    """
    language, warnings = course.settings.language, []
    answers: dict[str, Answer] = {}
    questions = course.prompts
    for path in _answer_paths(course):
        name, key = f"{ANSWERS_FOLDER}/{plain_name(path.name)}", path.stem.lower()
        if path.suffix.lower() in FIGURES:
            continue
        if key not in questions or path.suffix.lower() not in (".tex", ".md"):
            if path.is_dir() or not latex.is_unanswered(decode(path.read_bytes()[:MOST_BYTES]).text):
                warnings.append(say("answers.stray", language, file=name, keys=", ".join(questions)))
            continue
        source = _read(path, name, language)
        if line := _first_edited_template_line(source, key, course):
            warnings.append(say("answers.on_template_line", language, file=name, line=line))
        if latex.is_unanswered(source):
            continue
        if key in answers:
            raise UsageError(say("answers.two_answers", language, first=answers[key].path, second=name))
        answers[key] = _answer(course, key + path.suffix.lower(), source, numbers)
        warnings += [
            say(f"answers.{kind}", language, file=name, line=line, text=text[:60])
            for kind, found in (("comment", answers[key].comments), ("lost", answers[key].lost))
            for line, text in found
        ]
    return {key: answers[key] for key in questions if key in answers}, warnings


def read_figures(course: Course, answers: Mapping[str, Answer]) -> dict[str, bytes]:
    """The images beside the answers that some answer names, by file name."""
    text = "\n".join(answer.source for answer in answers.values())
    text += normalised(unquote(text))  # Markdown writes a space as %20
    figures = [path for path in _answer_paths(course) if path.suffix.lower() in FIGURES and path.is_file()]
    return {plain_name(path.name): path.read_bytes() for path in figures if plain_name(path.stem) in text}


def _answer_paths(course: Course) -> list[Path]:
    folder = course.folder / ANSWERS_FOLDER
    return list_entries(folder) if folder.is_dir() else []


def _read(path: Path, name: str, language: str) -> str:
    if path.stat().st_size > MOST_BYTES:
        raise UsageError(say("answers.too_long", language, file=name, limit=MOST_BYTES // 1000))
    decoded = decode(path.read_bytes())
    if decoded.encoding == UNKNOWN or "\0" in decoded.text:
        raise UsageError(f"{name}: {say('report.student.encoding', language)}")
    return normalised(unix_newlines(decoded.text))


def _first_edited_template_line(source: str, key: str, course: Course) -> int | None:
    """The number of the first %% line with words of the student's own, which the report would leave out."""
    shipped = course.settings.load_assignment().questions  # the file may date from another language
    templates = answer_template(course.prompts[key], course.settings.language)
    for code in ("en", "es"):
        if question := with_own_agents(shipped(code), code).get(key):
            templates += answer_template(question, code) + say("kit.expected_length", code, words=0)
    known = set(latex.PROSE.findall(templates))
    for number, line in enumerate(source.split("\n"), start=1):
        if line.startswith("%%") and len(set(latex.PROSE.findall(line)) - known) >= latex.FEWEST_WORDS:
            return number
    return None


def _answer(course: Course, name: str, source: str, numbers: Mapping[str, str]) -> Answer:
    language, path = course.settings.language, f"{ANSWERS_FOLDER}/{name}"
    own = latex.without_template(source)
    is_markdown = name.endswith(".md") and not re.match(r"\s*(```(la)?tex\s*)?\\documentclass", own)
    lost = []
    if is_markdown:
        shielded = markdown.shielded(own)
        body = course.cache().get_or_compute(
            str,
            ("markdown", shielded),
            lambda: markdown.unshielded(typeset_markdown(shielded, "latex")),
        )
        lost = sorted(markdown.lost_words(own, body))
        comments = [  # in its maths, which pandoc passes on as it is
            (line_at(own, max(own.find(text[:20]), 0)), text) for _, text in latex.prose_in_comments(body)
        ]
    elif line := latex.markdown_line(own):
        raise UsageError(
            say("answers.is_markdown", language, file=path, line=line, new=Path(name).stem + ".md")
        )
    else:
        body, comments = latex.document_body(own), latex.prose_in_comments(own)
    body = REQUEST.sub(lambda request: "\n" * request[0].count("\n"), latex.with_percent_signs(body))
    body = NESTED_DISPLAY.sub(r"\1", latex.with_about_signs(body))
    typst = ""
    with suppress(CalledProcessError):  # `check_answer` names the cause
        typst = pandoc.convert(with_numbers(body, numbers), "latex", "typst")
    needs_tex = "{tikzpicture}" in body
    return Answer(name, source, with_maths_accents(body), typst, needs_tex, comments, _preamble(own), lost)


def _preamble(text: str) -> list[str]:
    """The lines that load the packages and TikZ libraries that an answer asks for and may have."""
    code = latex.commands_only(text)
    asked = [(kind, name.strip()) for kind, names in REQUEST.findall(code) for name in names.split(",")]
    if "{tikzpicture}" in code:
        asked.append(("usepackage", "tikz"))
    lines = [  # assistants ask for many packages that they never use, so one that is missing is no error yet
        rf"\IfFileExists{{{name}.sty}}{{\usepackage{{{name}}}}}{{}}"
        for kind, name in asked
        if kind == "usepackage" and ON_REQUEST.fullmatch(name)
    ]
    libraries = [name for kind, name in asked if kind == "usetikzlibrary" and re.fullmatch(r"[\w.]+", name)]
    return lines + [rf"\usepackage{{tikz}}\usetikzlibrary{{{name}}}" for name in libraries]
