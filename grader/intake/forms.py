"""What a student typed into the kit's notebook, for when they hand in the notebook and not the report."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from grader.intake.sources import is_notebook

MOST_FORM_CHARACTERS = 4000  # of student.toml: tomllib takes quadratic time over a long dotted key


def cell_sources(notebook: bytes) -> Iterator[tuple[str, str]]:
    """The type and the text of each cell, without its outputs."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):  # the loader says why
        book = json.loads(notebook)
        for sheet in book.get("worksheets", [book]):  # format 3
            for cell in sheet["cells"]:
                source = "".join(cell.get("source", cell.get("input", "")))
                # JSON can hold half a character.
                yield cell.get("cell_type", ""), source.encode(errors="replace").decode()


def typed_cells(files: Mapping[str, bytes], magic: str) -> Iterator[tuple[str, str, str]]:
    """The notebook, the rest of the first line, and the text, of each cell that starts with %%magic."""
    for path, content in sorted(files.items()):
        if f"%%{magic}".encode() in content and is_notebook(content):
            for _, source in cell_sources(content):
                if typed := re.fullmatch(rf"\s*%%{magic}\b([^\n]*)\n(.*)", source, re.S):
                    yield path, typed[1].strip(), typed[2]
