"""A submission from a folder or a lone file."""

import os
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from grader.intake.submission import Submission
from grader.notes import Note

MOST_BYTES = 50 * 2**20
MOST_FILES = 1000
MOST_DEPTH = 10
CLUTTER = {"__MACOSX", "__pycache__", "node_modules", "Thumbs.db", "desktop.ini"}


class RefusedError(Exception):
    def __init__(self, kind: str, **values: str) -> None:
        self.note = Note(kind, values, look=True)


def list_entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not _is_clutter(entry.name))


def read_submission(entry: Path) -> Submission:
    """Never raises for what a student sent: a refused entry comes back empty, with the reason."""
    name = _plain_name(entry.name)
    try:
        files = _read_files(entry)
    except RefusedError as refusal:
        return Submission(name, {}, notes=(refusal.note,))
    except OSError as error:
        values = {"file": _plain_name(Path(error.filename or entry).name), "cause": str(error.strerror)}
        return Submission(name, {}, notes=(Note("unreadable", values, look=True),))
    return Submission(name, files, *_identity(name, files))


def _read_files(entry: Path) -> dict[str, bytes]:
    root = entry if entry.is_dir() else entry.parent
    files: dict[str, bytes] = {}
    size = 0
    for count, path in enumerate(_walk(entry, 0)):
        if count >= MOST_FILES:
            raise RefusedError("too_many_files", limit=str(MOST_FILES))
        if path.is_file():
            size += path.stat().st_size
            if size > MOST_BYTES:
                raise RefusedError("too_large", limit=f"{MOST_BYTES >> 20} MB")
            files[_plain_name(path.relative_to(root).as_posix())] = path.read_bytes()
    return files


def _walk(path: Path, depth: int) -> Iterator[Path]:
    if path.is_symlink():
        raise RefusedError("link", file=_plain_name(path.name))
    if depth > MOST_DEPTH:
        raise RefusedError("too_deep", limit=str(MOST_DEPTH))
    yield path
    is_tooling = depth and ((path / "pyvenv.cfg").exists() or (path / "arena" / "worker.py").exists())
    if path.is_dir() and not is_tooling:
        for child in list_entries(path):
            yield from _walk(child, depth + 1)


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name in CLUTTER


def _plain_name(name: str) -> str:
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))


def _identity(name: str, files: Mapping[str, bytes]) -> tuple[str | None, str | None]:
    student = {}
    for path, content in files.items():
        if PurePosixPath(path).name == "student.toml":
            with suppress(ValueError):
                student = tomllib.loads(content.decode("utf-8-sig"))
    found = re.search(r"(?<!\d)\d{6}(?!\d)", f"{student.get('id', '')} {name}")
    return (found[0] if found else None), str(student.get("name", "")) or None
