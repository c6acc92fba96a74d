"""The files in folders, zips and report PDFs. They are read into memory, within limits, and never written."""

import io
import logging
import re
import stat
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, TYPE_CHECKING

from grader.core.records.notes import Kind, Note
from grader.core.text import plain_name

if TYPE_CHECKING:
    from pypdf import PdfReader

MOST_BYTES = 50 * 2**20  # unpacked, and without what is ignored
MOST_FILES = 1000
MOST_DEPTH = 10
MOST_NESTING = 3  # a report's attachment, in a PDF, in a zip
MOST_ZIP_BYTES = 500 * 2**20  # it may hold a whole virtual environment
MOST_ZIP_INDEX_BYTES = 8 * 2**20  # some 50,000 names
MOST_NAME_BYTES = 255
MOST_EDITED = 50
MOST_PAGE_BYTES = 2**20
REPORT_ATTACHMENT = "handin.zip"  # the submission's files, inside a PDF from `grader report`
EDITED = "edited-"  # begins the name of a source that a PDF attaches because it was edited on Overleaf
CLUTTER = {"__MACOSX", "__pycache__", "node_modules", "site-packages", "Thumbs.db", "desktop.ini"}
TOOLING = ("pyvenv.cfg", "messages/faults.toml")  # they mark a virtual environment, and the kit's own package
STUB_TEMPLATE = "stub.py.j2"  # it marks an instructor's own assignment in a kit
# Only these are left out of that folder, since a student may take my_homework/ for the place to work in.
OF_THE_ASSIGNMENT = {STUB_TEMPLATE, "messages", "ladder.json", "reference_curves.json"}
OF_THE_ASSIGNMENT |= {"__init__.py", "assignment.py", "observation.py", "presentation.py"}
OTHER_ARCHIVES = (".rar", ".7z", ".tar", ".tgz", ".tar.gz")

Part = tuple[str, Path]  # a file or folder, and its name inside the submission; "" for the whole of it


class RefusedError(Exception):
    """A download cannot be read, or is past a limit. Its `note` says which."""

    def __init__(self, kind: Kind, **values: str) -> None:
        self.note = Note(kind, values)


def is_clutter(name: str) -> bool:
    """Whether a file or folder of this name was left by a system or a tool."""
    return name.startswith((".", "~$")) or name in CLUTTER


def list_entries(folder: Path) -> list[Path]:
    """What the folder holds, in order of name, without hidden files and other clutter."""
    return sorted(path for path in folder.iterdir() if not is_clutter(path.name))


def files_of(parts: Iterable[Part]) -> Iterator[Part]:
    """Each file in the parts, without unpacking any. Raises RefusedError past a limit."""
    for top_name, top in parts:
        with readable(top_name):
            for count, (name, path) in enumerate(_walk(top, top_name, 0)):
                if count > MOST_FILES:
                    raise RefusedError(Kind.TOO_MANY_FILES, limit=str(MOST_FILES))
                if path.is_file():
                    if path.stat().st_size > (MOST_ZIP_BYTES if _is_zip(name) else MOST_BYTES):
                        raise too_large()
                    yield name, path


def _walk(path: Path, name: str, depth: int) -> Iterator[Part]:
    if path.is_symlink():
        raise RefusedError(Kind.LINK, file=plain_name(path.name))
    if depth > MOST_DEPTH:
        raise RefusedError(Kind.TOO_DEEP, limit=str(MOST_DEPTH))
    yield name, path
    if path.is_dir() and not (depth and any((path / mark).exists() for mark in TOOLING)):
        left_out = OF_THE_ASSIGNMENT if depth and (path / STUB_TEMPLATE).exists() else ()
        for child in list_entries(path):
            if child.name not in left_out:
                yield from _walk(child, str(PurePosixPath(name, plain_name(child.name))), depth + 1)


@contextmanager
def readable(name: str) -> Iterator[None]:
    """Refuses a file that the system or the zip library cannot read."""
    try:
        yield
    except OSError as error:
        name = plain_name(Path(error.filename).name) if error.filename else name
        raise RefusedError(Kind.UNREADABLE, file=name, cause=error.strerror or str(error)) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise RefusedError(Kind.DAMAGED, file=name, cause=str(error)[:200]) from None


class Unpacker:
    """Collects one submission's files. An archive becomes a folder of its name, unless it is all there is."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.notes: list[Note] = []
        self._size = self._count = 0

    def add_all(self, parts: Iterable[Part]) -> None:
        """Reads each file of the parts into `files`. Raises RefusedError if the whole cannot be accepted."""
        paths = list(files_of(parts))
        built = self._built_copies(name for name, _ in paths)
        paths = [(name, path) for name, path in paths if name not in built]
        for name, path in paths:
            with readable(name), path.open("rb") as file:
                self._add(name, file, "" if len(paths) == 1 else name, 0)
        if clash := self.files.keys() & {str(up) for n in self.files for up in PurePosixPath(n).parents}:
            raise RefusedError(Kind.SAME_NAME, file=min(clash))

    def _add(self, name: str, file: IO[bytes], folder: str, nesting: int) -> None:
        if _is_zip(name):
            self._unzip(name, file, folder, nesting + 1)
            return
        content = file.read(MOST_BYTES + 1)
        self._charge(len(content))
        if name.lower().endswith(OTHER_ARCHIVES):
            self.notes.append(Note(Kind.OTHER_ARCHIVE, {"file": name}))
        elif name.lower().endswith(".pdf") and (attached := self._attachments(name, content)):
            self._unzip(name, io.BytesIO(attached.pop(REPORT_ATTACHMENT)), folder, nesting + 1)
            for edited, text in attached.items():
                path = PurePosixPath(folder, "answers/edited", edited.removeprefix(EDITED))
                self._add(str(path), io.BytesIO(text), folder, nesting + 1)
            name = str(PurePosixPath(folder, PurePosixPath(name).name))
        if self.files.setdefault(name, content) != content:
            raise RefusedError(Kind.SAME_NAME, file=name)

    def _unzip(self, name: str, file: IO[bytes], folder: str, nesting: int) -> None:
        if nesting > MOST_NESTING:
            raise RefusedError(Kind.TOO_NESTED, limit=str(MOST_NESTING))
        with readable(name), open_zip(file) as archive:
            members = [(str(PurePosixPath(folder, inner)), member) for inner, member in zip_members(archive)]
            built = self._built_copies(inner for inner, _ in members)
            for inner, member in members:
                check_member(inner, member)
                if inner in built:
                    continue
                if self._size + member.file_size > MOST_BYTES:
                    raise too_large()
                with archive.open(member) as packed:
                    content = io.BytesIO(packed.read(member.file_size))  # with no size, it would unpack 1 GB
                if _is_zip(inner):
                    self._charge(member.file_size)
                self._add(inner, content, inner, nesting)

    def _built_copies(self, names: Iterable[str]) -> set[str]:
        """A kit's dist/ was built from the student_agents/ beside it, which may have changed since."""
        paths = [PurePosixPath(name) for name in names]
        folders = {
            up.parent / "dist"
            for path in paths
            if path.suffix.lower() in (".py", ".ipynb")
            for up in path.parents
            if up.name == "student_agents"
        }
        built = {str(path) for path in paths if folders and not folders.isdisjoint(path.parents)}
        if built:
            self.notes.append(Note(Kind.BUILT_COPY, {"file": min(built)}))
        return built

    def _attachments(self, name: str, content: bytes) -> dict[str, bytes]:
        """What a report attaches, by name. Any other PDF gives nothing."""
        try:
            attached = open_pdf(content).attachments
            if REPORT_ATTACHMENT not in attached:
                return {}
            edited = [key for key in attached if re.fullmatch(rf"{EDITED}\w+\.tex", key)]
            return {key: attached[key][0] for key in [REPORT_ATTACHMENT, *edited[:MOST_EDITED]]}
        except Exception as error:  # pypdf raises whatever a damaged file trips over
            self.notes.append(Note(Kind.DAMAGED, {"file": name, "cause": str(error)[:200]}))
            return {}

    def _charge(self, size: int) -> None:
        self._size += size
        self._count += 1
        if self._size > MOST_BYTES:
            raise too_large()
        if self._count > MOST_FILES:
            raise RefusedError(Kind.TOO_MANY_FILES, limit=str(MOST_FILES))


def open_pdf(content: bytes) -> "PdfReader":
    """A reader for the PDF. A damaged one raises whatever pypdf trips over."""
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    return PdfReader(io.BytesIO(content))


def first_pages(files: Mapping[str, bytes]) -> Iterator[tuple[str, str]]:
    """Each PDF's name, and the text of its first page."""
    for name in (name for name in files if name.lower().endswith(".pdf")):
        with suppress(Exception):  # a damaged PDF has its note already
            page = open_pdf(files[name]).pages[0]
            page.get("/Resources", {}).get_object().pop("/XObject", None)  # drawings can nest without end
            if (drawing := page.get_contents()) is not None and len(drawing.get_data()) <= MOST_PAGE_BYTES:
                yield name, page.extract_text()


class _ShortReads:
    """zipfile reads an archive's whole index at once, and then builds an object for each name in it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.seek, self.tell, self.seekable = file, file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if size > MOST_ZIP_INDEX_BYTES:
            raise RefusedError(Kind.TOO_MANY_FILES, limit=str(MOST_FILES))
        return self._file.read(size)


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    """A reader for the zip. Raises RefusedError if its index is too large."""
    return zipfile.ZipFile(_ShortReads(file))


def zip_members(archive: zipfile.ZipFile) -> Iterator[tuple[str, zipfile.ZipInfo]]:
    """Its files by name, without clutter and tooling."""
    named = [(plain_name(member.filename).replace("\\", "/"), member) for member in archive.infolist()]
    tooling = tooling_paths(name for name, _ in named)
    for name, member in named:
        if _leaves(name):
            yield name, member  # to be refused
        elif name.strip("./") and not name.endswith("/") and not is_ignored(name, tooling):
            yield str(PurePosixPath(name)), member


def tooling_paths(names: Iterable[str]) -> set[PurePosixPath]:
    """The folders and files among these paths that are a virtual environment or the kit's own code."""
    marks, found = [f"/{mark}" for mark in TOOLING], set()
    for name in names:
        found |= {PurePosixPath(name.removesuffix(mark)) for mark in marks if name.endswith(mark)}
        if name.endswith(f"/{STUB_TEMPLATE}"):
            found |= {PurePosixPath(name).with_name(other) for other in OF_THE_ASSIGNMENT}
    return found - {PurePosixPath()}


def is_ignored(name: str, tooling: set[PurePosixPath]) -> bool:
    """Whether the path is clutter, or is one of the `tooling` paths, or lies in one."""
    parts = PurePosixPath(name).parts
    folders = (PurePosixPath(*parts[:depth]) for depth in range(min(len(parts) + 1, MOST_DEPTH)))
    return any(map(is_clutter, parts)) or bool(tooling and not tooling.isdisjoint(folders))


def check_member(name: str, member: zipfile.ZipInfo) -> None:
    """Raises RefusedError if this member of a zip is not safe to unpack."""
    parts = name.split("/")
    if _leaves(member.filename.replace("\\", "/")):
        raise RefusedError(Kind.OUTSIDE, file=plain_name(member.filename)[:200])
    if stat.S_ISLNK(member.external_attr >> 16):
        raise RefusedError(Kind.LINK, file=name)
    if len(parts) > MOST_DEPTH:
        raise RefusedError(Kind.TOO_DEEP, limit=str(MOST_DEPTH))
    if any(len(part.encode()) > MOST_NAME_BYTES for part in parts):
        raise RefusedError(Kind.UNREADABLE, file=name[:60], cause="its name is too long")
    if member.flag_bits & 1:
        raise RefusedError(Kind.UNREADABLE, file=name, cause="it needs a password")
    # zipfile puts no bound on what the other methods unpack to.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise RefusedError(Kind.UNREADABLE, file=name, cause="it is not compressed by the usual zip method")


def _leaves(name: str) -> bool:
    return bool(re.match(r"/|[A-Za-z]:/", name)) or ".." in name.split("/")


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def too_large() -> RefusedError:
    """The error for a download that is past the limit on size."""
    return RefusedError(Kind.TOO_LARGE, limit=f"{MOST_BYTES >> 20} MB")
