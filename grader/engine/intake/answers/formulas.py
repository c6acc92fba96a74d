"""LaTeX formulas as MathML, which is what both the page and Typst are given."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, ParseError, fromstring

from grader.engine.intake.answers.latex import INSIDE, replaced
from grader.engine.intake.answers.pandoc import Pandoc
from grader.engine.intake.answers.tree import node, to_json

MOST_CHARACTERS = 10_000
SPACE = '<mspace width="0.333em"></mspace>'
LAZY = rf"(?:[^{{}}]|\{{{INSIDE}\}})*?"
# LaTeX that pandoc's converter lacks or gets wrong, in terms that it knows.
REWRITES = {
    r"(?<!\\)%[^\n]*": "",
    r"\\arg\s*(?:\\[,!]\s*)?\\(max|min)(?![a-zA-Z])": r"\\operatorname*{arg\\,\1}",
    r"\\(rm|bf|it|cal|sf|tt)(?![a-zA-Z])\s*(\{[^{}]*\}|[^{}&\\]*)": r"\\math\1{\2}",
    r"\\mathbf\s*(?:\{([a-zA-Z]+)\}|([a-zA-Z]))": r"{\\textbf{\1\2}}",  # or it would be italic too
    rf"(?:(?<=\{{)|\A)({LAZY})\\over(?![a-zA-Z])({INSIDE})": r"\\frac{\1}{\2}",
    r"\\not\s*\\exists(?![a-zA-Z])": r"\\nexists",
    r"\\(?:textsc|emph)(?![a-zA-Z])": r"\\textrm",
    r"\\textrm\{([^{}]*)(\\text(?:bf|it|tt|rm)\{[^{}]*\})": r"\\textrm{\1}\2\\textrm{",
    r"\\(begin|end)\{dcases\}": r"\\\1{cases}",
    r"(?<![_^0-9])([0-9]+)\{,\}([0-9]+)": r"\\textrm{\1,\2}",
    r"\\(?:re)?new(?:command|environment)|\\providecommand|\\Declare": r"\\unconvertible",  # it can blow up
}
# Browsers drop a space at either end of a text, and pandoc makes up for only some of them.
SPACING = {
    rf"{SPACE}(?=<mtext[^<>]*> )|(?<= </mtext>){SPACE}": "",
    r"(?<=>) (?=[^<>]*</mtext>)| (?=</mtext>)": "\u00a0",
}


def mathml(formulas: Sequence[tuple[str, bool]], pandoc: Pandoc) -> list[Element | None]:
    """For each formula and whether it is a display, a math element; None where it cannot be converted."""
    paragraphs = [
        node("Para", [node("Math", [node("DisplayMath" if display else "InlineMath"), _plainer(text)])])
        for text, display in formulas
    ]
    html = pandoc.convert(to_json(paragraphs), "json", "html") if formulas else ""
    return [_element(paragraph) for paragraph in html.split("<p>")[1:]]


def _plainer(text: str) -> str:
    return replaced(text, REWRITES) if len(text) <= MOST_CHARACTERS else r"\unconvertible"


def _element(paragraph: str) -> Element | None:
    markup = paragraph.partition("<semantics>")[2].rpartition("<annotation")[0]
    try:
        return fromstring(f"<math>{replaced(markup, SPACING)}</math>") if markup else None
    except ParseError:  # it holds a character that XML does not allow
        return None
