"""What a student typed into the kit's notebook, for when they hand in the notebook and not the report."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from grader.intake.sources import is_notebook


def typed_cells(files: Mapping[str, bytes], magic: str) -> Iterator[tuple[str, str, str]]:
    """The notebook, the rest of the first line, and the text, of each cell that starts with %%magic."""
    for path, content in sorted(files.items()):
        if f"%%{magic}".encode() in content and is_notebook(content):
            with suppress(ValueError, LookupError, TypeError, RecursionError):  # the loader reports damage
                for cell in json.loads(content)["cells"]:
                    source = "".join(cell["source"]).encode(errors="replace").decode()
                    if typed := re.fullmatch(rf"\s*%%{magic}\b([^\n]*)\n(.*)", source, re.S):
                        yield path, typed[1].strip(), typed[2]
