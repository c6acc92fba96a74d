"""A list of repository links: on each line an ID if it is known, the link, and then a branch and a folder."""

import re
from pathlib import Path

from grader.intake.identity import as_id
from grader.intake.repositories import URL, Link, without_password
from grader.text import read_text

LINKS_FILE = "links.txt"
MOST_LIST_BYTES = 2**20
FIELD = re.compile(r'"([^"]*)"|([^\s,;]+)')
LOCAL = ("/", "./", "../", "file://")

Line = tuple[str, str | None, Link | None]  # the entry's name, the student's ID, the link


def read_links(path: Path, digits: int) -> list[Line]:
    """The lines of the instructor's list; nothing, if it is no such list."""
    if path.suffix.lower() not in (".txt", ".csv") or path.stat().st_size > MOST_LIST_BYTES:
        return []
    text = read_text(path).text
    lines = [
        _line(line, f"{path.name}:{number}", path.parent, digits)
        for number, line in enumerate(text.splitlines(), start=1)
        if line.strip(" \t,;") and not line.lstrip().startswith("#")
    ]
    while lines and lines[0][1:] == (None, None):  # a title, or a header
        del lines[0]
    return lines


def _line(line: str, place: str, folder: Path, digits: int) -> Line:
    fields = [quoted or bare.strip("<>") for quoted, bare in FIELD.findall(line)]
    fields = [f"https://{f}" if re.match(r"(www\.)?git(hub|lab)\.com/", f) else f for f in fields]
    at = next((n for n, f in enumerate(fields) if URL.match(f) or f.startswith(LOCAL)), len(fields))
    student_id = next(filter(None, (as_id(field, digits) for field in fields[:at] if len(field) > 3)), None)
    if at == len(fields):
        return place, student_id, None
    address, *rest = fields[at:]
    if not URL.match(address):
        address = (folder / address).resolve().as_uri()
    link = Link(address, *rest[:2])
    repository = next(link.readings(), link)
    words = re.split("[/:]", without_password(repository.url).rstrip("/").removesuffix(".git"))
    name = "/".join([*words[-1 if address.startswith("file:") else -2 :], repository.folder]).rstrip("/")
    return name, student_id, link
