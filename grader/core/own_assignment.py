"""An assignment of the instructor's own: a Python package in the course folder.

It is imported from a copy. So an edit in mid-run cannot mix two versions of it, and a container or a cluster
can be sent the very same files.
"""

import hashlib
import inspect
import keyword
import os
import re
import shutil
import sys
import tempfile
import threading
import tomllib
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from multiprocessing.util import Finalize
from pathlib import Path

from grader.assignment import Assignment
from grader.core.errors import UsageError
from grader.core.files import write_atomically
from grader.core.text import read_text, unix_newlines

PREFIX = "./"  # of its name in the settings
MOST_MEGABYTES = 20  # every job carries the files with it
MOST_FILES = 1000
LIBRARIES = ("grader", "numpy", "scipy", "gymnasium", "matplotlib", "pydantic")
FOLDERS = ("student_agents", "report_template", "submissions", "results", "questions", "template", "dist")
TAKEN = {*LIBRARIES, *FOLDERS, "discord", *sys.stdlib_module_names}
LEFT_BY_PROGRAMS = re.compile(r"[.#].*|~\$.*|.*~|Thumbs\.db|desktop\.ini|__pycache__")
# No game may depend on these, so editing them replays nothing.
TEXT_FOLDERS = ("messages", "instructor", "samples")
TEXT_FILES = re.compile(r".*\.(md|j2)|ladder\.json|reference_curves\.json|assignment\.toml")
TYPED_TEXTS = re.compile(r"messages/[^/]+\.toml|instructor/[^/]+\.md|stub\.py\.j2")  # read in any encoding
# What TOML makes of \beta, \frac, \rho and \theta between double quotes.
EATEN_BACKSLASH = re.compile(r"[\x08\f\r]|(?<=[^\n\t])\t[a-z]")
COPY_PREFIX = "grader-assignment-"


@dataclass(frozen=True)
class OwnAssignment:
    """The package's name, and its files by their paths within it."""

    name: str
    files: Mapping[str, bytes]

    @cached_property
    def code_hash(self) -> str:
        """A hash of the code and data that its games can depend on. Git may change line ends; this stays."""
        digest = hashlib.sha256()
        for path, content in sorted(self.files.items()):
            if path.split("/")[0] not in TEXT_FOLDERS and not TEXT_FILES.fullmatch(path):
                digest.update(path.encode() + hashlib.sha256(content.replace(b"\r\n", b"\n")).digest())
        return digest.hexdigest()[:16]

    def in_course(self) -> dict[str, bytes]:
        """Its files, by their paths in a course folder."""
        return {f"{self.name}/{path}": content for path, content in self.files.items()}


@dataclass(frozen=True)
class Imported:
    """An assignment as this process has imported it."""

    source: OwnAssignment
    copy: Path  # of the package's folder
    kind: type[Assignment]


_imported: dict[str, Imported] = {}  # by the package's name
_importing = threading.Lock()


def is_own(setting: str) -> bool:
    """Whether this value of `assignment` names a folder."""
    return setting.startswith(PREFIX)


def package_name(setting: str) -> str:
    """The name in a value of `assignment`, without the marks of a folder."""
    return setting.removeprefix(PREFIX).rstrip("/")


def imported(setting: str) -> Imported | None:
    """The assignment that this process last imported under that value of `assignment`, if any."""
    return _imported.get(package_name(setting)) if is_own(setting) else None


def read_own(course_folder: Path, setting: str) -> OwnAssignment:
    """The assignment that `setting` names. Raises UsageError if its folder is missing or too large."""
    name = package_name(setting)
    if not (name.isascii() and name.isidentifier()) or keyword.iskeyword(name):
        raise UsageError(
            f'assignment = "{setting}": the folder must lie directly in the course folder, and its name may '
            'have only letters without accents, digits and underscores, as in "./my_homework".'
        )
    if name in TAKEN:
        raise UsageError(f'assignment = "{setting}": the name {name} is taken. Give the folder another.')
    if not (course_folder / name / "assignment.py").is_file():
        raise UsageError(
            f'assignment = "{setting}", but there is no {name}/assignment.py in the course folder. '
            "For a working example, run: grader new DIR --assignment custom"
        )
    files, size = {"__init__.py": b""}, 0
    for path in _files_in(course_folder / name):
        size += path.stat().st_size
        if size > MOST_MEGABYTES << 20 or len(files) > MOST_FILES:
            raise UsageError(
                f"{name}/ holds more than {MOST_MEGABYTES} MB or {MOST_FILES} files. "
                "Move out what the assignment does not need."
            )
        inner = path.relative_to(course_folder / name).as_posix()
        files[inner] = (
            _as_utf8(path, f"{name}/{inner}") if TYPED_TEXTS.fullmatch(inner) else path.read_bytes()
        )
    return OwnAssignment(name, files)


def import_own(source: OwnAssignment) -> None:
    """Import it in place of any other version. Raises UsageError with the traceback if that fails."""
    with _importing:
        if source.name in _imported and _imported[source.name].source == source:
            return
        _imported.pop(source.name, None)
        for name in [name for name in sys.modules if name.partition(".")[0] == source.name]:
            del sys.modules[name]
        copy = _copy_of(source)
        try:
            _import_package(copy)
            module = import_module(f"{source.name}.assignment")
        except (Exception, SystemExit) as error:
            raise UsageError(f"{source.name}/ cannot be imported.\n{authors_traceback(error)}") from None
        _imported[source.name] = Imported(source, copy, _the_assignment(vars(module), source.name))


def authors_traceback(error: BaseException) -> str:
    """The error, and the steps to it that lie in an own assignment, with the paths that its author knows."""
    steps = [step for step in traceback.extract_tb(error.__traceback__) if COPY_PREFIX in step.filename]
    lines = [*traceback.format_list(steps), *traceback.format_exception_only(error)]
    return as_in_course("".join(lines).rstrip())


def as_in_course(text: str) -> str:
    """The text, with the path of each copied file as it is in the course folder."""
    if COPY_PREFIX not in text:
        return text
    # The temporary folder may have a space in its name, or be another machine's.
    home = rf"""(?:{re.escape(tempfile.gettempdir())}.|(?<![^\s"'])[^\s"']*)"""
    return re.sub(rf"{home}{COPY_PREFIX}\w+[/\\]+", "", text)


def _files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not LEFT_BY_PROGRAMS.fullmatch(name))
        yield from (Path(parent, name) for name in sorted(names) if not LEFT_BY_PROGRAMS.fullmatch(name))


def _as_utf8(path: Path, place: str) -> bytes:
    """A text file, however it was saved. Raises UsageError if it is a TOML file with a slip."""
    text = unix_newlines(read_text(path).text)
    advice = "A text with a backslash goes in single quotes, as in '$\\theta$', or in three of them."
    try:
        texts = _texts_in(tomllib.loads(text) if path.suffix == ".toml" else {})
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{place} is not valid TOML: {error}. Quotes must be straight. {advice}") from None
    for key, value in texts:
        if EATEN_BACKSLASH.search(value):
            raise UsageError(f"{place}: {key} has a tab or another control character. {advice}")
    return text.encode()


def _texts_in(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _texts_in(value, f"{prefix}{key}.")
        elif isinstance(value, str):
            yield prefix + key, value


def _copy_of(source: OwnAssignment) -> Path:
    home = Path(tempfile.mkdtemp(prefix=COPY_PREFIX))
    Finalize(None, shutil.rmtree, (home, True), exitpriority=0)  # unlike atexit, also in a pool's processes
    for path, content in source.in_course().items():
        write_atomically(home / path, content)
    return home / source.name


def _import_package(folder: Path) -> None:
    spec = spec_from_file_location(folder.name, folder / "__init__.py")
    assert spec
    assert spec.loader
    for name in TEXT_FOLDERS:  # None makes an import fail, and the hash does not cover these
        sys.modules[f"{folder.name}.{name}"] = None  # type: ignore[assignment]
    package = sys.modules[folder.name] = module_from_spec(spec)
    spec.loader.exec_module(package)


def _the_assignment(names: Mapping[str, object], package: str) -> type[Assignment]:
    place = f"{package}/assignment.py"
    kinds = {
        kind
        for kind in names.values()
        if inspect.isclass(kind) and issubclass(kind, Assignment) and kind.__module__ == names["__name__"]
    }
    if len(kinds) != 1:
        raise UsageError(f"{place} must define one subclass of Assignment, and it defines {len(kinds)}.")
    (kind,) = kinds
    missing = [name for name in ("rules_type", "folder", "info_keys") if not hasattr(kind, name)]
    if missing := missing + sorted(kind.__abstractmethods__):
        raise UsageError(f"{place}: {kind.__name__} lacks {', '.join(missing)}.")
    if not (isinstance(kind.folder, Path) and kind.folder.is_absolute()):  # else not the copy's
        raise UsageError(f"{place}: write folder = Path(__file__).parent in {kind.__name__}.")
    return kind
