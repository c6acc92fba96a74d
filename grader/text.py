"""Bytes to text, for the files that people type or save from a spreadsheet."""

import math
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from grader.errors import UsageError

# In order of preference, since nearly any bytes are also valid Windows-1252.
ENCODINGS = {"utf_8": "", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
UNKNOWN = "an unknown encoding"


@dataclass(frozen=True)
class Decoded:
    text: str  # without a byte-order mark
    encoding: str  # as people call it; empty for UTF-8


def decode(content: bytes) -> Decoded:
    """Never raises. Bytes that fit no encoding come back as UNKNOWN, with � for what cannot be read."""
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
    """One of the instructor's files, where a lost letter is a reason to stop."""
    decoded = decode(path.read_bytes())
    if decoded.encoding == UNKNOWN:
        raise UsageError(f"{path.name} is not UTF-8, UTF-16 or Windows-1252 text. Save it again as UTF-8.")
    return decoded


def without_accents(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
