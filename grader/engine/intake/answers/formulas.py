"""LaTeX formulas as MathML, which is what both the page and Typst are given."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, ParseError, fromstring

from grader.engine.intake.answers import latex
from grader.engine.intake.answers.pandoc import Pandoc
from grader.engine.intake.answers.tree import node, to_json

MOST_CHARACTERS = 5000
SPACE = '<mspace width="0.333em"></mspace>'
GROUP = r"(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*"  # the inside of braces, two levels deep
# LaTeX that pandoc's converter lacks or gets wrong, in terms that it knows.
REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"(?<!\\)%.*": "",
        r"\\(?:label|cline|vspace\*?)\s*\{[^{}]*\}|\\(?:nonumber|notag|qedhere|allowbreak|hfill|strut)\b": "",
        r"\\(?:tiny|(?:script|footnote|normal)size|small|large|Large|LARGE|huge|Huge|boldmath)\b": "",
        r"\\(?:textcolor|colorbox)\s*(?:\[\w+\])?\{[^{}]*\}|\\smash\b|\\math(?:[clr]lap)\b": "",
        r"\\(arg)(max|min)(?![a-zA-Z])|\\(arg)\s*(?:\\[,!]\s*)?\\(max|min)(?![a-zA-Z])": (
            r"\\operatorname*{arg\\,\2\4}"
        ),
        r"\\(rm|bf|it|cal|sf|tt)(?![a-zA-Z])\s*([^{}&\\]*)": r"\\math\1{\2}",
        r"\\mathbf\s*(?:\{([a-zA-Z]+)\}|([a-zA-Z]))": r"{\\textbf{\1\2}}",  # or it would be italic too
        rf"\{{({GROUP}?)\\over(?![a-zA-Z])({GROUP})\}}": r"{\\frac{\1}{\2}}",
        rf"\A({GROUP}?)\\over(?![a-zA-Z])({GROUP})\Z": r"\\frac{\1}{\2}",
        rf"\{{({GROUP}?)\\choose(?![a-zA-Z])({GROUP})\}}": r"{\\binom{\1}{\2}}",
        rf"\\vphantom\s*\{{{GROUP}\}}": "",
        r"\\not\s*\\exists(?![a-zA-Z])": r"\\nexists",
        r"\\not\s*\\(?:to|rightarrow)(?![a-zA-Z])": r"\\nrightarrow",
        r"\\not\s*\\(?:implies|Rightarrow)(?![a-zA-Z])": r"\\nRightarrow",
        r"(\\text\{[^{}]*)\\ensuremath\{\\sim\}": r"\1}{\\sim}\\text{",
        r"\\(?:textsc|textnormal|textup|hbox)(?![a-zA-Z])": r"\\text",
        r"\\emph(?![a-zA-Z])": r"\\textit",
        r"\\text\{([^{}]*)(\\text(?:bf|it|tt)\{[^{}]*\})": r"\\text{\1}\2\\text{",
        r"\\fbox(\{[^{}]*\})": r"\\boxed{\\text\1}",
        r"\\(?:square|Box)(?![a-zA-Z])": "□",
        r"\\cfrac(?![a-zA-Z])": r"\\dfrac",
        r"\\(begin|end)\{dcases\}": r"\\\1{cases}",
        r"\\(?:short)?intertext(\{[^{}]*\})": r"\\text\1\\\\",
        r"(?<![_^0-9])([0-9]+)\{,\}([0-9]+)": r"\\text{\1,\2}",
    }.items()
]


def mathml(formulas: Sequence[tuple[str, bool]], pandoc: Pandoc) -> list[Element | None]:
    """For each formula and whether it is a display, a math element; None where it cannot be converted."""
    if not formulas:
        return []
    paragraphs = [
        node("Para", [node("Math", [node("DisplayMath" if display else "InlineMath"), _plainer(text)])])
        for text, display in formulas
    ]
    html = pandoc.convert(to_json(paragraphs), "json", "html")
    return [_element(paragraph) for paragraph in html.split("<p>")[1:]]


def _plainer(text: str) -> str:
    if len(text) > MOST_CHARACTERS or latex.DEFINITION.search(text):  # a definition can blow up
        return r"\unconvertible"
    for pattern, replacement in REWRITES:
        text = pattern.sub(replacement, text)
    return text


def _with_spaces(markup: str) -> str:
    """Browsers drop a space at either end of a text, and pandoc makes up for only some of them."""
    markup = re.sub(rf"{SPACE}(?=<mtext[^<>]*> )|(?<= </mtext>){SPACE}", "", markup)
    return re.sub(r"(?<=>) (?=[^<>]*</mtext>)| (?=</mtext>)", "\u00a0", markup)


def _element(paragraph: str) -> Element | None:
    found = re.search(r"<semantics>(.*)<annotation", paragraph, re.S)
    try:
        return fromstring(f"<math>{_with_spaces(found[1])}</math>") if found else None
    except ParseError:  # it holds a character that XML does not allow
        return None
