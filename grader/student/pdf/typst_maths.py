"""MathML as Typst maths. pandoc's own way there scrambles a table that is part of a formula."""

import json
import re
import unicodedata
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from grader.engine.reporting.mathml import FUNCTION_APPLICATION, NEGATION, PRIMES, is_function

ACCENTS = {"‾": "\u0304", "→": "\u20d7", "←": "\u20d6"}  # as the combining characters that Typst wants
OVER_AND_UNDER = {"¯": "overline", "_": "underline", "⏞": "overbrace", "⏟": "underbrace"}
SCRIPTS = {"msub": "b", "msup": "t", "msubsup": "bt", "munder": "b", "mover": "t", "munderover": "bt"}
ENCLOSURES = {
    "updiagonalstrike": "cancel({})",
    "downdiagonalstrike": "cancel({}, inverted: #true)",
    "updiagonalstrike downdiagonalstrike": "cancel({}, cross: #true)",
}
BOXED = "#answer-boxed($display({})$)"


def typst_formula(formula: Element, display: bool) -> str:
    """A math element with Typst's delimiters. Its characters are escaped, so they can only be printed."""
    if not display:
        return f"${_row(formula)}$"
    if len(formula) == 1 and formula[0].tag == "mtable" and _is_aligned(formula[0]):
        return "$ " + " \\ ".join(_columns(map(_row, row)) for row in formula[0]) + " $"
    return f"$ {_row(formula)} $"


def _row(element: Element) -> str:
    return " ".join(map(_written, element)).strip() or "#none"


def _written(element: Element) -> str:
    text, parts = element.text or "", list(element)
    match element.tag:
        case "mi" | "mn" | "mo" | "mtext":
            return _token(element, text)
        case "mspace":
            width = re.fullmatch(r"-?[0-9.]{1,8}em", element.get("width", ""))
            return f"#h({width[0]})" if width else "#none"
        case "mfrac" if element.get("linethickness") == "0":
            return f"vec(delim: #none, {_written(parts[0])}, {_written(parts[1])})"
        case "mfrac":
            return f"frac({_written(parts[0])}, {_written(parts[1])})"
        case "msqrt":
            return f"sqrt({_row(element)})"
        case "mroot":
            return f"root({_written(parts[1])}, {_written(parts[0])})"
        case tag if tag in SCRIPTS:
            return _scripts(tag, parts)
        case "menclose":
            return ENCLOSURES.get(element.get("notation", ""), BOXED).format(_row(element))
        case "mphantom":
            return f"#hide(${_row(element)}$)"
        case "mstyle" if "displaystyle" in element.attrib:
            return f"{'display' if element.get('displaystyle') == 'true' else 'inline'}({_row(element)})"
        case "mtable":
            return _table(element)
    if is_function(element):
        return f"op({_written(parts[0])})"
    if parts and (_grows(parts[0]) or _grows(parts[-1])):
        # `lr` would stretch any bracket at an end that has no \left or \right.
        before, after = ("" if _grows(part) else "zws" for part in (parts[0], parts[-1]))
        return f"lr({before} {_row(element)} {after})"
    return _row(element)


def _grows(element: Element) -> bool:
    return element.get("stretchy") == "true" and "minsize" not in element.attrib and bool(element.text)


def _token(element: Element, text: str) -> str:
    if element.tag == "mtext":
        text = text.strip() or text  # Typst puts a space on either side of a text
    if not text or text == FUNCTION_APPLICATION:
        return "#none"
    if element.tag == "mo" and text.endswith(NEGATION):
        return f'class("relation", cancel({_escaped(text[:-1])}))'
    if unicodedata.name(text[0], "").startswith("LATIN") and not text.isascii() and len(text) == 1:
        return f'#box(emph("{text}"))'  # the maths font lacks most accented letters
    if len(text) > 1 or element.tag == "mtext" or text.isspace():
        quoted = json.dumps(text, ensure_ascii=False)
        return f"op({quoted})" if element.tag == "mi" else f"upright({quoted})"
    if element.tag == "mo" and element.get("form") and text == "∥":
        text = "‖"
    if size := re.fullmatch("[1-3][0-9][0-9]%", element.get("minsize", "")):
        return f"stretch({_escaped(text)}, size: #{size[0]})"
    if element.get("form") == "infix" and element.get("stretchy") == "true":
        return f"mid({_escaped(text)})"
    if element.tag == "mo" and text in "|‖/" and not _grows(element):
        return f'class("normal", {_escaped(text)})'
    return f"upright({_escaped(text)})" if element.get("mathvariant") == "normal" else _escaped(text)


def _escaped(text: str) -> str:
    return " ".join(c if c.isascii() and c.isalnum() else f"\\u{{{ord(c):x}}}" for c in text) or "#none"


def _scripts(tag: str, parts: list[Element]) -> str:
    base, mark = _written(parts[0]), parts[-1].text or ""
    if tag in ("mover", "munder") and parts[1].get("accent") == "true":
        if mark in OVER_AND_UNDER:
            return f"{OVER_AND_UNDER[mark]}({base})"
        if tag == "mover" and len(mark) == 1:
            return f'accent({base}, "\\u{{{ord(ACCENTS.get(mark, mark)):x}}}")'
    if tag == "msup" and parts[1].tag == "mo" and mark in PRIMES:
        return f"attach({base}, tr: primes(#{PRIMES[mark]}))"
    scripts = ", ".join(
        f"{side}: {_written(part)}" for side, part in zip(SCRIPTS[tag], parts[1:], strict=True)
    )
    return f"attach({'scripts' if tag.startswith('ms') else 'limits'}({base}), {scripts})"


def _table(table: Element) -> str:
    if _is_aligned(table):
        rows = ", ".join(_columns(f"display({_row(cell)})" for cell in row) for row in table)
        return f"vec(delim: #none, gap: #0.5em, {rows})"
    side = "left" if table.find("mtr/mtd[@columnalign='left']") is not None else "center"
    rows = "; ".join(", ".join(map(_row, row)) or "#none" for row in table)
    return f"mat(delim: #none, align: #{side}, column-gap: #1em, row-gap: #0.4em, {rows})"


def _columns(cells: Iterable[str]) -> str:
    """A row of `aligned`. TeX leaves a gap before each pair of columns but the first."""
    return " & ".join(f"wide {cell}" if n and n % 2 == 0 else cell for n, cell in enumerate(cells))


def _is_aligned(table: Element) -> bool:
    return any("padding" in cell.get("style", "") for cell in table.findall("mtr/mtd"))
