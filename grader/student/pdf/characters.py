"""Any text, made safe and visible under pdfLaTeX, which starts several times faster than LuaLaTeX."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from grader.core.text import normalised

CHARACTERS_FILE = Path(__file__).with_name("characters.toml")
KNOWN_TO_TEX = tomllib.loads(CHARACTERS_FILE.read_text("utf-8"))
ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    '"': r"\textquotedbl{}",
    **{character: f"{{{character}}}" for character in "<>[]*"},
}
ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0305": "bar", "\u20d7": "vec"}
ALPHABETS = {"DOUBLE-STRUCK CAPITAL": "mathbb", "SCRIPT CAPITAL": "mathcal", "BOLD": "boldsymbol"}
SCRIPTS = {"<sub>": r"{}\sb", "<super>": r"{}\sp"}


class Latex(str):
    """Text that is LaTeX already. Everything else is escaped on its way into a template."""


def escape(value: object) -> Latex:
    """LaTeX that prints `value` as plain text. A `Latex` comes back unchanged."""
    if isinstance(value, Latex):
        return value
    text = "".join(ESCAPES.get(character, character) for character in normalised(str(value)))
    return Latex(re.sub(r"([-,'])(?=\1)", r"\1{}", text))  # doubled, these would become ligatures


def with_maths_accents(text: str) -> str:
    """The text with each letter and combining accent, as in p̂, turned into TeX's maths accent."""
    pattern = rf"(?<!\\)([^\W\d_])([{''.join(ACCENTS)}])"
    return re.sub(pattern, lambda found: rf"\ensuremath{{\{ACCENTS[found[2]]}{{{found[1]}}}}}", text)


def declarations(texts: Iterable[str]) -> str:
    """Preamble lines that tell TeX how to print each character beyond ASCII, in text and in maths."""
    characters = sorted({character for text in texts for character in text if not character.isascii()})
    return "".join(f"\\DeclareUnicodeCharacter{{{ord(c):04X}}}{{{_meaning(c)}}}\n" for c in characters)


def unprintable(text: str) -> list[str]:
    """The characters of the text that the PDF has no font for."""
    return [c for c in dict.fromkeys(text) if not c.isascii() and r"\unshown" in _meaning(c)]


def described(character: str) -> str:
    """What is printed for a character that has no font: an emoji's name, or a letter's number."""
    is_picture = unicodedata.category(character) == "So"
    return f"[{unicodedata.name(character).lower()}]" if is_picture else f"[U+{ord(character):04X}]"


@cache
def _meaning(character: str) -> str:
    category, plain = unicodedata.category(character), unicodedata.normalize("NFKC", character)
    name, form = unicodedata.name(character, ""), unicodedata.decomposition(character).partition(" ")[0]
    if category == "Cf" or "\ufe00" <= character <= "\ufe0f":  # these are invisible anywhere
        return ""
    if category.startswith("Z"):
        return r"\ "
    if character in ACCENTS:  # in code, where it stays after its letter
        return rf"\llap{{\ensuremath{{\{ACCENTS[character]}{{\phantom{{x}}}}}}}}"
    if form in ("<font>", "<sub>", "<super>") and character not in "ºªℓℏ":
        base = "".join(escape(c) if c.isascii() else _meaning(c) for c in plain)
        alphabet = next((f"\\{command}" for words, command in ALPHABETS.items() if words in name), "")
        return rf"\ensuremath{{{SCRIPTS.get(form, alphabet)}{{{base}}}}}"
    if code := KNOWN_TO_TEX.get(f"{ord(character):04X}"):
        return str(code) if code.startswith(r"\ensuremath") else rf"\TextOrMath{{{code}}}{{\text{{{code}}}}}"
    return rf"\unshown{{{described(character)}}}"
