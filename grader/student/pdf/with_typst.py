"""PDFs from Typst, which pip installs. It uses only its built-in fonts, and reads only its project."""

import json
import re
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import typst

from grader.core.files import write_atomically
from grader.course.starting_files import TEMPLATES
from grader.engine.intake.downloads.containers import REPORT_ATTACHMENT
from grader.student.pdf.blocks import Document

LAYOUT = "layout.typ"


@dataclass
class TypstError(Exception):
    """Typst's first error, and the project's file that it is in; empty if it named none."""

    file: str
    message: str


def compile_typst(document: Document, language: str, files: Mapping[str, bytes]) -> tuple[bytes, list[str]]:
    """Lay out the document, and return the PDF and the characters that no font has. Raises TypstError.

    The layout reads it as JSON, so none of its text can become markup. A handin.zip in `files` is attached.
    """
    attachments = [REPORT_ATTACHMENT] if REPORT_ATTACHMENT in files else []
    content = asdict(document) | {"language": language, "attachments": attachments}
    texts = [json.dumps(content, ensure_ascii=False)]
    texts += [source.decode() for name, source in files.items() if name.endswith(".typ")]
    unshown = _without_a_font(texts)
    stand_ins = {character: f"[U+{ord(character):04X}]" for character in unshown}
    project = {
        **files,
        "content.json": json.dumps({**content, "unshown": stand_ins}).encode(),
        LAYOUT: (TEMPLATES / LAYOUT).read_bytes(),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, source in project.items():
            write_atomically(Path(folder, name), source)
        try:
            return typst.compile(Path(folder, LAYOUT), root=Path(folder), ignore_system_fonts=True), unshown
        except typst.TypstError as error:
            place = re.search(r"┌─ (.+):\d+:\d+", error.diagnostic)
            path = place[1].replace("\\", "/") if place else ""
            file = max((name for name in project if path.endswith(name)), key=len, default="")
            raise TypstError(file, error.message.replace(folder, "")) from None


def _without_a_font(texts: Iterable[str]) -> list[str]:
    """Typst prints an empty box for these in silence. Only when it is asked for PDF/A does it name them."""
    characters = sorted({character for text in texts for character in text if not character.isascii()})
    lines = [f'#par("\\u{{{ord(character):x}}}")' for character in characters]
    try:
        typst.compile("\n".join(lines).encode(), ignore_system_fonts=True, pdf_standards="a-2b")
    except typst.TypstError as error:
        named = re.findall(r'`"(.+)"` could not be displayed', error.diagnostic)
        return [c for c in characters if c in named or f"\\u{{{ord(c):x}}}" in named]
    return []
