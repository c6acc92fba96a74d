"""A notebook's cells. Its outputs and metadata count for nothing."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from grader.core.text import unix_newlines


@dataclass(frozen=True)
class Cell:
    """One cell of a notebook."""

    kind: str  # "code", "markdown" or "raw"
    text: str


def is_notebook(content: bytes) -> bool:
    """Whether a file looks like a notebook, whatever it is called."""
    return bool(re.match(rb"(\xef\xbb\xbf)?\s*\{", content)) and b'"cell_type"' in content


def read_cells(notebook: bytes) -> list[Cell]:
    """Its cells in order. A damaged notebook raises whatever nbformat trips over."""
    from nbformat import reader  # slow to import; unlike nbformat.reads, it does not insist on the schema

    book = reader.reads(notebook.decode("utf-8-sig"))  # type: ignore[no-untyped-call]
    cells = []
    for sheet in book.get("worksheets", [book]):  # format 3
        for cell in sheet["cells"]:
            source = cell.get("source", cell.get("input", "")).replace("\0", "")
            text = unix_newlines(source).encode(errors="replace").decode()  # half a character, say
            cells.append(Cell(cell["cell_type"], text))
    return cells


def readable_cells(notebook: bytes) -> list[Cell]:
    """Its cells, or none if it is damaged. Reading its code reports the damage."""
    with suppress(Exception):
        return read_cells(notebook)
    return []


def typed_cells(files: Mapping[str, bytes], magic: str) -> Iterator[tuple[str, str, str]]:
    """The notebook, the rest of the first line, and the text, of each cell that starts with %%magic."""
    for path, content in sorted(files.items()):
        if f"%%{magic}".encode() in content and is_notebook(content):
            for cell in readable_cells(content):
                if typed := re.fullmatch(rf"\s*%%{magic}\b([^\n]*)\n(.*)", cell.text, re.S):
                    yield path, typed[1].strip(), typed[2]
