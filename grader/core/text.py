"""Bytes to text, for the files that people type or save, and text for the messages about them."""

import difflib
import hashlib
import json
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from grader.core.errors import UsageError

# In order of preference, since nearly any bytes are also valid Windows-1252.
ENCODINGS = {"utf_8": "", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
UNKNOWN = "an unknown encoding"
MOST_NAMED = 5  # in one message


@dataclass(frozen=True)
class Decoded:
    """Text, and the encoding that it was read in."""

    text: str  # without a byte-order mark
    encoding: str  # as people call it; empty for UTF-8


def decode(content: bytes) -> Decoded:
    """Read bytes as UTF-8, UTF-16 or Windows-1252, leaving line endings as they are. Never raises.

    Bytes that fit none of these come back as UNKNOWN, with � for what cannot be read.
    """
    # Maths and tables look like noise to the library, so it may reject only what does not decode.
    matches = from_bytes(
        content,
        cp_isolation=list(ENCODINGS),
        threshold=math.inf,
        preemptive_behaviour=False,
        steps=1,
        chunk_size=16,
    )
    if not matches:
        return Decoded(content.decode("utf-8-sig", "replace"), UNKNOWN)
    match = min(matches, key=lambda match: list(ENCODINGS).index(match.encoding))
    return Decoded(str(match), ENCODINGS[match.encoding])


def read_text(path: Path) -> Decoded:
    """Decode one of the instructor's files. Raises UsageError rather than lose a letter."""
    decoded = decode(path.read_bytes())
    if decoded.encoding == UNKNOWN:
        raise UsageError(f"{path.name} is not UTF-8, UTF-16 or Windows-1252 text. Save it again as UTF-8.")
    return decoded


def unix_newlines(text: str) -> str:
    """The text with Windows' and old Macs' line endings made newlines, which `decode` does not do."""
    return re.sub(r"\r\n?", "\n", text)


def normalised(text: str) -> str:
    """The text as composed Unicode. Control characters, which would stop TeX, become visible symbols."""
    text = unicodedata.normalize("NFC", text).replace("\x7f", "\u2421")
    text = re.sub("[\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff]", "\ufffd", text)  # these are no characters
    return re.sub(r"[\x00-\x08\x0b-\x1f]", lambda control: chr(0x2400 + ord(control[0])), text)


def line_at(text: str, position: int) -> int:
    """The number, from 1, of the line that holds `text[position]`."""
    return text.count("\n", 0, position) + 1


def without_accents(text: str) -> str:
    """The text with its accents dropped: "Pérez" is "Perez"."""
    apart = unicodedata.normalize("NFKD", text)
    return apart.translate({ord(c): None for c in set(apart) if unicodedata.combining(c)})


def fold(text: str) -> str:
    """The text's words in lower case, without accents, joined by "_": "Clave Única " is "clave_unica"."""
    return "_".join(re.findall(r"[^\W_]+", without_accents(text).casefold()))


def as_id(text: str, digits: int) -> str | None:
    """The student ID in a spreadsheet's cell, or None. "12345.0" is "012345" if IDs have six digits."""
    number = re.fullmatch(r"'?([0-9]+)(?:[.,]00?)?", text.strip())
    if not number:
        return None
    bare = number[1].lstrip("0")
    return bare.zfill(digits) if len(bare) <= digits else None


def printable(text: str) -> str:
    """The text on one line, with a space for each character that steers a terminal or turns text around."""
    if text.isprintable():
        return text
    return "".join(
        " " if unicodedata.category(c) in ("Cc", "Cf", "Cs", "Cn", "Zl", "Zp") else c for c in text
    )


def plain_name(name: str) -> str:
    """A file's name as valid, composed Unicode, whatever form the file system gave it in."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))


def digest(*values: object) -> str:
    """A hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def some(items: Sequence[str], separator: str = ", ") -> str:
    """The first few items as text, and how many more there are."""
    more = f" and {len(items) - MOST_NAMED} more" if len(items) > MOST_NAMED else ""
    return separator.join(items[:MOST_NAMED]) + more


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to `word`, or lists them all if none is near."""
    choices = list(choices)
    nearest = difflib.get_close_matches(word, choices, n=1)
    return f"Did you mean {nearest[0]}?" if nearest else f"Choose from: {', '.join(choices)}."
