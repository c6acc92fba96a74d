"""A list of repository links: on each line an ID, the link, and then a branch and a folder."""

import re
from pathlib import Path

from grader.core.text import as_id, decode
from grader.engine.intake.downloads.repositories import URL, Link, without_password

MOST_LIST_BYTES = 2**20
FIELD = re.compile(r'"([^"]*)"|([^\s,;]+)')

Line = tuple[str, str | None, Link | None]  # the download's name, the student's ID, the link


def read_links(path: Path, digits: int, needs_ids: bool = False) -> list[Line]:
    """The lines of a list of links; nothing, if the file is no such list.

    With `needs_ids`, it is one only if each line below its heading starts with a whole ID.
    """
    if path.suffix.lower() not in (".txt", ".csv") or path.stat().st_size > MOST_LIST_BYTES:
        return []
    lines: list[Line] = []
    for number, text in enumerate(decode(path.read_bytes()).text.splitlines(), start=1):
        fields = [quoted or bare.strip("<>") for quoted, bare in FIELD.findall(text)]
        if not fields or fields[0].startswith("#"):
            continue
        line = _line(fields, f"{path.name}:{number}", path.parent, digits)
        if lines or line[1:] != (None, None):  # a title or a header has neither an ID nor a link
            if needs_ids and fields[0] != line[1]:
                return []
            lines.append(line)
    return lines


def _line(fields: list[str], place: str, folder: Path, digits: int) -> Line:
    student_id = None
    for at, field in enumerate(fields):
        if field.startswith(("github.com/", "gitlab.com/", "www.")):
            field = f"https://{field}"
        elif field.startswith(("/", "./", "../")):
            field = (folder / field).resolve().as_uri()
        if URL.match(field):
            return trusted_line(field, student_id, *fields[at + 1 : at + 3])
        student_id = student_id or (as_id(field, digits) if len(field) > 3 else None)
    return place, student_id, None


def trusted_line(address: str, student_id: str | None, *branch_and_folder: str) -> Line:
    """The line for a link that the instructor has given or accepted."""
    link = Link(address, *branch_and_folder)
    repository = link.resolved()
    words = without_password(repository.url).rstrip("/").removesuffix(".git").replace(":", "/").split("/")
    owner_and_name = words[-1:] if address.startswith("file:") else words[-2:]
    return "/".join([*owner_and_name, repository.folder]).rstrip("/"), student_id, link
