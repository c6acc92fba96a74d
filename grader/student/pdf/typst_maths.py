"""MathML as Typst maths.

pandoc's own way there changes formulas: it squares only the b of \\frac{a}{b}^2
and runs a table's cells together.
"""

import json
import re
import unicodedata
from xml.etree.ElementTree import Element

from grader.engine.reporting.mathml import FUNCTION_APPLICATION, NEGATION, PRIMES, is_function

ACCENTS = {"‾": "\u0304", "→": "\u20d7", "←": "\u20d6"}  # as the combining characters that Typst wants
OVER_AND_UNDER = {"¯": "overline", "_": "underline", "⏞": "overbrace", "⏟": "underbrace"}
# By an element's tag or notation. A number stands for that one of its parts, and `row` for all of them.
FORMS = {
    "mfrac": "frac({0}, {1})",
    "msqrt": "sqrt({row})",
    "mroot": "root({1}, {0})",
    "msub": "attach(scripts({0}), b: {1})",
    "msup": "attach(scripts({0}), t: {1})",
    "msubsup": "attach(scripts({0}), b: {1}, t: {2})",
    "munder": "attach(limits({0}), b: {1})",
    "mover": "attach(limits({0}), t: {1})",
    "munderover": "attach(limits({0}), b: {1}, t: {2})",
    "box": "#answer-boxed($display({row})$)",
    "updiagonalstrike": "cancel({row})",
    "downdiagonalstrike": "cancel({row}, inverted: #true)",
    "updiagonalstrike downdiagonalstrike": "cancel({row}, cross: #true)",
}


def typst_formula(formula: Element, display: bool) -> str:
    """A math element with Typst's delimiters. Its characters are escaped, so they can only be printed."""
    return f"$ {_row(formula)} $" if display else f"${_row(formula)}$"


def _row(element: Element) -> str:
    return " ".join(map(_written, element)).strip() or "#none"


def _written(element: Element) -> str:
    match element.tag:
        case "mi" | "mn" | "mo" | "mtext":
            return _token(element, element.text or "")
        case "mspace" if width := re.fullmatch(r"-?[0-9.]{1,8}em", element.get("width", "")):
            return f"#h({width[0]})"
        case "mtable":
            return _table(element)
    parts = list(map(_written, element))
    return _form(element).format(*parts, row=" ".join(parts)) if parts else "#none"


def _form(element: Element) -> str:
    """How an element that has parts is written, in the manner of FORMS."""
    mark, is_accent = element[-1].text or "", element[-1].get("accent") == "true"
    match element.tag:
        case "mfrac" if element.get("linethickness") == "0":
            return "vec(delim: #none, {0}, {1})"
        case "mover" | "munder" if is_accent and mark in OVER_AND_UNDER:
            return OVER_AND_UNDER[mark] + "({0})"
        case "mover" if is_accent and len(mark) == 1:
            return f"accent({{0}}, #str.from-unicode({ord(ACCENTS.get(mark, mark))}))"
        case "msup" if element[-1].tag == "mo" and mark in PRIMES:
            return f"attach({{0}}, tr: primes(#{PRIMES[mark]}))"
        case "mstyle" if "displaystyle" in element.attrib:
            return "display({row})" if element.get("displaystyle") == "true" else "inline({row})"
        case "mrow" if is_function(element):
            return "op({0})"
        case "mrow" if _grows(element[0]) or _grows(element[-1]):
            # `lr` would stretch any bracket at an end that has no \left or \right.
            return f"lr({'' if _grows(element[0]) else 'zws'} {{row}} {'' if _grows(element[-1]) else 'zws'})"
    return FORMS.get(element.get("notation", element.tag), "{row}")


def _grows(element: Element) -> bool:
    return element.get("stretchy") == "true" and "minsize" not in element.attrib and bool(element.text)


def _token(element: Element, text: str) -> str:
    text = text.replace("∥", "‖") if element.get("form") else text
    match element.tag:
        case _ if text in ("", FUNCTION_APPLICATION):
            return "#none"
        case "mtext":  # Typst puts a space on either side of a text
            return f"upright({json.dumps(text.strip() or text, ensure_ascii=False)})"
        case "mo" if text.endswith(NEGATION):
            return f'class("relation", cancel({_escaped(text[:-1])}))'
        case _ if len(text) > 1 or text.isspace():
            return f"{'op' if element.tag == 'mi' else 'upright'}({json.dumps(text, ensure_ascii=False)})"
        case _ if unicodedata.name(text, "").startswith("LATIN") and not text.isascii():
            return f'#box(emph("{text}"))'  # the maths font lacks most accented letters
        case "mo" if size := re.fullmatch("[1-3][0-9][0-9]%", element.get("minsize", "")):
            return f"stretch({_escaped(text)}, size: #{size[0]})"
        case "mo" if element.get("form") == "infix" and _grows(element):
            return f"mid({_escaped(text)})"
        case "mo" if text in "|‖/" and not _grows(element):
            return f'class("normal", {_escaped(text)})'
    return f"upright({_escaped(text)})" if element.get("mathvariant") == "normal" else _escaped(text)


def _escaped(text: str) -> str:
    return " ".join(c if c.isascii() and c.isalnum() else f"\\u{{{ord(c):x}}}" for c in text) or "#none"


def _table(table: Element) -> str:
    if any("padding" in cell.get("style", "") for cell in table.findall("mtr/mtd")):  # it is `aligned`
        return f"vec(delim: #none, gap: #0.5em, {', '.join(map(_aligned, table))})"
    side = "left" if table.find("mtr/mtd[@columnalign='left']") is not None else "center"
    rows = "; ".join(", ".join(map(_row, row)) or "#none" for row in table)
    return f"mat(delim: #none, align: #{side}, column-gap: #1em, row-gap: #0.4em, {rows})"


def _aligned(row: Element) -> str:
    """TeX leaves a gap before each pair of columns but the first."""
    cells = (f"display({_row(cell)})" for cell in row)
    return " & ".join(f"wide {cell}" if n and n % 2 == 0 else cell for n, cell in enumerate(cells))
