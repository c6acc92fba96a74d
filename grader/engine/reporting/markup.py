"""Answers in LaTeX or Markdown as HTML, without TeX. All markup is made here: a student's is only ever text.

What is not understood is shown as it was typed, and so are comments, where students leave prose by mistake.
"""

import re
from collections.abc import Callable, Iterable
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from pylatexenc import latexwalker
from pylatexenc.latex2text import LatexNodes2Text

from grader.engine.intake.answers.latex import document_body, markdown_line, with_percent_signs
from grader.engine.reporting.mathml import formula_html

Figure = Callable[[str], str | None]  # from a name in the answer to the address of its stored file

FORMULA = re.compile(
    r"(?P<kept>\\[\\$]|^ {0,3}```.*?^ {0,3}```|\\begin\{verbatim\}.{0,9999}?\\end\{verbatim\})"
    r"|\$\$(?P<dollars>(?:[^$]|\$(?!\$))+)\$\$"
    r"|\\\[(?P<brackets>(?:\\\\|\\[^\[\]\\]|[^\\])+)\\\]"
    r"|(?P<environment>\\begin\{(?P<name>(?:equation|align|gather|multline|eqnarray|displaymath)\*?)\}"
    r"(?:(?!\\begin\{(?P=name)).){1,5000}?\\end\{(?P=name)\})"
    r"|\\\((?P<parentheses>(?:\\[^()]|[^\\])+)\\\)"
    r"|\$(?P<dollar>(?:\\.|[^$\\\n]|\n(?!\s*\n))+)\$",
    re.S | re.M,
)
SLOT = re.compile("\ue000([0-9]+)\ue001")
LATEX_SIGNS = re.compile(r"\\(text(bf|it)|emph|(sub)*section|item|paragraph|begin\{(document|tabular))\b")
TAGS = {"textbf": "b", "textit": "i", "emph": "i", "underline": "u", "texttt": "code", "text": "span"}
TAGS |= dict.fromkeys(("section", "subsection", "subsubsection", "paragraph"), "h4")
LAYOUT = {
    "noindent",
    "centering",
    "maketitle",
    "newpage",
    "hline",
    "toprule",
    "midrule",
    "bottomrule",
    "vspace",
    "smallskip",
    "medskip",
    "bigskip",
    "hfill",
    "label",
    "small",
    "large",
    "Large",
    "bfseries",
    "itshape",
}
PLAIN = LatexNodes2Text()


def answer_html(text: str, latex: bool, figure: Figure = lambda name: None) -> str:
    """An answer as safe HTML, or as typed if it cannot be parsed. `latex` says which language to expect."""
    try:
        return _Typesetter(figure).html(text, latex)
    except Exception:  # the parsers raise whatever broken text trips over
        return f"<pre>{escape(text)}</pre>"


class _Typesetter:
    """Formulas are set aside first, so that neither parser mistakes their `_`, `*` and `&` for its own."""

    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        self.formulas: list[str] = []

    def html(self, text: str, latex: bool) -> str:
        html = self._either(re.sub("[\ue000\ue001]", "\ufffd", text), latex)
        return SLOT.sub(lambda slot: self.formulas[int(slot[1])], html)

    def _either(self, text: str, latex: bool) -> str:
        """Students put each language where the other belongs."""
        text = FORMULA.sub(self._set_aside, text)
        if latex and not markdown_line(text):
            return self._latex(text)
        pieces = [text] if "```" in text else re.split(r"(^ {0,3}#{1,6} .*$)", text, flags=re.M)
        return "".join(
            self._latex(piece)
            if LATEX_SIGNS.search(piece) and not markdown_line(piece)
            else self._markdown(piece)
            for piece in pieces
        )

    def _set_aside(self, found: re.Match[str]) -> str:
        if found["kept"]:
            return found[0]
        inline = found["dollar"] or found["parentheses"]
        latex = inline or found["dollars"] or found["brackets"] or found["environment"]
        self.formulas.append(formula_html(latex, display=not inline))
        return f"\ue000{len(self.formulas) - 1}\ue001"

    def _markdown(self, text: str) -> str:
        def fence(renderer: Any, tokens: Any, at: int, *_: Any) -> str:
            if tokens[at].info.strip().lower() in ("latex", "tex", "markdown", "math"):
                return self._either(tokens[at].content, latex=True)
            return f"<pre>{escape(tokens[at].content)}</pre>"

        def image(renderer: Any, tokens: Any, at: int, *_: Any) -> str:
            return self._picture(parser.normalizeLinkText(tokens[at].attrs["src"])) + escape(
                tokens[at].content
            )

        parser = MarkdownIt("js-default").disable(["link", "autolink", "reference", "code"])  # and no HTML
        parser.add_render_rule("fence", fence)
        parser.add_render_rule("image", image)
        html: str = parser.render(text)
        return re.sub("<(/?)h[1-6]>", r"<\1h4>", html)

    def _latex(self, text: str) -> str:
        nodes = latexwalker.LatexWalker(with_percent_signs(document_body(text))).get_latex_nodes()[0]
        return f"<div>{self._nodes(nodes)}</div>"

    def _nodes(self, nodes: Iterable[Any]) -> str:
        return "".join(self._node(node) for node in nodes if node is not None)

    def _node(self, node: Any) -> str:
        if isinstance(node, latexwalker.LatexCharsNode):
            return re.sub(r"\n\s*\n", '<span class="break"></span>', escape(node.chars))
        if isinstance(node, latexwalker.LatexCommentNode):
            return f'<span class="comment">%{escape(node.comment)}</span> ' if node.comment.strip() else ""
        if isinstance(node, latexwalker.LatexGroupNode):
            return self._nodes(node.nodelist)
        if isinstance(node, latexwalker.LatexMacroNode):
            return self._macro(node)
        if isinstance(node, latexwalker.LatexEnvironmentNode):
            return self._environment(node)
        if isinstance(node, latexwalker.LatexSpecialsNode) and node.specials_chars != "&":
            return escape(PLAIN.node_to_text(node))
        return escape(node.latex_verbatim())

    def _macro(self, node: Any) -> str:
        name, arguments = node.macroname, node.nodeargd.argnlist if node.nodeargd else []
        if name in TAGS:
            return f"<{TAGS[name]}>{self._nodes(arguments[-1:])}</{TAGS[name]}>"
        if name in ("\\", "newline", "par"):
            return "<br>"
        if name == "includegraphics" and arguments and arguments[-1]:
            return self._picture(arguments[-1].latex_verbatim().strip("{}"))
        if name in LAYOUT:
            return ""
        is_short = all(len(argument.latex_verbatim()) < 5 for argument in arguments if argument)
        if is_short and name not in ("input", "include") and (symbol := PLAIN.node_to_text(node)):
            return escape(symbol + node.macro_post_space)
        return f"<code>{escape(node.latex_verbatim())}</code>"

    def _environment(self, node: Any) -> str:
        name = node.environmentname
        if name in ("itemize", "enumerate", "description"):
            tag, (before, *items) = "ol" if name == "enumerate" else "ul", _split(node.nodelist, "item")
            listed = "".join(f"<li>{self._nodes(item)}</li>" for item in items)
            return f"{self._nodes(before)}<{tag}>{listed}</{tag}>"
        if name == "tabular":
            rows = ([self._nodes(cell) for cell in _split(row, "&")] for row in _split(node.nodelist, "\\"))
            cells = ("".join(f"<td>{cell}</td>" for cell in row) for row in rows if "".join(row).strip())
            return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
        if name in ("verbatim", "lstlisting") or not node.nodelist:
            return f"<pre>{escape(node.latex_verbatim())}</pre>"
        return f"<div>{self._nodes(node.nodelist)}</div>"

    def _picture(self, name: str) -> str:
        address = self.figure(name)
        if not address:
            return f"<code>[figure not handed in: {escape(name[:100])}]</code>"
        if address.endswith(".pdf"):
            return f'<a href="{escape(address)}">[figure]</a>'
        return f'<img src="{escape(address)}" alt="figure" loading="lazy">'


def _split(nodes: Iterable[Any], mark: str) -> list[list[Any]]:
    parts: list[list[Any]] = [[]]
    for node in nodes:
        if mark in (getattr(node, "macroname", None), getattr(node, "specials_chars", None)):
            parts.append(list(node.nodeargd.argnlist) if mark == "item" and node.nodeargd else [])
        else:
            parts[-1].append(node)
    return parts
