"""Finds the downloads of a class in a folder, a zip from Canvas or Moodle, or a list of links."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from grader.core.errors import UsageError
from grader.core.records.notes import Kind, Note
from grader.core.text import plain_name
from grader.engine.intake.downloads import containers
from grader.engine.intake.downloads.canvas import ANONYMOUS, as_uploaded, canvas_names
from grader.engine.intake.downloads.containers import (
    RefusedError,
    list_entries,
    open_zip,
    readable,
    zip_members,
)
from grader.engine.intake.downloads.download import Download, download_hash
from grader.engine.intake.downloads.folders import as_part
from grader.engine.intake.downloads.identity import NAMED_BY_HAND
from grader.engine.intake.downloads.links import LINKS_FILE, Author, Line, author_of, read_links
from grader.engine.intake.downloads.repositories import Link, snapshot

MOST_DOWNLOADS = 5000
MOST_CLASS_BYTES = 4 * 2**30  # of one download, unpacked
MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<user>[0-9]+))?_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)")
WHOSE_LIST = "it may be a student's own file, and not the list of the class."


@dataclass(frozen=True)
class DownloadFinder:
    """Lists a class's downloads, unpacking and fetching as far as it must to tell them apart."""

    scratch: Path  # where a download of the whole class is unpacked
    repositories: Path  # where fetched links are kept
    id_digits: int
    fetch_again: Callable[[str, str | None], bool] | None = None  # given a download's name and its ID
    of_one_student: Collection[str] = ()  # folders that are never a class, whatever their files are called

    def entries(self, source: Path, more_links: Iterable[Line] = ()) -> list[Download]:
        """The downloads in a folder, a zip of the class or a list of links, each under a name of its own."""
        if source.is_dir():
            found = list(self._among(list_entries(source), {}, nested=False))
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
        found += [self._fetched(*line) for line in more_links]
        if len(found) > MOST_DOWNLOADS:
            raise UsageError(f"{source} has {len(found)} entries, and the limit is {MOST_DOWNLOADS}.")
        return _named_apart(_without_repeats(found))

    def _among(self, paths: Iterable[Path], refused: Mapping[str, Note], nested: bool) -> Iterator[Download]:
        """`refused` has the names that could not be unpacked. `nested` paths are in a class's download."""
        students: dict[str, list[tuple[re.Match[str], Path]]] = {}
        named = [(plain_name(path.name), path) for path in paths]
        canvas = canvas_names((name for name, path in named if not path.is_dir()), self.id_digits)
        for name, path in named:
            if match := MOODLE.fullmatch(name) or canvas.get(name):
                students.setdefault(f"{match['name']}_{match['user']}", []).append((match, path))
            elif name in refused:
                yield Download(name, title=name, notes=(refused[name],))
            else:
                yield from self._one(name, path, nested)
        for name, files in students.items():
            first, _ = files[0]
            download = _from_moodle(files) if first.re is MOODLE else _from_canvas(name, files)
            notes = [refused[match[0]] for match, _ in files if match[0] in refused]
            yield replace(download, parts=(), notes=tuple(notes[:1])) if notes else download

    def _one(self, name: str, path: Path, nested: bool) -> list[Download]:
        with suppress(RefusedError), readable(name):  # reading it as one submission will say what is wrong
            on_top = not nested and not path.is_symlink() and name not in self.of_one_student
            if on_top and _is_class(path, self.id_digits):
                inside = (
                    self._among(list_entries(path), {}, nested=True) if path.is_dir() else self._in_zip(path)
                )
                return [replace(download, came_in=name) for download in inside]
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
        download = Download(name, title=name if link else "", given_id=student_id)
        if not link:
            return replace(download, notes=(Note(Kind.NO_LINK),))
        try:
            again = bool(self.fetch_again and self.fetch_again(name, student_id))
            path, commit = snapshot(link, self.repositories, again)
        except RefusedError as refusal:
            return replace(download, notes=(refusal.note,))
        note = Note(Kind.COMMIT, {"link": link.shown, "commit": commit})
        return replace(download, parts=(("repository.zip", path),), notes=(note,))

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
        return self._among(sorted(paths), refused, nested=True)


def _is_class(path: Path, id_digits: int) -> bool:
    """Whether it is Canvas's or Moodle's download of several students."""
    if path.is_dir():
        names = [child.name for child in list_entries(path)]
    elif path.is_file() and path.suffix.lower() == ".zip":
        with path.open("rb") as file, open_zip(file) as archive:
            names = list(_by_top_name(archive))
    else:
        return False
    canvas = canvas_names(names, id_digits)
    matches = [match for name in names if (match := MOODLE.fullmatch(name) or canvas.get(name))]
    senders = {match["user" if match.re is ANONYMOUS else "name"] for match in matches}
    return len(senders) > 1 and len(matches) >= 0.8 * len(names)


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
    """Writes the members into the folder if they pass every limit, and gives their size."""
    for name, member in members:
        containers.check_member(name, member)
    if len(members) > containers.MOST_FILES:
        raise RefusedError(Kind.TOO_MANY_FILES, limit=str(containers.MOST_FILES))
    ((commonest, count),) = Counter(name.casefold() for name, _ in members).most_common(1)
    if count > 1:
        raise RefusedError(Kind.SAME_NAME, file=commonest)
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
    own = as_uploaded([(match["file"], path) for match, path in files])
    parts = tuple(
        (file if own.count(file) == 1 else f"upload {number}/{file}", path)
        for number, (file, (_, path)) in enumerate(zip(own, files, strict=True), start=1)
    )
    late = (Note(Kind.CANVAS_LATE),) if any(match["late"] for match, _ in files) else ()
    title = " / ".join(file for file in own if file.lower().endswith(NAMED_BY_HAND))
    first, _ = files[0]
    return Download(
        name, parts, title, canvas_id=None if first.re is ANONYMOUS else first["user"], notes=late
    )


def _from_moodle(files: list[tuple[re.Match[str], Path]]) -> Download:
    first = files[0][0]
    parts = tuple(("" if path.is_dir() else match["file"] or "file", path) for match, path in files)
    return Download(first[0].removesuffix(first["file"]), parts, given_name=first["name"])


def _without_repeats(downloads: list[Download]) -> list[Download]:
    """A second download of the class holds most submissions again."""
    names = Counter(download.name for download in downloads)
    kept: dict[object, Download] = {}
    for number, download in enumerate(downloads):
        digest = download_hash(download) if names[download.name] > 1 else ""
        kept.setdefault((download.name, download.given_id, repr(download.notes), digest or number), download)
    return list(kept.values())


def _named_apart(downloads: list[Download]) -> list[Download]:
    """No download inherits a name that marks and overrides may have given to another's submission."""
    names = Counter(download.name for download in downloads)
    named: dict[str, Download] = {}
    for download in downloads:
        if names[download.name] > 1 and download.came_in:
            download = replace(download, name=f"{download.came_in}/{download.name}")
        name, number = download.name, 1
        while name in named:
            number += 1
            name = f"{download.name} #{number}"
        named[name] = replace(download, name=name)
    return sorted(named.values(), key=lambda download: download.name)
