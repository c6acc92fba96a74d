"""The one reader of answers: LaTeX, Markdown or plain prose in, a syntax tree and its mistakes out.

The class page, the notebook's preview and Typst all start from that tree. What cannot be typeset is in it
as typed.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from grader.core.text import normalised
from grader.engine.intake.answers import formulas, latex, markdown
from grader.engine.intake.answers.latex_reader import STAND_IN, LatexReader
from grader.engine.intake.answers.pandoc import Pandoc, PandocError
from grader.engine.intake.answers.tree import Node, code, node, nodes_in, raw, rewritten

LABEL = re.compile(r"\\label\s*\{([^{}]*)\}")
TAG = re.compile(r"\\tag\*?\s*\{((?:[^{}]|\{[^{}]*\})*)\}|\\no(?:number|tag)\b")
COUNTER = re.compile(r"\\counter\{([^{}]*)\}\{(=?)(-?[0-9]{1,6}|)\}")  # is set, added to, or else shown
REFERENCE = re.compile(r"\\(eq|auto|page|name|[cC])?ref\s*\{([^{}]*)\}")


@dataclass
class Document:
    """An answer that has been read."""

    blocks: list[Node]  # with no raw LaTeX; a formula is a node `Formula` of [MathML, is a display, LaTeX]
    for_tex: list[Node]  # the same, but with the answer's own LaTeX left raw
    comments: list[str] = field(default_factory=list)  # each % comment that has a word
    mistakes: list[tuple[str, str]] = field(default_factory=list)  # the kind of each, and its text


@dataclass
class Reader:
    r"""Reads the answers of one submission, and numbers their equations and figures in the order given.

    `language` is that of words such as "Figure". A \result is shown as typed unless it is in `numbers`.
    """

    pandoc: Pandoc
    language: str
    numbers: Mapping[str, str] = field(default_factory=dict)
    _counts: Counter[str] = field(default_factory=Counter)
    _labels: dict[str, str] = field(default_factory=dict)  # what a reference to each one prints

    def read(self, source: str, is_latex: bool) -> Document:
        """Read one answer. `is_latex` is only a hint. Raises TooCostlyError if pandoc passes a limit."""
        source = STAND_IN.sub("\ufffd", latex.without_template(normalised(source)))
        source = latex.with_numbers(source, self.numbers)
        reader = LatexReader(self.pandoc, self.language)
        try:
            if markdown.is_latex(source, is_latex):
                text = latex.repaired(source, reader.comments)
                tree = [node("Latex", [text, [node("Div", [["", [], []], reader.blocks(text)])]])]
            else:
                tree = markdown.MarkdownReader(reader).blocks(source)
            blocks = self._resolved(rewritten(tree, _unwrapped), reader)
            comments = [comment for comment in reader.comments if any(map(str.isalnum, comment))]
            return Document(blocks, rewritten(tree, _as_written), comments, reader.mistakes)
        except (PandocError, RecursionError):
            return unread(source)

    def _resolved(self, blocks: list[Node], reader: LatexReader) -> list[Node]:
        """The blocks with their numbers and references in place, and their formulas converted."""

        def reference(found: re.Match[str]) -> str:
            if found[2] not in self._labels:
                reader.mistakes.append(("no_label", found[0]))
            shown = self._labels.get(found[2]) or found[2]
            return f"({shown})" if found[1] == "eq" else shown

        self._number(blocks, reader)
        maths = []
        for item in nodes_in(blocks):
            match item["t"], item.get("c", ""):
                case "RawInline", [_, text] if REFERENCE.match(text):
                    item |= node("Str", REFERENCE.sub(reference, text))
                case "RawBlock", [_, text]:
                    item |= reader.as_typed(
                        "picture" if "picture}" in text else "unknown", text.strip(), block=True
                    )
                case "RawInline", [_, text]:  # it may be maths, as \alpha is
                    maths.append((item, text, False))
                case "Math", [kind, text]:
                    text = REFERENCE.sub(lambda found: rf"\textrm{{{reference(found)}}}", LABEL.sub("", text))
                    maths.append((item, text, kind["t"] == "DisplayMath"))
        elements = formulas.mathml([(text, display) for _, text, display in maths], self.pandoc)
        for (item, text, display), element in zip(maths, elements, strict=True):
            kind = "formula" if item["t"] == "Math" else "unknown"
            after = [node("Space")] if kind == "unknown" and text[-1].isspace() else []
            shown = (
                reader.as_typed(kind, text.strip())
                if element is None
                else node("Formula", [element, display, text])
            )
            item |= node("Span", [["", [], []], [shown, *after]])
        return rewritten(blocks, _unwrapped)

    def _number(self, blocks: list[Node], reader: LatexReader) -> None:
        last = ""  # what a \label here would name
        for item in nodes_in(blocks):
            match item["t"], item.get("c", ""):
                case "RawInline" | "RawBlock", [_, text] if counter := COUNTER.match(text):
                    name, is_set, amount = counter.groups()
                    self._counts[name] = (0 if is_set else self._counts[name]) + int(amount or 0)
                    last = last if amount else str(self._counts[name])
                    shown = ("" if amount else last) + text[counter.end() :]
                    item |= node("Span", [["", [], []], [node("Str", shown)] * (item["t"] == "RawInline")])
                case "RawInline" | "RawBlock", [_, text] if label := LABEL.match(text):
                    self._label(label[1], last, reader)
                    rest = [node("Str", text[label.end() :])] if item["t"] == "RawInline" else []
                    item |= node("Span", [["", [], []], rest])
                case "Header", [_, attributes, inlines]:
                    # An answer's headings have no numbers, so a reference to one gives its title.
                    last = "“" + " ".join(part["c"] for part in nodes_in(inlines) if part["t"] == "Str") + "”"
                    self._labels[attributes[0]], attributes[0] = last, ""
                case "Math", [{"t": "DisplayMath"}, text]:
                    item["c"][1] = self._numbered(text, reader)

    def _label(self, name: str, shown: str, reader: LatexReader) -> None:
        if name in self._labels:
            reader.mistakes.append(("label_twice", rf"\label{{{name}}}"))
        self._labels[name] = shown

    def _numbered(self, formula: str, reader: LatexReader) -> str:
        """A display with the numbers that TeX would give its rows, and with no environment of its own."""
        whole = latex.WHOLE_DISPLAY.fullmatch(formula)
        name, body = whole.groups() if whole else ("displaymath", formula)
        body = body.lstrip()[3:] if name.startswith("alignat") else body  # its number of columns
        rows, lines = [row for row in latex.split(body, r"\\") if row.strip()], []
        is_aligned = len(latex.split(body, "&")) > 1
        for row in rows:
            counts = name[-1] != "*" and name != "displaymath" and (name != "multline" or row is rows[-1])
            tag = TAG.search(row)
            self._counts["equation"] += counts and not tag
            number = tag[1] if tag else str(self._counts["equation"]) if counts else ""
            for label in LABEL.findall(row):
                self._label(label, number, reader)
            cells = latex.split(TAG.sub("", row), "&")
            line = (
                "&".join(cells[:2]) + " ".join(cells[2:]) if name.startswith("eqnarray") else "&".join(cells)
            )
            lines.append(line + ("&&" * is_aligned + rf"\qquad\textrm{{({number})}}" if number else ""))
        if len(lines) == 1 and not is_aligned:
            return lines[0]
        inner = "aligned" if is_aligned else "gathered"
        return rf"\begin{{{inner}}}" + r"\\ ".join(f"{{}}{line}" for line in lines) + rf"\end{{{inner}}}"


def unread(source: str) -> Document:
    """The whole answer as typed."""
    blocks = [code(latex.without_template(source).strip(), block=True, style="as-typed")]
    return Document(blocks, blocks, mistakes=[("unreadable", blocks[0]["c"][1])])


def _as_written(item: Node) -> list[Node] | None:
    match item["t"], item.get("c", ""):
        case "Latex", [text, [{"t": "Div"}]]:
            return [raw("latex", text, block=True)]
        case "Latex", [text, _]:
            return [raw("latex", text + "{}" * text[-1].isalpha())]
    return None


def _unwrapped(item: Node) -> list[Node] | None:
    match item["t"], item.get("c", ""):
        case "Div" | "Span" | "Latex", [_, contents]:
            return list(contents)
        case "Para" | "Plain", inlines if not any(part.get("c") for part in inlines):
            return []
    return None
