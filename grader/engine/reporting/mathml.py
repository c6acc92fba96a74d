"""pandoc's MathML as MathML Core, which is all that Chromium draws. page_parts/answer.css draws the rest."""

import re
from html import escape
from xml.etree.ElementTree import Element

ELEMENTS = {
    "math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "mstyle", "mphantom",
    "mtable", "mtr", "mtd", "msub", "msup", "msubsup", "munder", "mover", "munderover",
}  # fmt: skip
ATTRIBUTES = {
    "mathvariant": "normal",  # pandoc has already chosen the characters of the other alphabets
    "form": "prefix|infix|postfix",
    "linethickness": "0",
    "width": r"[0-9](\.[0-9]+)?em",
    **dict.fromkeys(("stretchy", "accent", "displaystyle"), "true|false"),
    **dict.fromkeys(("minsize", "maxsize"), "[1-3][0-9][0-9]%"),
}
ENCLOSURES = {
    "box": "boxed",
    "updiagonalstrike": "cancel",
    "downdiagonalstrike": "back-cancel",
    "updiagonalstrike downdiagonalstrike": "cancel back-cancel",
}
# No font stretches these well, and Chromium sinks a bar into its letter.
RULES = {("mover", "¯"): "overline", ("mover", "\u203e"): "overline", ("munder", "_"): "underline"}
# A combining accent has no width, so browsers set it off centre.
ACCENTS = {"\u0302": "\u02c6", "\u0303": "\u02dc", "\u0307": "\u02d9", "\u0308": "\u00a8", "\u030c": "\u02c7"}
ACCENTS |= {"\u0301": "\u00b4", "\u0300": "`", "\u0306": "\u02d8"}
PRIMES = {"\u2032": 1, "\u2033": 2, "\u2034": 3}
NEGATION = "\u0338"
FUNCTION_APPLICATION = "\u2061"


def formula_html(formula: Element, display: bool) -> str:
    """A math element as HTML, with none but known tags and attributes. `display` gives it its own line."""
    return f'<math display="{"block" if display else "inline"}">{_children(formula)}</math>'


def is_function(element: Element) -> bool:
    """Whether the element is a function's name, such as log, with the invisible sign that follows it."""
    return [child.text for child in element[1:]] == [FUNCTION_APPLICATION]


def _children(element: Element) -> str:
    return "".join(map(_written, element))


def _written(element: Element) -> str:
    tag, text = element.tag if element.tag in ELEMENTS else "mrow", element.text or ""
    attributes = {
        k: v for k, v in element.attrib.items() if k in ATTRIBUTES and re.fullmatch(ATTRIBUTES[k], v)
    }
    if element.tag == "menclose":
        attributes["class"] = ENCLOSURES.get(element.get("notation", ""), "boxed")
    elif len(element) == 2 and (rule := RULES.get((tag, element[1].text or ""))):
        return f'<mrow class="{rule}">{_written(element[0])}</mrow>'
    elif tag == "mover" and element[-1].get("accent") == "true":
        attributes["accent"] = "true"
    elif tag == "mtd":
        attributes["class"] = _cell_class(element)
    elif tag == "mo" and text.endswith(NEGATION):
        text, attributes["class"] = text[:-1], "cancel"
    elif tag == "mo" and text in ("|", "∥") and attributes.get("stretchy") == "false":
        text, attributes = text.replace("∥", "‖"), {"stretchy": "false", "lspace": "0", "rspace": "0"}
    elif tag == "mo" and text in PRIMES:
        attributes["class"] = "prime"
    elif tag == "mo":
        text = ACCENTS.get(text, text)
    elif is_function(element) or (tag in ("msub", "munder") and len(element[0].text or "") > 1):
        attributes["class"] = "function"
    written = "".join(f' {name}="{value}"' for name, value in attributes.items())
    left_side = "<mi></mi>" if attributes.get("class") == "left aligned" else ""  # so that its = is spaced
    return f"<{tag}{written}>{left_side}{escape(text)}{_children(element)}</{tag}>"


def _cell_class(cell: Element) -> str:
    side = cell.get("columnalign") if cell.get("columnalign") in ("left", "right") else "center"
    return f"{side} aligned" if "padding" in cell.get("style", "") else f"{side}"
