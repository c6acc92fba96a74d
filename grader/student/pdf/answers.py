"""The files of report_template/answers/, checked and ready for either engine."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from grader.core.capped import TooCostlyError
from grader.core.errors import UsageError
from grader.core.text import UNKNOWN, decode, normalised, plain_name, printable, unix_newlines
from grader.course.folder import ANSWERS_FOLDER, REPORT_TEMPLATE, Course, with_own_agents
from grader.course.starting_files import answer_template
from grader.engine.intake.answers import latex
from grader.engine.intake.answers.document import Document, Reader
from grader.engine.intake.answers.pandoc import Pandoc
from grader.engine.intake.downloads.containers import list_entries
from grader.engine.reporting.citations import citable, keys_cited
from grader.messages import say
from grader.student.pdf import fragments
from grader.student.pdf.fragments import FIGURES
from grader.student.pdf.mistakes import Finding, Surroundings, findings_in
from grader.student.practice.session import Practice

MOST_BYTES = 100_000  # some 15,000 words
TYPST_PREAMBLE = fragments.TYPST_PREAMBLE


@dataclass(frozen=True)
class Answer:
    """One answer file, as it was typed and for each engine.

    `typst` is a fragment with its numbers filled in. It needs TYPST_PREAMBLE earlier in the same file,
    and `read_figures` in /answers/ of the project. Its headings are bold lines.
    """

    name: str  # of its file
    source: str
    latex: str  # of a .tex file, with each line at its number
    typst: str
    needs_tex: bool  # it has TikZ or the like, which `typst` shows as typed
    comments: list[tuple[int, str]]  # the line and the words of each % comment that reads like prose
    preamble: list[str]  # the lines that `latex` needs there

    @property
    def path(self) -> str:
        """Its path in the course folder."""
        return f"{ANSWERS_FOLDER}/{self.name}"


def typeset_markdown(
    text: str, engine: Literal["latex", "typst"], language: str = "en", figures: Collection[str] = ()
) -> str:
    """The course's own Markdown, such as a question or the handout, as a fragment for that engine.

    Headings keep their levels. A Typst fragment needs TYPST_PREAMBLE, and `figures` in /answers/.
    """
    with Pandoc() as pandoc:
        reader = Reader(pandoc, language)
        document = reader.read(text, is_latex=False)
        if engine == "latex":
            return fragments.as_latex(document, reader, ())
        return fragments.as_typst(document, reader, figures, headings=True)


def practice_numbers(course: Course, practice: Practice) -> dict[str, str]:
    """The numbers that the answers can cite, as they are printed."""
    cited = keys_cited(source for _, source in read_sources(course)[0].values())
    return citable(practice.graded.result, practice.setup.ladders, practice.compared, cited)


def read_answers(course: Course, numbers: Mapping[str, str]) -> tuple[dict[str, Answer], list[str]]:
    """The answers by question, leaving out the unanswered, and warnings about them.

    `numbers` are those that an answer may cite. If a mistake must be fixed, raises UsageError with all.
    """
    answers, findings = review_answers(course, numbers)
    if any(finding.must_fix for finding in findings):
        raise UsageError("\n".join(finding.labelled(course.settings.language) for finding in findings))
    return answers, [finding.text for finding in findings]


def review_answers(course: Course, numbers: Mapping[str, str]) -> tuple[dict[str, Answer], list[Finding]]:
    """The answers by question, and all that is wrong with any of them. It needs no TeX."""
    sources, findings = read_sources(course)
    if not sources:
        return {}, findings
    around = surroundings(course, numbers, [source for _, source in sources.values()])
    answers, name = {}, ""
    try:
        with Pandoc() as pandoc:
            reader = Reader(pandoc, course.settings.language, numbers)
            documents = {}
            for key, (name, source) in sources.items():  # all first, since one may refer to a later one
                documents[key] = reader.read(source, name.endswith(".tex"))
            for key, (name, source) in sources.items():
                answers[key] = _answer(name, source, documents[key], reader, around)
                findings += findings_in(name, source, documents[key], course.prompts[key].words, around)
    except TooCostlyError:
        cause = say("answers.mistake.endless", course.settings.language)
        findings.append(Finding(f"{ANSWERS_FOLDER}/{name}: {cause}", must_fix=True))
    return answers, findings


def surroundings(course: Course, numbers: Mapping[str, str] | None, sources: list[str]) -> Surroundings:
    """What the answers `sources` can refer to in this course folder."""
    files = {plain_name(path.name): path for path in _answer_paths(course) if path.is_file()}
    path = course.folder / REPORT_TEMPLATE
    template = decode(path.read_bytes()).text if path.is_file() else ""
    return Surroundings(course.settings.language, numbers, files, sources, template)


def read_figures(course: Course, answers: Mapping[str, Answer]) -> dict[str, bytes]:
    """The images beside the answers that some answer names, by file name."""
    text = "\n".join(answer.source for answer in answers.values())
    text += normalised(unquote(text))  # Markdown writes a space as %20
    figures = [path for path in _answer_paths(course) if path.suffix.lower() in FIGURES and path.is_file()]
    return {plain_name(path.name): path.read_bytes() for path in figures if plain_name(path.stem) in text}


def _answer_paths(course: Course) -> list[Path]:
    folder = course.folder / ANSWERS_FOLDER
    return list_entries(folder) if folder.is_dir() else []


def _source(path: Path, name: str, language: str) -> str:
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


def read_sources(course: Course) -> tuple[dict[str, tuple[str, str]], list[Finding]]:
    """The file name and the text of each answer, in the order of the questions, and faults of the files."""
    found: dict[str, tuple[str, str]] = {}
    findings: list[Finding] = []
    for path in _answer_paths(course):
        try:
            findings += map(Finding, _add_source(path, course, found))
        except UsageError as error:
            findings.append(Finding(printable(str(error)), must_fix=True))
    return {key: found[key] for key in course.prompts if key in found}, findings


def _add_source(path: Path, course: Course, found: dict[str, tuple[str, str]]) -> Iterator[str]:
    """Add the file to `found` if it is an answer, and yield warnings. Raises UsageError if it is no use."""
    name, key, suffix = f"{ANSWERS_FOLDER}/{plain_name(path.name)}", path.stem.lower(), path.suffix.lower()
    language = course.settings.language
    if suffix in FIGURES:
        return
    if path.is_dir() or key not in course.prompts or suffix not in (".tex", ".md"):
        if path.is_dir() or not latex.is_unanswered(decode(path.read_bytes()[:MOST_BYTES]).text):
            yield printable(say("answers.stray", language, file=name, keys=", ".join(course.prompts)))
        return
    source = _source(path, name, language)
    if line := _first_edited_template_line(source, key, course):
        yield say("answers.on_template_line", language, file=name, line=line)
    if latex.is_unanswered(source):
        return
    if key in found:
        first = f"{ANSWERS_FOLDER}/{found[key][0]}"
        raise UsageError(say("answers.two_answers", language, first=first, second=name))
    found[key] = key + suffix, source


def _answer(name: str, source: str, document: Document, reader: Reader, around: Surroundings) -> Answer:
    body = fragments.as_latex(document, reader, around.figures)
    return Answer(
        name,
        source,
        body,
        fragments.as_typst(document, reader, around.figures),
        any(mistake.kind in ("as_typed", "unreadable") for mistake in document.mistakes),
        [(line, text) for line, text in document.comments if latex.is_prose(text)],
        fragments.latex_preamble(source, body),
    )
