"""A document that has been read, as a fragment of LaTeX or of Typst."""

import json
import re
from collections.abc import Collection
from itertools import chain
from pathlib import PurePosixPath
from urllib.parse import unquote

from grader.core.text import plain_name
from grader.engine.intake.answers import commands, latex, repairs
from grader.engine.intake.answers.document import Document, Reader
from grader.engine.intake.answers.tree import Node, as_typed, node, rewritten, to_json
from grader.student.pdf.characters import printable_only, with_maths_accents
from grader.student.pdf.tex_check import SUPPLIED, packages_for
from grader.student.pdf.typst_maths import typst_formula

TYPST_PREAMBLE = """\
#let horizontalrule = line(length: 100%, stroke: 0.4pt)
#let answer-boxed(body) = box(
  stroke: 0.4pt, inset: 0.3em, baseline: 50% - 0.25em,
  text(top-edge: "bounds", bottom-edge: "bounds", body),
)
#show strike: struck => {
  show math.equation.where(block: false): formula => context box(
    place(horizon, line(length: measure(formula).width, stroke: 0.5pt)) + formula
  )
  struck
}
#let answer-figure(path) = layout(room => {
  let natural = measure(image(path))
  let factor = calc.min(1, room.width / natural.width, 11cm / natural.height)
  align(center, image(path, width: natural.width * factor))
})
"""
FIGURES = (".png", ".jpg", ".jpeg", ".pdf")
GRAPHICS = re.compile(r"(\\includegraphics\*?\s*(?:\[[^\]]*\])?\s*)\{([^{}]*)\}")
REQUEST = re.compile(r"\\(usepackage|usetikzlibrary)\s*(?:\[[^\]]*\])?\s*\{([^{}]*)\}")
RULED = re.compile(r"\\(?:sout|uline)(?=\s*\{)")
BRACE_OR_GAP = re.compile(rf"{repairs.FORMULA.pattern}|\\[a-zA-Z]+\s*|\\.|%.*?\n|[{{}}]|(?P<gap>\s+)", re.S)
OPTIONS = {"euscript": "[mathscr]"}
WAYS_TO_SET_ALGORITHMS = ("algorithm2e", "algorithmic", "algpseudocode")  # each has commands of its own


def figure_named(name: str, figures: Collection[str]) -> str | None:
    """The file that an answer means by `name`, which may have a folder, %20 for a space, or no suffix."""
    wanted = PurePosixPath(plain_name(unquote(name.strip()))).name
    return next((file for file in (wanted, *(wanted + end for end in FIGURES)) if file in figures), None)


def as_latex(document: Document, reader: Reader, figures: Collection[str]) -> str:
    """The answer for TeX. That of a LaTeX answer is its own text, repaired, with each line at its number."""
    if document.markdown is None:
        text = "".join(text for _, text in document.latex)
    else:
        text = reader.pandoc.convert(to_json(rewritten(document.markdown, _for_latex)), "json", "latex")
        text = text.replace(" % do not increment counter", "")
    own = {definition.name for definition in latex.definitions(text)}
    theorems = [name for name in commands.THEOREMS if rf"\begin{{{name}}}" in text and name not in own]
    titles = commands.theorem_titles(reader.language)

    def repair(part: str) -> str:
        part = GRAPHICS.sub(
            lambda found: f"{found[1]}{{{figure_named(found[2], figures) or found[2]}}}", part
        )
        part = _word_by_word(part, own)
        return with_maths_accents(re.sub(r"\\renewcommand(?![a-zA-Z])", r"\\newcommand", part))

    declared = "".join(rf"\newtheorem{{{name}}}{{{titles[name]}}}" for name in theorems)
    used = {command["name"] for command in commands.COMMAND.finditer(text)}
    declared += "".join(code for name, code in SUPPLIED.items() if name in used and f"\\{name}" not in own)
    return declared + latex.outside_verbatim(text, repair)


def _word_by_word(text: str, own: Collection[str]) -> str:
    r"""The text with \sout{a b} as \sout{a} \sout{b}, since no line can break inside one."""
    pieces, done = [], 0
    while command := RULED.search(text, done):
        start = text.index("{", command.end()) + 1
        end = start if command[0] in own else max(start, latex.arguments(text, command.end(), 1)[1])
        depth = 0
        for token in BRACE_OR_GAP.finditer(text, start, end):
            depth += (token[0] == "{") - (token[0] == "}")
            if token["gap"] and not depth:
                pieces += [text[done : token.start()], f"}}{token[0]}{command[0]}{{"]
                done = token.end()
        pieces.append(text[done:end])
        done = end
    return "".join(pieces) + text[done:]


def latex_preamble(source: str, body: str) -> list[str]:
    """The lines that load the packages that an answer uses, and the TikZ libraries that it asks for."""
    requests = REQUEST.findall(latex.commands_only(source))
    asked = [(kind, name.strip()) for kind, names in requests for name in names.split(",")]
    packages = packages_for(body)
    for _, name in asked:
        if name in WAYS_TO_SET_ALGORITHMS and {"algorithm", "algpseudocode"} & set(packages):
            others = ("algpseudocode", "algorithm") if name == "algorithm2e" else ("algpseudocode",)
            packages = [*(package for package in packages if package not in others), name]
    lines = [  # one that this TeX lacks shows as an error in the answer that uses it
        rf"\IfFileExists{{{name}.sty}}{{\usepackage{OPTIONS.get(name, '')}{{{name}}}}}{{}}"
        for name in packages
    ]
    libraries = [name for kind, name in asked if kind == "usetikzlibrary" and re.fullmatch(r"[\w.]+", name)]
    return lines + [rf"\usetikzlibrary{{{name}}}" for name in libraries if "tikz" in packages]


def as_typst(document: Document, reader: Reader, figures: Collection[str], headings: bool = False) -> str:
    """The answer for Typst, after TYPST_PREAMBLE. Without `headings`, each heading is a line in bold."""

    def change(item: Node) -> list[Node] | None:
        match item["t"], item.get("c", ""):
            case "Str", text:
                return [node("Str", printable_only(text))]
            case "Code" | "CodeBlock", [_, text]:
                quoted = json.dumps(printable_only(text.expandtabs(4)), ensure_ascii=False)
                block = item["t"] == "CodeBlock"
                return [_typst(f"#raw({quoted}, block: {str(block).lower()});", block)]
            case "Formula", [element, display]:
                return [_typst(typst_formula(element, display))]
            case "Span", [_, [label]]:
                return [node("Str", reader.labels.shown(label["c"]))]
            case "Header", [level, _, inlines] if headings:
                return [node("Header", [level, ["", [], []], inlines])]
            case "Header", [_, _, inlines]:
                return [node("Para", [_typst("#block(sticky: true)["), node("Strong", inlines), _typst("]")])]
            case "Link", [_, inlines, [address, _]] if not re.match("https?://|mailto:", address):
                return [*inlines, node("Space"), node("Str", printable_only(f"({address})"))]
            case "DefinitionList", entries:
                return [block for term, meanings in entries for block in _labelled(term, meanings)]
            case "Image", [_, _, [name, _]]:
                if file := figure_named(name, figures):
                    return [_typst(f"#answer-figure({json.dumps(f'/answers/{file}', ensure_ascii=False)});")]
                return change(as_typed(name))
            case "Table", [_, *rest]:
                return [node("Table", [["", ["typst:no-figure"], []], *rest])]
        return None

    return reader.pandoc.convert(to_json(rewritten(document.blocks, change)), "json", "typst")


def _labelled(term: list[Node], meanings: list[list[Node]]) -> list[Node]:
    """An item after its label. pandoc's own way ends the label at its first colon."""
    label = node("Plain", [_typst("#terms.item["), *term, _typst("][")])
    return [label, *chain(*meanings), _typst("]", block=True)]


def _typst(code: str, block: bool = False) -> Node:
    return node("RawBlock" if block else "RawInline", ["typst", code])


def _latex(code: str) -> Node:
    return node("RawInline", ["latex", code])


def _for_latex(item: Node) -> list[Node] | None:
    """Keeps pandoc from writing what needs a package that the report lacks, or runs off the page."""
    match item["t"], item.get("c", ""):
        case "Underline", inlines:
            return [_latex(r"\uline{"), *inlines, _latex("}")]
        case "Strikeout", inlines:
            return [_latex(r"\sout{"), *inlines, _latex("}")]
        case "CodeBlock", [_, text]:  # within this environment, that text would end it
            return [node("CodeBlock", [["", [], []], text.replace(r"\end{verbatim}", r"\end {verbatim}")])]
        case "RawInline" | "RawBlock", [_, text] if latex.is_unanswered(text):
            return []
        case "Image", [_, _, [name, _]]:
            return [_latex(rf"\includegraphics{{{unquote(name)}}}")]
    return None
