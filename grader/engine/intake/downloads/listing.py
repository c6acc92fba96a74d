"""From a pile of downloads to one entry for each hand-in."""

import hashlib
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from grader.core.errors import UsageError
from grader.core.records.notes import Kind, Note
from grader.core.text import plain_name
from grader.engine.intake.downloads import containers
from grader.engine.intake.downloads.canvas import CANVAS, canvas_names
from grader.engine.intake.downloads.containers import (
    RefusedError,
    list_entries,
    open_zip,
    readable,
    zip_members,
)
from grader.engine.intake.downloads.folders import Part, as_part, files_of
from grader.engine.intake.downloads.identity import NAMED_BY_HAND
from grader.engine.intake.downloads.links import LINKS_FILE, Author, author_of, read_links
from grader.engine.intake.downloads.repositories import Link, snapshot

MOST_ENTRIES = 5000
MOST_CLASS_BYTES = 4 * 2**30  # of one download, unpacked
MOODLE = re.compile(r"(?P<name>.+)_(?P<user>[0-9]+)_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)")
RESUBMITTED = re.compile(r"-[0-9]{1,2}(?=\.(py|tex|md|toml)$)")  # Canvas numbers a name that it has seen
WHOSE_LIST = "it may be a student's own file, and not the list of the class."


@dataclass(frozen=True)
class Download:
    name: str
    parts: tuple[Part, ...] = ()
    title: str = ""  # the part of the name that its student chose, where an ID may stand
    loose: bool = False  # a lone file, which may be only part of a hand-in
    given_id: str | None = None  # by the instructor's list of links
    given_name: str | None = None  # by Moodle
    canvas_id: str | None = None
    notes: tuple[Note, ...] = ()  # with no parts, they say why
    download: str = ""  # the class's zip or folder that it came in


def download_hash(entry: Download) -> str:
    """Of its files' names and contents; empty if they cannot be read."""
    digest = hashlib.sha256()
    with suppress(RefusedError):
        for name, path in files_of(entry.parts):
            with readable(name), path.open("rb") as file:
                digest.update(name.encode() + b"\0" + hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest() if entry.parts else ""
    return ""


@dataclass(frozen=True)
class DownloadFinder:
    scratch: Path  # where a download of the whole class is unpacked
    repositories: Path
    id_digits: int
    fetch_again: Callable[[str, str | None], bool] | None = None  # given an entry's name and its ID

    def entries(self, source: Path) -> list[Download]:
        """`source` is a folder, a zip of the class, or a list of links."""
        if source.is_dir():
            found = list(self._among(list_entries(source)))
        elif source.is_file() and source.suffix.lower() == ".zip":
            try:
                found = list(self._in_zip(source))
            except RefusedError as refusal:
                cause = refusal.note.values.get("cause", "it is too large")
                raise UsageError(f"{source} cannot be unpacked: {cause}. Download it again.") from None
        elif source.is_file() and (links := read_links(source, self.id_digits)):
            found = [self._fetched(*line) for line in links]
        else:
            raise UsageError(
                f"{source} is not a folder, a zip or a list of links. "
                "Give a folder with one entry for each student."
            )
        if not found:
            raise UsageError(f"{source} is empty.")
        if len(found) > MOST_ENTRIES:
            raise UsageError(f"{source} has {len(found)} entries, and the limit is {MOST_ENTRIES}.")
        return _named_apart(_without_repeats(found))

    def _among(self, paths: Iterable[Path], refused: dict[str, Note] | None = None) -> Iterator[Download]:
        students: dict[str, list[tuple[re.Match[str], Path]]] = {}
        named = [(plain_name(path.name), path) for path in paths]
        canvas = canvas_names((name for name, path in named if not path.is_dir()), self.id_digits)
        for name, path in named:
            if match := MOODLE.fullmatch(name) or canvas.get(name):
                students.setdefault(f"{match['name']}_{match['user']}", []).append((match, path))
            elif refused and name in refused:
                yield Download(name, title=name, notes=(refused[name],))
            else:
                yield from self._one(name, path, nested=refused is not None)
        for name, files in students.items():
            entry = _from_canvas(name, files) if files[0][0].re is CANVAS else _from_moodle(name, files)
            notes = [refused[match[0]] for match, _ in files if refused and match[0] in refused]
            yield replace(entry, parts=(), notes=tuple(notes[:1])) if notes else entry

    def _one(self, name: str, path: Path, nested: bool) -> list[Download]:
        with suppress(RefusedError), readable(name):  # reading it as one hand-in will say what is wrong
            on_top = not nested and not path.is_symlink()
            if on_top and _is_class(path, self.id_digits):
                inside = self._among(list_entries(path), {}) if path.is_dir() else self._in_zip(path)
                return [replace(entry, download=name) for entry in inside]
            # A student's text file must not choose what this machine connects to.
            if on_top and name.lower() == LINKS_FILE and path.is_file():
                author = author_of(path, self.id_digits)
                if author is Author.UNCLEAR:
                    return [
                        Download(name, notes=(Note(Kind.NOT_FETCHED, {"link": name, "cause": WHOSE_LIST}),))
                    ]
                if author is Author.INSTRUCTOR:
                    return [self._fetched(*line) for line in read_links(path, self.id_digits)]
        return [
            Download(name, (as_part(path),), name, loose=path.is_file() and path.suffix.lower() != ".zip")
        ]

    def _fetched(self, name: str, student_id: str | None, link: Link | None) -> Download:
        entry = Download(name, title=name if link else "", given_id=student_id)
        if not link:
            return replace(entry, notes=(Note(Kind.NO_LINK),))
        try:
            again = bool(self.fetch_again and self.fetch_again(name, student_id))
            path, commit = snapshot(link, self.repositories, again)
        except RefusedError as refusal:
            return replace(entry, notes=(refusal.note,))
        note = Note(Kind.COMMIT, {"link": link.shown, "commit": commit})
        return replace(entry, parts=(("repository.zip", path),), notes=(note,))

    def _in_zip(self, path: Path) -> Iterator[Download]:
        folder, refused = Path(tempfile.mkdtemp(dir=self.scratch)), {}
        with readable(path.name), path.open("rb") as file, open_zip(file) as archive:
            room = MOST_CLASS_BYTES
            for top, members in _by_top_name(archive).items():
                try:
                    room -= _extract(archive, members, folder, room)
                except RefusedError as refusal:
                    refused[top] = refusal.note
        paths = {folder / top for top in refused} | set(list_entries(folder))
        return self._among(sorted(paths), refused)


def _is_class(path: Path, id_digits: int) -> bool:
    """Whether it is Canvas's or Moodle's download of several students."""
    if path.is_dir():
        names = [entry.name for entry in list_entries(path)]
    elif path.is_file() and path.suffix.lower() == ".zip":
        with path.open("rb") as file, open_zip(file) as archive:
            names = list(_by_top_name(archive))
    else:
        return False
    canvas = canvas_names(names, id_digits)
    matches = [match for name in names if (match := MOODLE.fullmatch(name) or canvas.get(name))]
    return len({match["name"] for match in matches}) > 1 and len(matches) >= 0.8 * len(names)


def _by_top_name(archive: ZipFile) -> dict[str, list[tuple[str, ZipInfo]]]:
    """Its members by what they lie in, below a folder that wraps them all."""
    members = list(zip_members(archive))
    first = members[0][0].split("/")[0] if members else ""
    wrapped = all(name.startswith(f"{first}/") for name, _ in members) and not MOODLE.fullmatch(first)
    tops: dict[str, list[tuple[str, ZipInfo]]] = {}
    for name, member in members:
        name = name.removeprefix(f"{first}/") if wrapped else name
        top = next((part for part in name.split("/") if part.strip(".")), "_")
        tops.setdefault(top[:200], []).append((name, member))
    return tops


def _extract(archive: ZipFile, members: list[tuple[str, ZipInfo]], folder: Path, room: int) -> int:
    for name, member in members:
        containers.check_member(name, member)
    if len(members) > containers.MOST_FILES:
        raise RefusedError(Kind.TOO_MANY_FILES, limit=str(containers.MOST_FILES))
    if len({name.casefold() for name, _ in members}) < len(members):
        raise RefusedError(
            Kind.SAME_NAME, file=Counter(n.casefold() for n, _ in members).most_common(1)[0][0]
        )
    size = sum(member.file_size for _, member in members)
    plain = sum(member.file_size for name, member in members if not name.lower().endswith(".zip"))
    if plain > containers.MOST_BYTES or size > containers.MOST_ZIP_BYTES:
        raise containers.too_large()
    if size > room:
        raise UsageError(f"A download unpacks to more than {MOST_CLASS_BYTES >> 30} GB. Unpack it yourself.")
    for name, member in members:
        with readable(name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as packed, (folder / name).open("xb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
    return size


def _from_canvas(name: str, files: list[tuple[re.Match[str], Path]]) -> Download:
    own = [RESUBMITTED.sub("", match["file"]) for match, _ in files]
    parts = tuple(
        (file if own.count(file) == 1 else f"upload {number + 1}/{file}", files[number][1])
        for number, file in enumerate(own)
    )
    late = (Note(Kind.CANVAS_LATE),) if any(match["late"] for match, _ in files) else ()
    title = " / ".join(file for file in own if file.lower().endswith(NAMED_BY_HAND))
    return Download(name, parts, title, canvas_id=files[0][0]["user"], notes=late)


def _from_moodle(name: str, files: list[tuple[re.Match[str], Path]]) -> Download:
    first = files[0][0]
    parts = tuple(("" if path.is_dir() else match["file"] or "file", path) for match, path in files)
    return Download(first[0].removesuffix(first["file"]), parts, given_name=first["name"])


def _without_repeats(entries: list[Download]) -> list[Download]:
    """A second download of the class holds most hand-ins again."""
    names = Counter(entry.name for entry in entries)
    kept: dict[object, Download] = {}
    for number, entry in enumerate(entries):
        digest = download_hash(entry) if names[entry.name] > 1 else ""
        kept.setdefault((entry.name, entry.given_id, repr(entry.notes), digest or number), entry)
    return list(kept.values())


def _named_apart(entries: list[Download]) -> list[Download]:
    """No download inherits a name that marks and overrides may have given to another's hand-in."""
    names = Counter(entry.name for entry in entries)
    named: dict[str, Download] = {}
    for entry in entries:
        if names[entry.name] > 1 and entry.download:
            entry = replace(entry, name=f"{entry.download}/{entry.name}")
        name, number = entry.name, 1
        while name in named:
            number += 1
            name = f"{entry.name} #{number}"
        named[name] = replace(entry, name=name)
    return sorted(named.values(), key=lambda entry: entry.name)
