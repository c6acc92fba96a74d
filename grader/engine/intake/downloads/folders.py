"""A submission from what is on disk: a folder, a zip, a report PDF, a lone file, or several of them."""

from collections.abc import Iterable
from pathlib import Path

from grader.core.records.submission import Submission
from grader.core.text import plain_name
from grader.engine.intake.downloads.containers import Part, RefusedError, Unpacker
from grader.engine.intake.downloads.identity import identify


def read_submission(path: Path, id_digits: int = 6) -> Submission:
    """The submission in a file or folder, with its student. A refused one has no files, and a note."""
    name = plain_name(path.name)
    read = read_parts(name, [as_part(path)])
    identity = identify(name, read.files, id_digits)
    return Submission(name, read.files, next(iter(identity.ids), None), identity.name, read.notes)


def as_part(path: Path) -> Part:
    """A file under its own name, or a folder as the whole of a submission."""
    return "" if path.is_dir() else plain_name(path.name), path


def read_parts(name: str, parts: Iterable[Part]) -> Submission:
    """The submission that the parts make once unpacked. A refused one has no files, and a note."""
    unpacker = Unpacker()
    try:
        unpacker.add_all(parts)
    except RefusedError as refusal:
        return Submission(name, {}, notes=(refusal.note,))
    return Submission(name, unpacker.files, notes=tuple(unpacker.notes))
