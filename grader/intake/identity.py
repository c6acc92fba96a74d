"""Whose a submission is. An ID is text: its leading zeros count."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from grader.intake.containers import open_pdf
from grader.intake.forms import typed_cells

# In a notebook's JSON an accent may be an escape; in LaTeX it may be \'u, and the number may be in a command.
STATED_ID = re.compile(
    r"(?:clave[ _~]{0,3}(?:[uú]|u\u0301|\u00b4 ?u|\\u00[fd]a|\\'\{?u\}?)nica|\bstudent[ _]id)"
    r"(?:[\s:=_*#.,~`'\"(){}\[\]|$<>-]|\\[a-z]{1,12}|\\|\bes\b|\bis\b){0,30}?([0-9]{1,30})",
    re.I,
)
TEXT = (".md", ".txt", ".tex", ".py", ".ipynb", ".json")
NAMED_BY_HAND = (".md", ".txt", ".tex", ".py", ".ipynb", ".pdf", ".zip")  # cameras number their pictures
MOST_PAGE_BYTES = 2**20


@dataclass(frozen=True)
class Identity:
    ids: tuple[str, ...] = ()  # every ID that the submission gives, the likeliest first
    name: str | None = None


def identify(title: str, files: Mapping[str, bytes], digits: int) -> Identity:
    """`title` is the part of the entry's name that the student chose."""
    forms = [_form(content) for path, content in files.items() if PurePosixPath(path).name == "student.toml"]
    if not any(form.get("id") for form in forms):
        forms += [_form(text.encode()) for _, _, text in typed_cells(files, "student")]
    stated = _valid((str(form.get("id", "")).strip() for form in forms), digits)
    stated = stated or _valid((n for text in _texts(files) for n in STATED_ID.findall(text)), digits)
    ids = stated + _in_names([title], digits)
    ids = ids or _in_names((path for path in files if path.lower().endswith(NAMED_BY_HAND)), digits)
    if not ids:
        pages = (_first_page(content) for path, content in files.items() if path.lower().endswith(".pdf"))
        ids = _valid((number for page in pages for number in STATED_ID.findall(page)), digits)
    names = (" ".join(str(form.get("name", "")).split())[:200] for form in forms)
    return Identity(tuple(dict.fromkeys(ids))[:10], next(filter(None, names), None))


def as_id(text: str, digits: int) -> str | None:
    """An ID as the instructor's files hold it, where a spreadsheet may have taken it for a number."""
    number = re.fullmatch(r"'?([0-9]+)(?:[.,]00?)?", text.strip())
    bare = number[1].lstrip("0") if number else ""
    return bare.zfill(digits) if number and len(bare) <= digits else None


def _valid(numbers: Iterable[str], digits: int) -> list[str]:
    """One that a student typed short is more likely a slip than a lost zero."""
    return [found for number in numbers if len(number) >= digits and (found := as_id(number, digits))]


def _in_names(names: Iterable[str], digits: int) -> list[str]:
    return [found for name in names for found in re.findall(rf"(?<![0-9])[0-9]{{{digits}}}(?![0-9])", name)]


def _form(content: bytes) -> dict[str, object]:
    with suppress(ValueError, RecursionError):
        form = tomllib.loads(content.decode("utf-8-sig"))
        return {key: str(form.get(key, "")) for key in ("id", "name")}  # a huge number has no text
    typed = re.search(rb"^\s*id\s*=[^0-9\n#]*([0-9]+)", content[:10_000], re.M)  # id = 012345 is not TOML
    name = re.search(r"""^\s*name\s*=\s*["“']?([^"”\n#]*)""", content[:10_000].decode(errors="replace"), re.M)
    return {"id": typed[1].decode() if typed else "", "name": name[1].strip().rstrip("'") if name else ""}


def _texts(files: Mapping[str, bytes]) -> Iterator[str]:
    return (text.decode(errors="replace") for path, text in files.items() if path.lower().endswith(TEXT))


def _first_page(content: bytes) -> str:
    with suppress(Exception):  # a damaged PDF has its note already
        page = open_pdf(content).pages[0]
        page.get("/Resources", {}).get_object().pop("/XObject", None)  # drawings can nest without end
        drawing = page.get_contents()
        if drawing is not None and len(drawing.get_data()) <= MOST_PAGE_BYTES:
            return page.extract_text()
    return ""
