"""Finds the downloads of a class in a folder, a zip of the class, or a list of links."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from grader.core.errors import UsageError
from grader.core.records.decisions import Roster
from grader.core.records.notes import Kind, Note
from grader.core.text import plain_name
from grader.engine.intake.downloads import containers
from grader.engine.intake.downloads.containers import (
    RefusedError,
    list_entries,
    open_zip,
    readable,
    zip_members,
)
from grader.engine.intake.downloads.download import Download, download_hash
from grader.engine.intake.downloads.folders import as_part
from grader.engine.intake.downloads.links import Line, read_links
from grader.engine.intake.downloads.platforms import MOODLE as MOODLE
from grader.engine.intake.downloads.platforms import as_download, late_notes, sender_of, senders, title_of
from grader.engine.intake.downloads.repositories import Link, snapshot

MOST_DOWNLOADS = 5000
MOST_CLASS_BYTES = 4 * 2**30  # of one download, unpacked
INDEX = "index.html"  # a platform's own list of what its download holds
WHOSE_LIST = "it may be a student's own file, and not the list of the class."


@dataclass(frozen=True)
class DownloadFinder:
    """Lists a class's downloads, unpacking and fetching as far as it must to tell them apart."""

    scratch: Path  # where a download of the whole class is unpacked
    repositories: Path  # where fetched links are kept
    id_digits: int
    fetch_again: Callable[[str, str | None], bool] | None = None  # given a download's name and its ID
    of_one_student: Collection[str] = ()  # folders that are never a class, whatever their files are called
    roster: Roster = field(default_factory=Roster)

    def entries(self, source: Path, more_links: Iterable[Line] = ()) -> list[Download]:
        """The downloads in a folder, a zip of the class or a list of links, each under a name of its own."""
        if not (found := self._in_source(source)):
            raise UsageError(f"{source} is empty.")
        found += [self._fetched(*line) for line in more_links]
        if len(found) > MOST_DOWNLOADS:
            raise UsageError(f"{source} has {len(found)} entries, and the limit is {MOST_DOWNLOADS}.")
        return _named_apart(_without_repeats(found))

    def _in_source(self, source: Path) -> list[Download]:
        if source.is_dir():
            return list(self._among(list_entries(source), {}, nested=False))
        if source.is_file() and source.suffix.lower() == ".zip":
            try:
                return list(self._in_zip(source))
            except RefusedError as refusal:
                cause = refusal.note.values.get("cause", "it is too large")
                raise UsageError(f"{source} cannot be unpacked: {cause}. Download it again.") from None
        if source.is_file() and (links := read_links(source, self.id_digits)):
            return [self._fetched(*line) for line in links]
        raise UsageError(
            f"{source} is not a folder, a zip or a list of links. "
            "Give a folder with one entry for each student."
        )

    def _among(self, paths: Iterable[Path], refused: Mapping[str, Note], nested: bool) -> Iterator[Download]:
        """`refused` has the names that could not be unpacked. `nested` paths are in a class's download."""
        named = [(plain_name(path.name), path) for path in paths]
        names = [name for name, _ in named]
        sent_as, rows = senders(names, self.roster), dict[str, list[tuple[re.Match[str], Path]]]()
        for name, path in named:
            if match := sent_as.get(name):
                rows.setdefault(sender_of(match), []).append((match, path))
            elif name in refused:
                yield Download(name, title=title_of(name, self.roster), notes=(refused[name],))
            elif name != INDEX or not (nested or self._are_a_class(names)):
                yield from self._one(name, path, nested)
        for sent in rows.values():
            download = as_download(sent, self.roster)
            refusal = next((refused[match[0]] for match, _ in sent if match[0] in refused), None)
            yield replace(download, parts=(), notes=(refusal, *download.notes)) if refusal else download

    def _one(self, name: str, path: Path, nested: bool) -> list[Download]:
        is_open, names = not path.is_symlink() and name not in self.of_one_student, []
        with suppress(RefusedError), readable(name):  # reading it as one submission will say what is wrong
            names = _names_in(path) if is_open else []
            if not nested and self._are_a_class(names):
                inside = self._among(list_entries(path), {}, True) if path.is_dir() else self._in_zip(path)
                return [replace(download, came_in=name) for download in inside]
            # A student's text file must not choose what this machine connects to.
            if is_open and not nested and name.lower() == "links.txt" and path.is_file():
                fetched = [self._fetched(*line) for line in read_links(path, self.id_digits, needs_ids=True)]
                question = Note(Kind.NOT_FETCHED, {"link": name, "cause": WHOSE_LIST})
                return fetched or [Download(name, notes=(question,))]
        loose, late = path.is_file() and path.suffix.lower() != ".zip", late_notes([name, *names])
        return [Download(name, (as_part(path),), title_of(name, self.roster), loose, notes=late)]

    def _are_a_class(self, names: list[str]) -> bool:
        """Whether a platform made all of these names, or nearly all and for several students."""
        sent = senders(names, self.roster).values()
        share = len(sent) / max(1, len(set(names) - {INDEX}))
        return share >= (0.8 if len(set(map(sender_of, sent))) > 1 else 1)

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


def _names_in(path: Path) -> list[str]:
    """What a folder or a zip holds at its top."""
    if path.is_file() and path.suffix.lower() == ".zip":
        with path.open("rb") as file, open_zip(file) as archive:
            return list(_by_top_name(archive))
    return [plain_name(child.name) for child in list_entries(path)] if path.is_dir() else []


def _by_top_name(archive: ZipFile) -> dict[str, list[tuple[str, ZipInfo]]]:
    """Its members by what they lie in, below a folder that wraps them all."""
    members = list(zip_members(archive))
    first = members[0][0].split("/")[0] if members else ""
    wrapped = all(name.startswith(f"{first}/") for name, _ in members) and not senders([first], Roster())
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
