"""Where the package is, and writing files so that an interrupted run leaves the old ones whole."""

import os
from pathlib import Path

PACKAGE = Path(__file__).parent.parent  # the grader's own folder
FOR_CHECK = "requirements-check.txt"  # beside that in a kit: the libraries that `make` installs first


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write a file and any missing folders. Readers see the old content or all of the new. Text is UTF-8."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
