"""The one reader of answers: LaTeX or Markdown in, a syntax tree and a list of mistakes out.

The class page, the notebook's preview and Typst all start from that tree. What cannot be typeset is in it
as typed.
"""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from grader.core.text import line_at, normalised, without_accents
from grader.engine.intake.answers import latex, markdown, repairs
from grader.engine.intake.answers.commands import printed_only
from grader.engine.intake.answers.pandoc import Pandoc, PandocError
from grader.engine.intake.answers.resolver import Labels, Resolver
from grader.engine.intake.answers.tree import Mistake, Node, as_typed, node, nodes_in, rewritten

STYLES = {
    "b": "Strong",
    "i": "Emph",
    "u": "Underline",
    "s": "Strikeout",
    "sub": "Subscript",
    "sup": "Superscript",
}
WORD = re.compile(r"[^\W_]+")
# Fences, images, labels, entities, tags and list markers are not meant to be printed.
MARKUP = re.compile(
    r"^[ \t>]*(?:```|~~~).*|!\[[^\[\]\n]*\](?:\([^()\n]*\)(?:\{[^{}\n]*\})?)?"
    r"|\[\^[^\[\]\n]*\]|(?<=\])\[[^\[\]\n]*\]"
    r"|^ {0,3}\[[^\[\]\n]*\]:|&#?\w+;|^[ \t>*+-]*\(?(?:[ivxIVX]+|[0-9]+|[a-zA-Z])[.)]"
    r"|</?[a-zA-Z][^<>\n]*>|\[[xX]\]",
    re.M,
)


@dataclass
class Document:
    """An answer that has been read."""

    blocks: list[Node]  # with no raw LaTeX left; each formula is a Formula node of [MathML, is a display]
    comments: list[tuple[int, str]]  # the line and the words of each % comment
    mistakes: list[Mistake]
    latex: list[tuple[int, str]]  # each stretch that TeX would be given, after its first line
    markdown: list[Node] | None = None  # of a Markdown answer, its blocks with their raw LaTeX


@dataclass
class Reader:
    r"""Reads the answers of one submission, and numbers their equations and figures in the order given.

    `language` is that of words such as "Figure". A \result is shown as typed unless it is in `numbers`.
    """

    pandoc: Pandoc
    language: str
    numbers: Mapping[str, str] = field(default_factory=dict)
    labels: Labels = field(default_factory=Labels)

    def read(self, source: str, is_latex: bool) -> Document:
        """Read one answer. Raises TooCostlyError if pandoc passes a limit."""
        source = latex.without_template(normalised(source))
        resolver = Resolver(self.pandoc, self.language, self.numbers, self.labels, source)
        stretches = [(1, repairs.repaired(source))] if latex.is_latex(source, is_latex) else []
        try:
            if stretches:
                body = stretches[0][1]
                document = Document(resolver.blocks(body), latex.comments(source), [], stretches)
                printed = printed_only(body)
            else:
                document, printed = self._markdown(source, resolver), _prose_of_markdown(source)
            _keep_lost_lines(document, source, printed)
            document.blocks = resolver.with_formulas(document.blocks)
        except (PandocError, RecursionError):
            blocks = [as_typed(source.strip(), block=True)]
            return Document(blocks, [], [Mistake("unreadable", 0)], stretches, None if stretches else blocks)
        for typed in resolver.as_typed:
            what = typed.strip().partition("\n")[0]
            document.mistakes.append(Mistake("as_typed", line_of(what, source), what[:60]))
        return document

    def _markdown(self, source: str, resolver: Resolver) -> Document:
        prepared = markdown.prepared(source)
        blocks = rewritten(self._markdown_blocks(prepared.text), self._tidied)
        stretches = list(prepared.latex)
        fences = "\n".join(text for _, text in stretches)
        for raw in nodes_in(blocks):
            if not raw["t"].startswith("Raw"):
                continue
            if raw["c"][0] != "latex" or raw["c"][1] not in fences:  # a fence has been repaired already
                raw["c"][1] = repairs.repaired(raw["c"][1])
                stretches.append((line_of(raw["c"][1], source), raw["c"][1]))
        return Document(resolver.resolved(blocks), prepared.comments, prepared.mistakes, stretches, blocks)

    def _markdown_blocks(self, text: str) -> list[Node]:
        tree = self.pandoc.convert(text, markdown.FORMAT, "json")
        blocks: list[Node] = json.loads(tree.translate(markdown.SHOW))["blocks"]
        return blocks

    def _tidied(self, item: Node) -> list[Node] | None:
        match item["t"], item.get("c", ""):
            case "Str", text if markdown.LINE_BREAK in text or not text:
                parts = re.split(f"({markdown.LINE_BREAK})", text)
                return [node("LineBreak") if p == markdown.LINE_BREAK else node("Str", p) for p in parts if p]
            case "Emph", [*inlines, {"t": "Space"} as space]:  # as in 2 *x + 3 *y
                return [node("Str", "*"), *inlines, space, node("Str", "*")]
            case "Span", [[_, [style], _], inlines] if style in STYLES:
                return [node(STYLES[style], inlines)]
            case "Span", [_, inlines]:
                return list(inlines)
            case "CodeBlock", [[_, [], _], text] if re.search(r"\\[(\[]", text):  # prose that was indented
                return list(rewritten(self._markdown_blocks(text), self._tidied))
            case "RawInline" | "RawBlock", [kind, text] if kind not in ("tex", "latex"):
                return [as_typed(text, block=item["t"] == "RawBlock")]
        return None


def line_of(text: str, source: str) -> int:
    """The first line of `source` that holds the start of `text`, which may have been rewritten; or 0."""
    for length in (60, 20, 10, 5):
        if (start := text.strip()[:length]) and start in source:
            return line_at(source, source.index(start))
    return 0


def _prose_of_markdown(source: str) -> str:
    source = markdown.PIECE.sub(lambda piece: latex.blank(piece[0]), source)
    return printed_only(MARKUP.sub(" ", source))


def _keep_lost_lines(document: Document, source: str, printed: str) -> None:
    """Add, as typed, each line with a word of `printed` that pandoc has dropped."""
    kept = without_accents(" ".join(_texts(document.blocks)))
    lines = [WORD.findall(line) for line in without_accents(printed).split("\n")]
    wanted = Counter(word for line in lines for word in line)
    missing = wanted - Counter(WORD.findall(kept))
    missing = Counter({word: wanted[word] - kept.count(word) for word in missing}) & missing  # \'a splits one
    typed = source.split("\n")
    # A word that is on several lines is charged to the one that lost most.
    for number, line in sorted(enumerate(lines), key=lambda pair: -sum(word in missing for word in pair[1])):
        if lost := Counter(line) & missing:
            missing -= lost
            document.mistakes.append(Mistake("lost", number + 1, " ".join(lost)[:60]))
            for blocks in (document.blocks, document.markdown or []):
                blocks.append(as_typed(typed[number].strip(), block=True))


def _texts(blocks: list[Node]) -> list[str]:
    texts = []
    for item in nodes_in(blocks):
        match item["t"], item.get("c", ""):
            case ("Str", text) | ("Code" | "CodeBlock" | "Math", [_, text]) | ("Link", [_, _, [text, _]]):
                texts.append(text)
    return texts
