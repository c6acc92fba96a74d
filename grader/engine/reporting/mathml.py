"""LaTeX formulas as MathML, which browsers draw by themselves."""

import re
from html import escape, unescape
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

MOST_CHARACTERS = 5000
ELEMENTS = {
    "math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "mstyle",
    "mtable", "mtr", "mtd", "msub", "msup", "msubsup", "munder", "mover", "munderover",
}  # fmt: skip
ATTRIBUTES = {
    "display": "block|inline",
    "mathvariant": "[a-z-]+",
    "columnalign": "left|right|center",
    "form": "prefix|infix|postfix",
    "linethickness": "0",
    **dict.fromkeys(
        ("stretchy", "fence", "accent", "movablelimits", "displaystyle", "largeop"), "true|false"
    ),
    **dict.fromkeys(("width", "minsize", "maxsize", "lspace", "rspace"), r"[0-3](\.[0-9]+)?em"),
}
DEFINITION = re.compile(r"\\(def|[a-z]*command|[a-z]*environment|DeclareMathOperator)\b")  # it can blow up
ALIGNED = re.compile(r"(\\(?:begin|end))\{(?:aligned|align|gather|gathered|eqnarray|multline|split)\*?\}")
ARG = re.compile(r"\\arg(max|min)?(?![a-zA-Z])")  # the converter does not know it
UNSEEN = re.compile(r"\\(?:begin|end)\{(?:equation|displaymath)\*?\}|\\label\{[^{}]*\}|\\no(?:number|tag)\b")


def formula_html(latex: str, display: bool) -> str:
    """A formula as MathML, or as it was typed if it cannot be converted. `display` gives it its own line."""
    if len(latex) <= MOST_CHARACTERS and not DEFINITION.search(latex):
        plain = re.sub(r"(?<!\\)%", r"\\%", UNSEEN.sub("", ALIGNED.sub(r"\1{align*}", latex)))
        plain = ARG.sub(r"\\operatorname{arg\1}", plain)
        try:
            return _written(convert_to_element(plain, display="block" if display else "inline"))
        except Exception:  # the converter raises whatever a broken formula trips over
            pass
    return f'<code class="formula">{escape(latex)}</code>'


def _written(element: Element) -> str:
    r"""The converter passes on what \text, \href and \style hold, so only known markup is written out."""
    tag = element.tag if element.tag in ELEMENTS else "mrow"
    attributes = "".join(
        f' {name}="{value}"'
        for name, value in element.attrib.items()
        if name in ATTRIBUTES and re.fullmatch(ATTRIBUTES[name], value)
    )
    text = re.sub(r"&#x[0-9A-Fa-f]+;", lambda entity: unescape(entity[0]), element.text or "")
    return f"<{tag}{attributes}>{escape(text)}{''.join(map(_written, element))}</{tag}>"
