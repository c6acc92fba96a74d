"""A document that has been read, as a fragment of LaTeX or of Typst."""

import json
import re
import textwrap
from collections.abc import Collection
from itertools import chain
from pathlib import PureWindowsPath
from typing import Any
from urllib.parse import unquote

from grader.core.text import plain_name
from grader.engine.intake.answers import latex, macros
from grader.engine.intake.answers.document import Reader
from grader.engine.intake.answers.tree import Node, code, node, nodes_in, raw, rewritten, to_json
from grader.messages import say
from grader.student.pdf.characters import escape, with_maths_accents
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
FIGURES = {".png": b"\x89PNG", ".jpg": b"\xff\xd8", ".jpeg": b"\xff\xd8", ".pdf": b"%PDF"}  # how each begins
GRAPHICS = re.compile(
    rf"(?:{latex.VERBATIM})|(?P<command>\\includegraphics\*?\s*(?:\[[^\]]*\])?\s*)\{{(?P<name>[^{{}}#]*)\}}",
    re.S,
)
# Each package is loaded for an answer that uses one of its commands or environments.
PACKAGES = {
    "algorithm": "algorithmic",
    "algpseudocode": r"\State \Require \Procedure \Function",
    "algorithmic": r"\STATE",
    "algorithm2e": r"\KwIn \KwOut \KwData \KwResult \SetAlgoLined \DontPrintSemicolon \SetKwInOut",
    "cancel": r"\cancel \bcancel \xcancel \cancelto",
    "euscript": r"\mathscr",
    "listings": r"lstlisting \lstinline \lstset \lstdefinestyle",
    "mdframed": "mdframed",
    "multicol": "multicols",
    "multirow": r"\multirow",
    "pgfplots": r"axis \pgfplotsset",
    "siunitx": r"\SI \si \num \qty \unit \sisetup",
    "subcaption": r"subfigure \subcaption",
    "tabularx": "tabularx",
    "tcolorbox": "tcolorbox",
    "tikz": r"tikzpicture \tikz \tikzset \tikzstyle",
}
CODE_COLUMNS = 88  # TeX stops at a line that is many times as long
WIDEST_TABLE = 70  # characters in a row, past which its cells wrap


def figure_named(name: str, figures: Collection[str]) -> str | None:
    """The file that an answer means by `name`, which may have a folder, %20 for a space, or no suffix."""
    wanted = PureWindowsPath(plain_name(unquote(name.strip()))).name  # this kind takes either slash
    return next((file for file in (wanted, *(wanted + end for end in FIGURES)) if file in figures), None)


def as_latex(blocks: list[Node], reader: Reader, figures: Collection[str]) -> str:
    """The blocks for TeX, with nothing that needs a package that the report lacks, or runs off the page."""

    def change(item: Node) -> list[Node] | None:
        match item["t"], item.get("c", ""):
            case "Underline" | "Strikeout" as kind, inlines:
                return [
                    raw("latex", r"\uline{" if kind == "Underline" else r"\sout{"),
                    *inlines,
                    raw("latex", "}"),
                ]
            case "Formula", [_, display, text]:
                text = re.sub(r"\n\s*\n", "\n", text)  # an empty line would end it
                return [raw("latex", rf"\[{text}\]" if display else rf"{{\({text}\)}}")]
            case "CodeBlock", [_, text]:
                lines = text.replace(r"\end{verbatim}", r"\end {verbatim}").split(
                    "\n"
                )  # or it would end here
                folded = (
                    textwrap.fill(line, CODE_COLUMNS, tabsize=4, break_on_hyphens=False) for line in lines
                )
                return [code("\n".join(folded), block=True)]
            case "Image", [_, _, [name, _]]:
                file = figure_named(name, figures)
                return [
                    raw("latex", rf"\includegraphics{{{file}}}") if file else code(_missing(name, reader))
                ]
            case "Table", [attributes, caption, columns, *rows] if _is_wide(rows):
                even = [[side, node("ColWidth", 1 / len(columns))] for side, _ in columns]
                return [node("Table", [attributes, caption, even, *rows])]
        return None

    def graphics(found: re.Match[str]) -> str:
        if not found["command"]:
            return found[0]
        file = figure_named(found["name"], figures)
        return (
            f"{found['command']}{{{file}}}"
            if file
            else rf"\texttt{{{escape(_missing(found['name'], reader))}}}"
        )

    text = reader.pandoc.convert(to_json(rewritten(blocks, change)), "json", "latex")
    return macros.needed(text, macros.ALIASES) + with_maths_accents(GRAPHICS.sub(graphics, text))


def _is_wide(rows: list[Any]) -> bool:
    head, [[*_, body]], _ = rows
    return any(
        len(str([i["c"] for i in nodes_in(row) if i["t"] == "Str"])) > WIDEST_TABLE for row in head[1] + body
    )


def latex_preamble(source: str) -> list[str]:
    """The lines that load the packages that an answer uses, and the TikZ libraries that it asks for."""
    used = {environment or command for environment, command in macros.NAME.findall(source)}
    libraries = (
        re.findall(r"\\usetikzlibrary\s*\{[\w., ]+\}", source) if used & {"tikzpicture", r"\tikz"} else []
    )
    return [  # a package that this TeX lacks shows as an error in the answer that uses it
        rf"\IfFileExists{{{name}.sty}}{{\usepackage{'[mathscr]' * (name == 'euscript')}{{{name}}}}}{{}}"
        for name, signs in PACKAGES.items()
        if used.intersection(signs.split())
    ] + libraries


def as_typst(blocks: list[Node], reader: Reader, figures: Collection[str], headings: bool = False) -> str:
    """The blocks for Typst, with `figures` in /answers/. Without `headings`, a heading is a line in bold."""

    def change(item: Node) -> list[Node] | None:
        match item["t"], item.get("c", ""):
            case "Code" | "CodeBlock" as kind, [_, text]:
                quoted, block = json.dumps(text.expandtabs(4), ensure_ascii=False), kind == "CodeBlock"
                return [raw("typst", f"#raw({quoted}, block: {str(block).lower()});", block)]
            case "Formula", [element, display, _]:
                return [raw("typst", typst_formula(element, display))]
            case "Header", [_, _, inlines] if not headings:
                return [
                    node(
                        "Para",
                        [raw("typst", "#block(sticky: true)["), node("Strong", inlines), raw("typst", "]")],
                    )
                ]
            case "DefinitionList", entries:  # pandoc's own way ends a label at its first colon
                return [
                    block
                    for term, meanings in entries
                    for block in (
                        node("Plain", [raw("typst", "#terms.item["), *term, raw("typst", "][")]),
                        *chain(*meanings),
                        raw("typst", "]", block=True),
                    )
                ]
            case "Image", [_, _, [name, _]]:
                if file := figure_named(name, figures):
                    return [
                        raw("typst", f"#answer-figure({json.dumps(f'/answers/{file}', ensure_ascii=False)});")
                    ]
                return change(code(_missing(name, reader)))
            case "Table", [_, *rest]:
                return [node("Table", [["", ["typst:no-figure"], []], *rest])]
        return None

    return TYPST_PREAMBLE + reader.pandoc.convert(to_json(rewritten(blocks, change)), "json", "typst")


def _missing(name: str, reader: Reader) -> str:
    return say("answers.word.no_figure", reader.language, name=name[:100])
