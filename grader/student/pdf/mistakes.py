"""Everything that is wrong with an answer, each told as its file and line, its cause and its fix."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path, PurePosixPath

from grader.core.text import line_at, printable
from grader.course.folder import ANSWERS_FOLDER
from grader.engine.intake.answers import commands, latex
from grader.engine.intake.answers.document import Document, line_of
from grader.engine.intake.answers.tree import Mistake, nodes_in
from grader.messages import say
from grader.student.pdf.characters import unprintable
from grader.student.pdf.fragments import FIGURES, GRAPHICS, figure_named
from grader.student.pdf.tex_check import tex_mistakes

# With these the report is still built. Any other mistake would stop TeX.
WARNINGS = (
    "as_typed", "bare_brackets", "comment", "html", "label_twice", "lost", "many_words", "no_label",
    "unprintable", "unreadable",
)  # fmt: skip
UNKNOWN_NAMES = ("unknown_command", "unknown_environment", "colour", "column")
REFERENCE = re.compile(r"\\(?:(?:eq|auto|page)?ref|cite)\s*(?:\[[^\[\]]*\])?\{([^{}]*)\}")
LABEL = re.compile(r"\\(?:label|bibitem)\s*(?:\[[^\[\]]*\])?\{([^{}]*)\}")
SIGNATURES = {".png": b"\x89PNG", ".jpg": b"\xff\xd8", ".jpeg": b"\xff\xd8", ".pdf": b"%PDF"}
DEEPEST_LIST = 4  # in TeX
FAR_PAST = 2  # times the expected length
MOST_MISTAKES = 50  # of one answer


@dataclass(frozen=True)
class Finding:
    """What to tell the student about one mistake. No report is built while one must be fixed."""

    text: str
    must_fix: bool = False

    def labelled(self, language: str) -> str:
        """The text after its weight, as `check` prints it."""
        return f"{say('check.weight.' + ('fix' if self.must_fix else 'warning'), language)} {self.text}"


@dataclass(frozen=True)
class Surroundings:
    """What an answer can refer to."""

    language: str
    numbers: Mapping[str, str] | None  # None before the agents have played
    files: Mapping[str, Path]  # beside the answers, by name
    sources: Sequence[str]  # of all the answers
    template: str  # of the report

    @cached_property
    def figures(self) -> list[str]:
        """The names of the files that can be figures."""
        return [name for name in self.files if PurePosixPath(name).suffix.lower() in FIGURES]

    @cached_property
    def labels(self) -> Counter[str]:
        """How often the answers define each label."""
        return Counter(
            label for source in self.sources for label in LABEL.findall(latex.commands_only(source))
        )

    @cached_property
    def has_other_packages(self) -> bool:
        """Whether the course's template loads packages of its own, whose commands only TeX can know."""
        return bool(re.search(r"\\usepackage(?!\{embedfile\})", self.template))


def findings_in(
    name: str, source: str, document: Document, words: int, around: Surroundings
) -> list[Finding]:
    """The mistakes of the answer in the file `name`, by line. `words` is its expected length, or 0."""
    own = latex.without_template(source)
    stopping = list(_in_latex(document, own, around))
    others = [*document.mistakes, *_in_references(own, around), *_in_words(own, document, words)]
    if name.endswith(".tex") and (line := latex.markdown_line(own)):
        stopping.append(Mistake("is_markdown", line, name.removesuffix(".tex") + ".md"))
    if stopping:  # these are then no more than its effects
        others = [mistake for mistake in others if mistake.kind not in ("as_typed", "lost", "unreadable")]
    everything = [*stopping, *_in_figures(document, own, around), *others]
    # A stray r_t or & seldom comes alone, and once for each line is enough.
    once = {(m.line, m.kind, "" if m.kind == "outside_maths" else m.what): m for m in reversed(everything)}
    mistakes = sorted(once.values(), key=lambda mistake: (mistake.line, mistake.kind, mistake.what))
    findings = []
    for mistake in mistakes:
        is_doubtful = mistake.kind in UNKNOWN_NAMES and around.has_other_packages
        must_fix = mistake.kind not in WARNINGS and not is_doubtful
        findings.append(Finding(told(mistake, name, source if must_fix else "", around.language), must_fix))
    if len(findings) > MOST_MISTAKES:
        more = told(Mistake("more", 0, str(len(findings) - MOST_MISTAKES)), name, "", around.language)
        findings[MOST_MISTAKES:] = [Finding(more, any(f.must_fix for f in findings[MOST_MISTAKES:]))]
    return findings


def told(mistake: Mistake, name: str, source: str, language: str) -> str:
    """The message for a mistake in the file `name`, with its line of `source` below it."""
    what, instead = printable(mistake.what), printable(mistake.instead)
    cause = say(f"answers.mistake.{mistake.kind}", language, what=what, instead=instead)
    if instead and mistake.kind in ("unknown_command", "unknown_result", "no_figure"):
        cause += " " + say("answers.did_you_mean", language, instead=instead)
    place = f"{ANSWERS_FOLDER}/{name}:{mistake.line}" if mistake.line else f"{ANSWERS_FOLDER}/{name}"
    typed = "".join(source.split("\n")[mistake.line - 1 : mistake.line]).strip() if mistake.line else ""
    return f"{place}: {cause}" + (f"\n    {printable(typed)[:160]}" if typed else "")


def _in_latex(document: Document, source: str, around: Surroundings) -> Iterator[Mistake]:
    yield from tex_mistakes(document.latex, latex.definitions(around.template) + latex.definitions(source))
    if max(_list_depth(document.blocks, kind) for kind in ("BulletList", "OrderedList")) > DEEPEST_LIST:
        yield Mistake("too_deep", 0, str(DEEPEST_LIST))
    for line, text in document.latex:
        code = latex.commands_only(text)
        for citation in commands.CITATION.finditer(code):
            if around.numbers is not None and citation[1] not in around.numbers:
                nearest = "".join(get_close_matches(citation[1], around.numbers, n=1, cutoff=0))
                yield Mistake(
                    "unknown_result", line + line_at(code, citation.start()) - 1, citation[1], nearest
                )


def _list_depth(tree: object, kind: str) -> int:
    """How many lists of this kind lie one inside another."""
    if isinstance(tree, dict):
        return int(tree["t"] == kind) + _list_depth(tree.get("c"), kind)
    return max((_list_depth(part, kind) for part in tree), default=0) if isinstance(tree, list) else 0


def _in_figures(document: Document, source: str, around: Surroundings) -> Iterator[Mistake]:
    names = [item["c"][2][0] for item in nodes_in(document.blocks) if item["t"] == "Image"]
    names += [
        found[2] for _, text in document.latex for found in GRAPHICS.finditer(latex.commands_only(text))
    ]
    for name in dict.fromkeys(name for name in names if "#" not in name):
        line, suffix = line_of(name, source), PurePosixPath(name).suffix.lower()
        if re.match("[a-z]+:[/a-z]", name):
            yield Mistake("figure_elsewhere", line, name[:60])
        elif file := figure_named(name, around.figures):
            signature = SIGNATURES[PurePosixPath(file).suffix.lower()]
            if not around.files[file].read_bytes().startswith(signature):
                yield Mistake("figure_format", line, file)
        elif suffix not in FIGURES and (
            figure_named(name, around.files) or suffix in (".svg", ".eps", ".gif")
        ):
            yield Mistake("figure_format", line, name)
        else:
            yield Mistake("no_figure", line, name, "".join(get_close_matches(name, around.figures, n=1)))


def _in_references(source: str, around: Surroundings) -> Iterator[Mistake]:
    code = latex.without_definitions(latex.commands_only(source))
    for found in LABEL.finditer(code):
        if around.labels[found[1]] > 1:
            yield Mistake("label_twice", line_at(code, found.start()), found[1])
    for found in REFERENCE.finditer(code):
        for label in found[1].split(","):
            if label.strip() not in around.labels:
                yield Mistake("no_label", line_at(code, found.start()), label.strip())


def _in_words(source: str, document: Document, expected: int) -> Iterator[Mistake]:
    yield from (
        Mistake("comment", line, text[:60]) for line, text in document.comments if latex.is_prose(text)
    )
    for character in unprintable(source):
        yield Mistake(
            "unprintable", line_at(source, source.index(character)), character, f"{ord(character):04X}"
        )
    words = sum(item["t"] == "Str" and any(map(str.isalnum, item["c"])) for item in nodes_in(document.blocks))
    if expected and words > FAR_PAST * expected:
        yield Mistake("many_words", 0, str(words), str(expected))
