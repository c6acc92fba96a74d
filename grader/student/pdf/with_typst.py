"""PDFs from Typst, which pip installs. It uses only its built-in fonts, and reads only its project."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import typst

from grader.core.files import write_atomically
from grader.course.starting_files import TEMPLATES
from grader.engine.intake.downloads.containers import REPORT_ATTACHMENT
from grader.student.pdf.blocks import Document
from grader.student.pdf.characters import described, unprintable
from grader.student.pdf.engine import TypesetError

LAYOUT = "layout.typ"
IN_OTHER_SIGNS = {"✅": "✓", "✔": "✓", "❌": "×"}


def compile_typst(document: Document, language: str, files: Mapping[str, bytes]) -> bytes:
    """Lay out the document, and return the PDF. Raises TypesetError.

    The layout reads it as JSON, so none of its text can become markup. A handin.zip in `files` is attached.
    """
    content = asdict(document) | {
        "language": language,
        "attachments": list(files.keys() & {REPORT_ATTACHMENT}),
    }
    text = str(content) + "".join(source.decode() for name, source in files.items() if name.endswith(".typ"))
    unshown = {character: described(character) for character in unprintable(text)} | IN_OTHER_SIGNS
    project = {
        **files,
        "content.json": json.dumps({**content, "unshown": unshown}).encode(),
        LAYOUT: (TEMPLATES / LAYOUT).read_bytes(),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, source in project.items():
            write_atomically(Path(folder, name), source)
        try:
            return typst.compile(Path(folder, LAYOUT), root=Path(folder), ignore_system_fonts=True)
        except typst.TypstError as error:
            file = next((name for name in files if name in error.diagnostic.replace("\\", "/")), "")
            raise TypesetError(error.message.replace(folder, ""), file) from None
