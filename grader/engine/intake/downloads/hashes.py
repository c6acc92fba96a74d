"""Hashes of what a download holds, which stay the same when it is renamed or packed again."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from grader.engine.intake.answers.finding import ATTACHMENTS, TEXT, is_in_answers_folder
from grader.engine.intake.downloads.identity import Identity
from grader.engine.intake.downloads.receipt import RECEIPT_FILE
from grader.engine.intake.notebooks import is_notebook, readable_cells

NOT_DATA = (
    *ATTACHMENTS,
    ".tex",
    ".md",
    ".j2",
    ".html",
    ".png",
    ".jpg",
    ".jpeg",
    "student.toml",
    RECEIPT_FILE,
)
WRITTEN_CELL = re.compile(r"\s*%%(?:answer|student)\b")


def content_hash(files: Mapping[str, bytes]) -> str:
    """A hash of the files' contents, without their names. Empty if there are none."""
    return sha256_of(repr(sorted(map(sha256_of, files.values()))).encode()) if files else ""


def code_hash(files: Mapping[str, bytes], identity: Identity) -> str:
    """A hash of the code and the data that it may read, without the answers. Empty if there is none.

    The IDs that its author states count too, since two students may hand in the same stubs.
    """
    code = {path: content for path, content in files.items() if not _is_prose(path)}
    code |= {path: _notebook_code(content) for path, content in files.items() if is_notebook(content)}
    if not code:
        return ""
    named = sorted((PurePosixPath(path).name, sha256_of(content)) for path, content in code.items())
    return sha256_of(repr((named, identity.in_form, () if identity.in_form else identity.labelled)).encode())


def work_hash(files: Mapping[str, bytes], has_all_answers: bool) -> str:
    """The `content_hash` without what says who built the report, and when. A PDF may hold missing answers."""
    personal = ("student.toml", RECEIPT_FILE, *([".pdf"] if has_all_answers else []))
    return content_hash({path: file for path, file in files.items() if not path.lower().endswith(personal)})


def joined_hash(whole: str, part: str) -> str:
    """The hash of two downloads that are graded as one, from theirs. Empty if either is."""
    return sha256_of((whole + part).encode()) if whole and part else ""


def _is_prose(path: str) -> bool:
    return path.lower().endswith(NOT_DATA) or (is_in_answers_folder(path) and path.lower().endswith(TEXT))


def _notebook_code(notebook: bytes) -> bytes:
    """Its code cells, and any other in which an agent may have been typed. All of it, if it is damaged."""
    cells = [cell for cell in readable_cells(notebook) if not WRITTEN_CELL.match(cell.text)]
    code = [(cell.kind, cell.text) for cell in cells if cell.kind == "code" or "def " in cell.text]
    return repr(code).encode() if code else notebook


def sha256_of(content: bytes) -> str:
    """The hash in hexadecimal."""
    return hashlib.sha256(content).hexdigest()
