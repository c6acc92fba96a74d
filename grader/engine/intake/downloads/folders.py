"""A submission from what is on disk: a folder, a zip, a report PDF, a lone file, or several of them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.core.records.submission import Submission
from grader.core.text import plain_name
from grader.engine.intake.downloads.containers import RefusedError, Unpacker, files_on_disk, readable
from grader.engine.intake.downloads.containers import list_entries as list_entries
from grader.engine.intake.downloads.identity import identify

Part = tuple[str, Path]  # a file or folder, and its name inside the submission; "" for the whole of it


def read_submission(entry: Path, id_digits: int = 6) -> Submission:
    """Never raises for what a student sent: a refused entry comes back empty, with the reason."""
    name = plain_name(entry.name)
    read = read_parts(name, [as_part(entry)])
    identity = identify(name, read.files, id_digits)
    return Submission(name, read.files, next(iter(identity.ids), None), identity.name, read.notes)


def as_part(entry: Path) -> Part:
    return "" if entry.is_dir() else plain_name(entry.name), entry


def read_parts(name: str, parts: Iterable[Part]) -> Submission:
    unpacker = Unpacker()
    try:
        unpacker.add_all(files_of(parts))
    except RefusedError as refusal:
        return Submission(name, {}, notes=(refusal.note,))
    return Submission(name, unpacker.files, notes=tuple(unpacker.notes))


def files_of(parts: Iterable[Part]) -> Iterator[Part]:
    for name, path in parts:
        with readable(name):
            yield from files_on_disk(path, name)
