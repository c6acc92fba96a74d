"""Markdown as Jupyter and chat assistants show it, and plain prose, as a syntax tree.

Formulas, code and LaTeX are set aside first, each behind one character, so that pandoc reads only the prose.
"""

import json
import re
import textwrap
from dataclasses import dataclass, field
from html import unescape

from grader.engine.intake.answers import latex
from grader.engine.intake.answers.latex import INSIDE
from grader.engine.intake.answers.latex_reader import FIRST_STAND_IN, STAND_IN, LatexReader
from grader.engine.intake.answers.tree import Node, code, node, rewritten

FORMAT = "commonmark+pipe_tables+strikeout+footnotes"
# Copying from a chat's window loses the backslashes of \[ \] and \( \).
BARE = (
    r"(?<![^\n])(?P<margin>[ \t]*)\[[ \t]*\n(?=[^\]]*[\\_^=])"
    r"(?P<bare_display>(?:(?![ \t]*\[\s*\n)[^\n]*\n){1,40}?)[ \t]*\][ \t]*$"
    r"|(?<![\w\\\]])\( (?P<bare_inline>(?=[^\n$]{0,80}?(?:[_^]|\\[a-zA-Z]))"
    r"(?:[^()\n$`]|\([^()\n$]*\)){1,200}?) \)"
)
PIECE = re.compile(
    r"^(?P<indent>[ \t>]*)(?P<fence>```+|~~~+)[ \t]*(?P<language>[^\n`]*)\n"
    r"(?P<fenced>.*?)(?:^[ \t>]*(?P=fence)[`~]*[ \t]*$|\Z)"
    r"|\$`(?P<github>[^`\n]+)`\$|(?<!`)(?P<ticks>`++)(?P<span>[^\n]+?)(?<!`)(?P=ticks)(?!`)"
    r"|(?P<path>\b[C-E]:(?:\\[\w.-]+){2,})"
    rf"|{BARE}|(?P<line_break>\\\\$)|(?P<formula>{latex.FORMULA})"
    rf"|(?P<tex>\\documentclass.*?(?:\\end\{{document\}}|\Z)|\\href\{{[^{{}}]*\}}\{{{INSIDE}\}}"
    rf"|{latex.VERBATIM}|{latex.DEFINITION}"
    r"|\\begin\{(?P<name>[^{}]+)\}(?:\\begin\{(?P=name)\}.*?\\end\{(?P=name)\}|(?!\\end\{(?P=name)\}).)*+\\end\{(?P=name)\}"
    rf"|\{{(?=\\[a-zA-Z]){INSIDE}\}}|\\[a-zA-Z]+\*?(?:(?:\[[^\[\]\n]*\])?\{{{INSIDE}\}})*"
    r"|\\['~](?:[aeiounAEIOUN]|\{\\?\w\}|\\i\b))|\\.",
    re.S | re.M,
)
# Signs that Markdown would take for markup, and drop.
NO_MARKUP = re.compile(
    r"(?P<markup>(?<![\w)\]])\*\*[^\s*][^*\n]*\*\*|\\.|<https?:[^\s<>]*>|!\[[^\[\]\n]*\]|\[\^\w+\](?!:))"
    r"|(?<=[\w)\]\U000f0000-\U0010ffff])\*\*?(?=[\w(\[\U000f0000-\U0010ffff]|-[0-9])"  # p1*T, 2**t
    r"|<|^>(?==)|\[(?=[^\[\]\n]*\]\((?!<?https?:|mailto:))|\[(?=[^\[\]\n]*\]:)"  # >= 1, f[0](x), [2]: a book
    r"|(?<=[^\s\\|])\|(?=[^\s|][^\[\]()|\n]*[\])])",  # E[r|a]
    re.M,
)
TABLE = re.compile(r"^(.*\|.*\n)(?=.*-)(?=.*\|)([ |:-]++)((?:\n.*\|.*)*)", re.M)
STYLES = {
    "b": "Strong", "strong": "Strong", "i": "Emph", "em": "Emph", "u": "Underline", "s": "Strikeout",
    "del": "Strikeout", "sub": "Subscript", "sup": "Superscript",
}  # fmt: skip
TAG = re.compile(
    rf"<(?P<style>{'|'.join(STYLES)})>(?P<styled>.{{1,2000}}?)</(?P=style)>|(?P<line_break><br ?/?>)"
    r"""|<img\s[^<>]*?\bsrc=["']?(?P<image>[^"'<>]+?)(?:["'][^<>]*|\s[^<>"']*)?>"""
    r"""|(?P<frame></?(?:center|div|p|span|font)(?:\s+[\w-]+=(?:"[^"<>]*"|'[^'<>]*'|\w+))*\s*/?>)"""
    r"|</[a-z][a-z0-9]*>|<!--|<hr ?/?>",
    re.I,
)
SHORTEST_WRAPPED = 55  # a shorter line was ended on purpose
# What each reading would leave unread.
MARKS_OF_MARKDOWN = (
    r"^ {0,3}(?:#{1,6} +\S|```|[-*] |\|[ :]*-)|(?<![\w^*)])\*\*[^\s*][^*\n]*(?<![\s^])\*\*|!\[|\]\(http"
)
MARKS_OF_LATEX = r"^[ \t]*%(?!%%)|``[^`\n]*''|\w~\w|\\item\b"


def is_latex(text: str, is_tex_file: bool) -> bool:
    """Whether LaTeX is the reading that leaves less unread. The file's suffix only settles a tie."""
    unbracketed, bare = re.subn(BARE, "x", text, flags=re.M)
    prose = latex.PIECE.sub(
        lambda found: (
            found[0][:3]
            if found["comment"]
            else found[0]
            if found[0].startswith(r"\i") or not found.lastgroup
            else "x"
        ),
        unbracketed,
    )
    against, in_favour = (
        len(re.findall(marks, prose, re.M)) for marks in (MARKS_OF_MARKDOWN, MARKS_OF_LATEX)
    )
    if against + bare:
        return False
    return bool(in_favour or (is_tex_file and re.search(r"\\[a-zA-Z'~]", prose)))


@dataclass
class MarkdownReader:
    """Reads one answer. The LaTeX in it is read by `latex`, which also keeps its mistakes."""

    latex: LatexReader
    # Both are by the number of the character that stands in for a piece.
    _typed: dict[int, str] = field(default_factory=dict)
    _nodes: dict[int, list[Node]] = field(default_factory=dict)

    def blocks(self, text: str) -> list[Node]:
        """The blocks of the text. Each piece of LaTeX is a node `Latex` of [its text, its nodes]."""
        return self._prose(PIECE.sub(self._piece, text))

    def _set_aside(self, typed: str, nodes: list[Node]) -> str:
        number = FIRST_STAND_IN + len(self._nodes)
        self._typed[number], self._nodes[number] = typed.translate(self._typed), nodes
        return chr(number)

    def _piece(self, found: re.Match[str]) -> str:
        before = found.string[found.string.rfind("\n", 0, found.start()) + 1 : found.start()]
        margin = " " * (len(before) - len(before.lstrip()))
        match found.lastgroup:
            case "fenced":
                return self._fence(found)
            case "span":
                return self._set_aside(found[0], [code(found["span"].strip())])
            case "path":
                return self._set_aside(found[0], [node("Str", found[0])])
            case "line_break":
                return self._set_aside(found[0], [node("LineBreak")])
            case "github":
                return self._latex(found[0], rf"\({found['github']}\)", margin)
            case "bare_inline":
                self.latex.mistakes.append(("bare_brackets", found[0]))
                return self._latex(found[0], rf"\({found['bare_inline']}\)", margin)
            case "bare_display":
                self.latex.mistakes.append(("bare_brackets", found[0].strip()))
                # The window took a line that held only = or - for the rule under a heading.
                formula = re.sub(r"^([=-])\1+$", r"\1", found["bare_display"], flags=re.M)
                return found["margin"] + self._latex(found[0], rf"\[{formula}\]", found["margin"])
            case "formula" | "tex" if not found["prices"]:
                is_quoted = before.lstrip().startswith(">")
                return self._latex(
                    found[0], re.sub(r"\n[ \t]*>", "\n", found[0]) if is_quoted else found[0], margin
                )
        return found[0]

    def _fence(self, found: re.Match[str]) -> str:
        language, indent = found["language"].strip(), found["indent"]
        text = "\n".join(line.removeprefix(indent) for line in found["fenced"].rstrip().split("\n"))
        if language.lower() == "math":
            return indent + self._latex(found[0], f"\\[{text}\n\\]", indent)
        if language.lower() in ("latex", "tex") and is_latex(text, is_tex_file=True):
            return indent + self._latex(found[0], text, indent)
        if language.lower() in ("latex", "tex", "markdown", "md"):  # an assistant's whole reply
            return f"\n{PIECE.sub(self._piece, text)}\n"
        text = f"{language}\n{text}" if " " in language else text  # these are words, and name no language
        return f"{indent}\n{indent}{self._set_aside(found[0], [code(textwrap.dedent(text), True)])}\n{indent}"

    def _latex(self, typed: str, text: str, margin: str) -> str:
        tex = latex.repaired(text, self.latex.comments)
        blocks = self.latex.blocks(tex)
        is_inline = [block["t"] for block in blocks] in ([], ["Para"])
        nodes = (
            [each for block in blocks for each in block["c"]]
            if is_inline
            else [node("Div", [["", [], []], blocks])]
        )
        stand_in = self._set_aside(typed, [node("Latex", [tex, nodes])] if tex else [])
        return stand_in if is_inline else f"\n\n{margin}{stand_in}\n\n{margin}"

    def _prose(self, text: str) -> list[Node]:
        def sign(found: re.Match[str]) -> str:
            is_footnote = (
                text.startswith("[^", found.start())
                and text.count(text[found.start() :].partition("]")[0] + "]") > 1
            )
            return (
                found[0]
                if found["markup"] or is_footnote
                else self._set_aside(found[0], [node("Str", found[0])])
            )

        text = TAG.sub(self._tag, text)
        text = _with_numbers_kept(TABLE.sub(_without_extra_cells, NO_MARKUP.sub(sign, text)))
        text = "\n".join(map(self._with_its_break, text.split("\n")))
        tree = self.latex.pandoc.convert(text, FORMAT, "json")
        return rewritten(json.loads(tree)["blocks"], self._filled)

    def _with_its_break(self, line: str) -> str:
        typed = line.translate(self._typed)
        is_broken = typed.endswith(("\\", "$$", r"\]"))  # by Markdown's own sign, or by a display
        return line if is_broken or len(typed) >= SHORTEST_WRAPPED else f"{line}  "

    def _tag(self, found: re.Match[str]) -> str:
        if found["style"]:
            inlines = self._prose(self._set_aside("", []) + found["styled"])[0]["c"]
            return self._set_aside(found[0], [node(STYLES[found["style"].lower()], inlines)])
        if found["image"]:
            address = unescape(found["image"].translate(self._typed))
            return self._set_aside(found[0], [node("Image", [["", [], []], [], [address, ""]])])
        if found["line_break"] or found["frame"]:
            return self._set_aside(found[0], [node("LineBreak")] if found["line_break"] else [])
        self.latex.mistakes.append(("html", found[0]))
        return found[0]

    def _filled(self, item: Node) -> list[Node] | None:
        match item["t"], item.get("c", ""):
            case "Str", text:
                return [
                    each
                    for piece in STAND_IN.split(text)
                    if piece
                    for each in self._nodes.get(ord(piece[0]), [node("Str", piece)])
                ]
            case "Para" | "Plain", [
                {"t": "Div" | "CodeBlock"} | {"t": "Latex", "c": [_, [{"t": "Div"}]]} as block
            ]:
                return [block]
            case "CodeBlock", [_, text] if (
                "$" in (typed := text.translate(self._typed)) and typed != text
            ) or "\\" in typed:
                return self._prose(textwrap.dedent(text))  # prose that was indented
            case "Code" | "CodeBlock", [_, text]:
                return [code(text.translate(self._typed), item["t"] == "CodeBlock")]
            case "Link" | "Image", [attributes, words, [address, title]]:
                shown = [node("Space"), node("Str", f"({title.translate(self._typed)})")] if title else []
                if item["t"] == "Image" and words:
                    shown, words = [node("LineBreak"), node("Emph", words), *shown], []
                return [node(item["t"], [attributes, words, [address.translate(self._typed), ""]]), *shown]
        return None


def _without_extra_cells(table: re.Match[str]) -> str:
    """pandoc drops the cells that a row has too many, so they join its last one."""
    columns, rows = len(re.findall("-+", table[2])), []
    for row in table[3].split("\n")[1:]:
        cells = re.split(r"(?<!\\)\|", row.strip().removeprefix("|").removesuffix("|"))
        joined = "|".join(["", *cells[: columns - 1], r"\|".join(cells[columns - 1 :]), ""])
        rows.append(row if len(cells) <= columns else joined)
    return "\n".join(["", table[1] + table[2], *rows, ""])  # it needs an empty line on either side


def _with_numbers_kept(text: str) -> str:
    """pandoc numbers a list on from its first item, so where the numbers jump, another list starts."""
    last: dict[str, int] = {}  # by indent

    def item(found: re.Match[str]) -> str:
        indent, number = found[1], int(found[2])
        before, last[indent] = last.get(indent, 0), number
        goes_on = number == before + 1 or number == before == 1
        return (
            found[0] if goes_on else f"\n{indent}[{FIRST_STAND_IN}]: #\n\n{found[0]}"
        )  # this prints nothing

    return re.sub(r"^( *)([0-9]{1,9})[.)] ", item, text, flags=re.M)
