"""A list of repository links: on each line an ID if it is known, the link, and then a branch and a folder."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from grader.core.columns import ID_HEADINGS
from grader.core.text import as_id, decode, fold, read_text
from grader.engine.intake.downloads.id_labels import LABEL
from grader.engine.intake.downloads.id_names import YEAR
from grader.engine.intake.downloads.repositories import NEEDS_SIGN_IN, URL, Link, without_password

LINKS_FILE = "links.txt"
MOST_LIST_BYTES = 2**20
FIELD = re.compile(r'"([^"]*)"|([^\s,;]+)')
LOCAL = ("/", "./", "../", "file://")
REPOSITORY = re.compile(
    r"\w+://(?:[^/@]*@)?(?:www\.)?(?:git(?:hub|lab|ea)?|bitbucket|codeberg)\.[^/]+/[^/]+/[^/]|.*\.git/?$|git@|ssh:"
)
STUDENTS_WORDS = re.compile(
    r"(?:^|_)(?:mis?|my|mio|referencias?|references?|fuentes?|sources?|bibliogra\w*|consult\w*|recursos|resources)(?:_|$)"
)

Line = tuple[str, str | None, Link | None]  # the download's name, the student's ID, the link


class Author(Enum):
    """Who wrote a links.txt."""

    INSTRUCTOR = auto()
    STUDENT = auto()
    UNCLEAR = auto()


@dataclass(frozen=True)
class _Fields:
    before: list[str]
    address: str  # empty if the line has no link
    after: list[str]

    def student_id(self, digits: int) -> str | None:
        return next(filter(None, (as_id(field, digits) for field in self.before if len(field) > 3)), None)

    def is_repository(self) -> bool:
        """Whether the address is a repository, or a Colab or Drive link in place of one."""
        address = self.address
        return address.startswith(LOCAL) or bool(REPOSITORY.match(address) or NEEDS_SIGN_IN.match(address))

    def is_bare_link(self) -> bool:
        return self.is_repository() and not self.before and len(self.after) <= 2

    def has_id(self, digits: int) -> bool:
        """Whether an ID stands in a column of its own, and not in a sentence or as a reference's year."""
        found = any(len(f) > 3 and as_id(f, digits) and not re.fullmatch(YEAR, f) for f in self.before)
        return found and sum(field.isalpha() and field.islower() for field in self.before) <= 3


def author_of(path: Path, digits: int) -> Author:
    """Who wrote a links.txt among the submissions, where a student's own file may have that name too."""
    if path.stat().st_size > MOST_LIST_BYTES:
        return Author.STUDENT
    text = decode(path.read_bytes()).text
    lines = [_fields(line) for _, line in _lines(text)]
    links = [line for line in lines if line.address]
    rows = [line for line in links if line.has_id(digits)]
    if len({line.student_id(digits) for line in rows}) > 1:
        return Author.INSTRUCTOR
    while lines and not lines[0].address and (rows or _is_header(lines[0])):
        del lines[0]  # a title, or a header
    if rows:
        is_table = all(line.has_id(digits) or line.is_bare_link() for line in lines)
        if is_table and not _is_personal("\n".join(line for _, line in _lines(text))):
            return Author.INSTRUCTOR
        return Author.UNCLEAR if any(as_id(line.before[0], digits) for line in rows) else Author.STUDENT
    repositories = sum(line.is_repository() for line in links)
    if _is_personal(text):
        return Author.STUDENT
    if 2 * repositories <= len(links):
        # Bare links that all lead to one server may be to the university's own git.
        hosts = {line.address.partition("//")[2].partition("/")[0] for line in links}
        is_one_server = len(hosts) == 1 < len(links) and not any(line.before for line in lines)
        return Author.UNCLEAR if is_one_server else Author.STUDENT
    if all(line.is_bare_link() for line in lines):
        return Author.INSTRUCTOR
    has_prose = any(len(line.before + line.after) > 3 for line in lines)
    return Author.STUDENT if has_prose and repositories == 1 else Author.UNCLEAR


def read_links(path: Path, digits: int) -> list[Line]:
    """The lines of the instructor's list; nothing, if it is no such list."""
    if path.suffix.lower() not in (".txt", ".csv") or path.stat().st_size > MOST_LIST_BYTES:
        return []
    lines = [
        _line(_fields(line), f"{path.name}:{number}", path.parent, digits)
        for number, line in _lines(read_text(path).text)
    ]
    while lines and lines[0][1:] == (None, None):  # a title, or a header
        del lines[0]
    return lines


def _lines(text: str) -> list[tuple[int, str]]:
    numbered = enumerate(text.splitlines(), start=1)
    return [(n, line) for n, line in numbered if line.strip(" \t,;") and not line.lstrip().startswith("#")]


def _fields(line: str) -> _Fields:
    fields = [quoted or bare.strip("<>") for quoted, bare in FIELD.findall(line)]
    fields = [f"https://{f}" if re.match(r"(www\.)?git(hub|lab)\.com/", f) else f for f in fields]
    for at, field in enumerate(fields):
        if URL.match(field) or field.startswith(LOCAL):
            return _Fields(fields[:at], field, fields[at + 1 :])
    return _Fields(fields, "", [])


def _is_personal(text: str) -> bool:
    return bool(LABEL.search(text) or STUDENTS_WORDS.search(fold(URL.sub("", text))))


def _is_header(line: _Fields) -> bool:
    return any(fold(field) in ID_HEADINGS for field in line.before)


def _line(line: _Fields, place: str, folder: Path, digits: int) -> Line:
    student_id, address = line.student_id(digits), line.address
    if not address:
        return place, student_id, None
    if not URL.match(address):
        address = (folder / address).resolve().as_uri()
    return trusted_line(address, student_id, *line.after[:2])


def trusted_line(address: str, student_id: str | None, *branch_and_folder: str) -> Line:
    """The line for a link that the instructor has given or accepted."""
    link = Link(address, *branch_and_folder)
    repository = next(link.readings(), link)
    words = re.split("[/:]", without_password(repository.url).rstrip("/").removesuffix(".git"))
    owner_and_name = words[-1:] if address.startswith("file:") else words[-2:]
    name = "/".join([*owner_and_name, repository.folder]).rstrip("/")
    return name, student_id, link
