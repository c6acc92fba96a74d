"""Resolves the LaTeX that pandoc leaves raw or would drop: captions, references, theorems and layout."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from grader.engine.intake.answers import formulas, latex, lists, repairs
from grader.engine.intake.answers.commands import (
    CITATION,
    COMMAND,
    FRAMES,
    LAYOUT,
    OPTION,
    SYMBOLS,
    end_of_settings,
    theorem_titles,
)
from grader.engine.intake.answers.pandoc import Pandoc, PandocError
from grader.engine.intake.answers.tree import Node, as_typed, node, nodes_in, rewritten, styled
from grader.messages import say

FLOAT = re.compile(
    r"\\(begin|end)\{(figure|table)\*?\}(?:\[[!a-zA-Z]*\])?|\\caption(?![a-zA-Z*])(?:\[[^\[\]]*\])?"
)
# What pandoc would drop or misread, in terms that it keeps. It leaves a name that starts with answer raw.
REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"\\(begin|end)\{proof\}": r"\\\1{answerproof}",
        r"\\(begin|end)\{abstract\}": r"\\\1{center}",
        r"\\(begin|end)\{thebibliography\}": r"\\\1{minipage}",
        r"\\(?:title|caption\*)(?![a-zA-Z])": r"\\paragraph",
        r"\\(author|date|today|bibitem|captionof|caption|cite[pt]?|qed)(?![a-zA-Z])": r"\\answer\1",
        r"\\c(?:line|midrule)(?:\([a-z]*\))?\{[^{}]*\}|\\addlinespace(?:\[[^\[\]]*\])?": "",
        r"\\newcommand(?![a-zA-Z])": r"\\renewcommand",  # as in the report, the last definition counts
        r"(\\(?:hline|par)\s*)\[": r"\1{[}",
        r"\?`": "¿",
        r"!`": "¡",
        r"\\color\{[^{}]*\}": "",
        r"\\DeclarePairedDelimiter\{?(\\[a-zA-Z]+)\}?\{([^{}]*)\}\{([^{}]*)\}": (
            r"\\def\1#1{\\left\2 #1\\right\3}"
        ),
        r"(\\begin\{tcolorbox\})\[[^\[\]]*?\btitle=(\{[^{}]*\}|[^,\[\]]*)[^\[\]]*\]": r"\1\\paragraph{\2}",
        r"\\'(?:\{\\i\}|\\i(?![a-zA-Z]) ?)": "í",
    }.items()
]
NUMBERED = re.compile(r"\s*\\begin\{(\w+)(\*?)\}(.*)\\end\{\1\2\}\s*", re.S)
LABEL = re.compile(r"\\label\s*\{([^{}]*)\}")
TAG = re.compile(r"\\tag\*?\s*\{([^{}]*)\}")
REFERENCE = re.compile(r"\\(eq)?ref\s*\{([^{}]*)\}")
MACRO = re.compile("command|environment|Declare|^def$|^let$")  # the definitions that pandoc follows
MOST_DEPTH = 12  # of commands inside commands


@dataclass
class Labels:
    r"""The numbers given so far to equations, figures and tables, and the one that each \label names."""

    counts: Counter[str] = field(default_factory=Counter)
    numbers: dict[str, str] = field(default_factory=dict)
    last: str = ""  # the number that a \label in the text would name

    def next(self, kind: str) -> str:
        """The number of the next thing of this kind."""
        self.counts[kind] += 1
        self.last = str(self.counts[kind])
        return self.last

    def shown(self, label: str) -> str:
        """What a reference prints: the number, or else the label itself."""
        return self.numbers.get(label) or label


class Resolver:
    """Reads the LaTeX of one answer, `source`, into blocks that hold nothing raw."""

    def __init__(
        self, pandoc: Pandoc, language: str, numbers: Mapping[str, str], labels: Labels, source: str
    ) -> None:
        self.pandoc, self.language, self.numbers, self.labels = pandoc, language, numbers, labels
        own = latex.definitions(source)
        self.theorems = theorem_titles(language)
        self.theorems |= {d.name: d.body for d in own if d.kind == "newtheorem"}
        self.theorems["answerproof"] = say("answers.word.proof", language)
        self.unnumbered = {"answerproof", *re.findall(r"\\newtheorem\*\s*\{([^{}]*)\}", source)}
        self.as_typed: list[str] = []  # all that could not be typeset
        self._macros = ""
        self._depth = 0

    def blocks(self, text: str) -> list[Node]:
        """The blocks of some LaTeX. If pandoc cannot parse it, each paragraph is tried on its own."""
        if self._depth > MOST_DEPTH:
            return [self._as_typed(text, block=True)]
        self._macros += "".join(
            text[d.start : d.end] for d in latex.definitions(text) if MACRO.search(d.kind)
        )
        body = latex.without_definitions(text)
        try:
            parsed = self._parsed(body)
        except PandocError:
            paragraphs = re.split(r"\n\s*\n", body.strip())
            parsed = [block for paragraph in paragraphs for block in self._parsed_or_as_typed(paragraph)]
        self._depth += 1
        blocks = self.resolved(parsed)
        self._depth -= 1
        return blocks

    def resolved(self, blocks: list[Node]) -> list[Node]:
        """The blocks with their raw LaTeX replaced, and their displays and captions numbered."""
        return list(rewritten(blocks, self._resolved))

    def with_formulas(self, blocks: list[Node]) -> list[Node]:
        """The blocks with each Math node made a Formula, or else shown as typed."""
        maths = [item for item in nodes_in(blocks) if item["t"] == "Math"]
        wanted = [(self._filled(item["c"][1]), item["c"][0]["t"] == "DisplayMath") for item in maths]
        for item, (_, display), element in zip(
            maths, wanted, formulas.mathml(wanted, self.pandoc), strict=True
        ):
            item |= (
                self._as_typed(item["c"][1].strip())
                if element is None
                else node("Formula", [element, display])
            )
        return list(rewritten(blocks, self._without_inner_blocks))

    def _without_inner_blocks(self, item: Node) -> list[Node] | None:
        """A block that is still inside some style, as a table is in bold text, can only be a footnote."""
        return [node("Note", item["c"])] if item["t"] == "Blocks" else None

    def _parsed(self, text: str) -> list[Node]:
        if not latex.braces_match(text):  # each one that is open doubles the time that pandoc takes to fail
            raise PandocError(text)
        text = lists.with_labels(self._with_captions(text))
        text = latex.outside_verbatim(f"{self._macros}%\n{text}", _plainer)
        blocks: list[Node] = json.loads(self.pandoc.convert(text, "latex+raw_tex", "json"))["blocks"]
        return blocks

    def _parsed_or_as_typed(self, paragraph: str) -> list[Node]:
        try:
            return self._parsed(paragraph)
        except PandocError:
            return [self._as_typed(paragraph, block=True)]

    def _with_captions(self, text: str) -> str:
        """Floats stay where they are, so each is only its contents and a caption that names its kind."""
        kind = ""

        def plain(found: re.Match[str]) -> str:
            nonlocal kind
            if not found[1]:
                return rf"\par\captionof{{{kind}}}" if kind else found[0]
            kind = found[2] if found[1] == "begin" else ""
            return r"\par "

        return latex.outside_verbatim(text, lambda part: FLOAT.sub(plain, part))

    def _resolved(self, item: Node) -> list[Node] | None:
        match item["t"], item.get("c", ""):
            case "RawBlock", [_, text]:
                return self._raw(text, block=True)
            case "RawInline", [_, text]:
                return _inlines(self._raw(text, block=False)) + [node("Space")] * text[-1:].isspace()
            case "Math", [{"t": "DisplayMath"} as kind, text]:
                return [node("Math", [kind, self._numbered(text)])]
            case "Figure", [_, [_, caption], blocks]:
                return [*blocks, self._caption("figure", _inlines(caption))]
            case "Table", [attributes, [_, caption], *rest]:
                return [*caption, node("Table", [attributes, [None, []], *rest])]
            case "Header" | "OrderedList" | "DefinitionList", _:
                self.labels.last = ""
            case "Div" | "Cite", [_, contents]:
                return list(contents)
            case "Span", [[_, classes, _], inlines] if classes != ["reference"]:
                return list(inlines)
            case "Para" | "Plain", inlines:
                return _paragraphs(item["t"], inlines)
        return None

    def _raw(self, text: str, block: bool) -> list[Node]:
        text = text.lstrip()
        command = COMMAND.match(text)
        if not self._depth:  # Markdown leaves all LaTeX raw
            return self.blocks(text)
        if command and command["environment"]:
            blocks = self._environment(command["environment"], text, command)
        else:
            blocks = self._command(command["name"], text, command) if command and command["name"] else None
        return [self._as_typed(text.rstrip(), block)] if blocks is None else blocks

    def _environment(self, name: str, text: str, command: re.Match[str]) -> list[Node] | None:
        inside, ended, rest = text.rpartition(rf"\end{{{name}}}")
        if ended and name in self.theorems:
            note = OPTION.match(inside, command.end())
            number = "" if name in self.unnumbered else f" {self.labels.next(name)}"
            title = rf"\textbf{{{self.theorems[name]}{number}.}} " + (f"({note[1]}) " if note else "")
            return self.blocks(title + inside[(note or command).end() :].lstrip() + r"\par " + rest)
        if ended and name in FRAMES:
            return self.blocks(inside[end_of_settings(inside, command) :] + r"\par " + rest)
        if ended and re.fullmatch(rf"(?:{repairs.DISPLAYS})\*?", name) and not rest.strip():
            return [node("Para", [node("Math", [node("DisplayMath"), self._numbered(text)])])]
        return None

    def _command(self, name: str, text: str, command: re.Match[str]) -> list[Node] | None:
        name = name.removeprefix("answer")
        found, end = latex.arguments(text, command.end(), 2 if name == "captionof" else 1)
        inlines: list[Node]
        match name, found:
            case "captionof", [kind, caption]:
                return [self._caption(kind, _inlines(self.blocks(caption))), *self._rest(text[end:])]
            case "caption", _:
                return self.blocks(text[command.end() :])
            case "label", [label]:
                self.labels.numbers[label], self.labels.last = self.labels.last, ""
                inlines = []
            case "ref" | "autoref" | "cref" | "Cref" | "pageref", [label]:
                inlines = [styled("Span", "reference", [node("Str", label)])]
            case "eqref", [label]:
                inlines = [
                    node("Str", "("),
                    styled("Span", "reference", [node("Str", label)]),
                    node("Str", ")"),
                ]
            case "cite" | "citep" | "citet" | "bibitem", [keys]:
                note = OPTION.match(text, command.end())
                inlines = [node("LineBreak")] if name == "bibitem" else []
                inlines.append(node("Str", f"[{keys}, {note[1]}]" if note else f"[{keys}]"))
            case "result", [key]:
                inlines = [node("Str", self.numbers[key]) if key in self.numbers else as_typed(text[:end])]
            case _ if name in SYMBOLS:
                inlines, end = [node("Str", SYMBOLS[name])], command.end()
            case "today", _:
                return []
            case _ if name in LAYOUT:
                inlines = [node("Space")] if re.search("quad|space|fill|author", name) else []
                end = end_of_settings(text, command) if name != "date" else end
            case _:
                return None
        inlines += _inlines(self._rest(text[end:]))
        return [node("Plain", inlines)] if inlines else []

    def _rest(self, text: str) -> list[Node]:
        """What pandoc took for further arguments of a command."""
        return self.blocks(text) if text.strip() else []

    def _caption(self, kind: str, inlines: list[Node]) -> Node:
        if kind not in ("figure", "table"):
            return node("Para", inlines)
        title = f"{say(f'answers.word.{kind}', self.language)} {self.labels.next(kind)}:"
        return node("Para", [node("Strong", [node("Str", title)]), node("Space"), *inlines])

    def _numbered(self, text: str) -> str:
        """A display with the numbers that TeX would give its rows, and with no environment of its own."""
        whole = NUMBERED.fullmatch(text) if repairs.WHOLE_DISPLAY.fullmatch(text) else None
        name, starred, body = whole.groups() if whole else ("equation", "*", text)
        body = re.sub(r"\A\s*\{\d\}", "", body) if name == "alignat" else body
        rows = [row for row in repairs.rows(body) if row.strip()]
        lines = []
        for row in rows:
            counts = not starred and name != "displaymath" and not re.search(r"\\no(number|tag)", row)
            counts = counts and (name != "multline" or row is rows[-1])
            tag = TAG.search(row)
            number = tag[1] if tag else self.labels.next("equation") if counts else ""
            self.labels.numbers |= dict.fromkeys(LABEL.findall(row), number)
            line = TAG.sub("", row)
            line = re.sub(r"&([^&]*)&", r"&\1", line) if name == "eqnarray" else line
            gap = r"&&\quad" if "&" in body and name not in ("equation", "gather", "multline") else r"\qquad"
            lines.append(rf"{line}{gap}\text{{({number})}}" if number else line)
        self.labels.last = ""
        if len(lines) == 1 and name in ("equation", "displaymath"):
            return lines[0]
        inner = "gathered" if name in ("gather", "multline", "equation") or "&" not in body else "aligned"
        return rf"\begin{{{inner}}}" + r"\\ ".join(f"{{}}{line}" for line in lines) + rf"\end{{{inner}}}"

    def _filled(self, formula: str) -> str:
        """A formula with its cited numbers and its references in place."""

        def reference(found: re.Match[str]) -> str:
            shown = self.labels.shown(found[2]).replace("_", r"\_")
            return f"({shown})" if found[1] else shown

        def number(found: re.Match[str]) -> str:
            return self.numbers.get(found[1]) or "[" + found[1].replace("_", r"\_") + "]"

        def in_text(words: re.Match[str]) -> str:
            return CITATION.sub(number, REFERENCE.sub(reference, words[0]))

        formula = re.sub(rf"\\text[a-z]*\{{{formulas.GROUP}\}}", in_text, formula)
        return re.sub(f"{CITATION.pattern}|{REFERENCE.pattern}", lambda f: rf"\text{{{in_text(f)}}}", formula)

    def _as_typed(self, text: str, block: bool = False) -> Node:
        text = re.sub(r"\\answer(?=[a-z])|(?<=\{)answer(?=proof)", lambda own: own[0][:-6], text)
        self.as_typed.append(text)
        return as_typed(text, block)


def _plainer(text: str) -> str:
    for pattern, replacement in REWRITES:
        text = pattern.sub(replacement, text)
    return text


def _inlines(blocks: list[Node]) -> list[Node]:
    """The blocks as one run of text. Any but a paragraph is kept in a Blocks node, for `_paragraphs`."""
    inlines: list[Node] = []
    for block in blocks:
        inlines += [node("LineBreak")] if inlines else []
        contents: Any = block.get("c")
        match block["t"]:
            case "Para" | "Plain":
                inlines += contents
            case "Code":
                inlines.append(block)
            case _:
                inlines.append(node("Blocks", [block]))
    return inlines


def _paragraphs(kind: str, inlines: list[Node]) -> list[Node]:
    """A paragraph, split around the blocks that have turned up in it. An empty one is left out."""
    blocks = []
    for are_blocks, group in groupby(inlines, key=lambda item: item["t"] == "Blocks"):
        run = list(group)
        if are_blocks:
            blocks += [block for item in run for block in item["c"]]
        elif any(item["t"] not in ("Space", "SoftBreak", "LineBreak") for item in run):
            blocks.append(node(kind, run))
    return blocks
