"""Whose a submission is. An ID is text: its leading zeros count."""

import re
import tomllib
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import PurePosixPath

from grader.core.text import as_id, decode, unix_newlines
from grader.engine.intake.downloads.containers import open_pdf
from grader.engine.intake.downloads.id_labels import labelled_numbers
from grader.engine.intake.downloads.id_names import Digits, digits_in
from grader.engine.intake.notebooks import is_notebook, readable_cells, typed_cells

TEXT = (".md", ".txt", ".tex", ".py", ".json")
NAMED_BY_HAND = (".md", ".txt", ".tex", ".py", ".ipynb", ".pdf", ".zip")  # cameras number their pictures
MOST_PAGE_BYTES = 2**20
MOST_FORM_CHARACTERS = 4000  # of student.toml: tomllib takes quadratic time over a long dotted key
MOST_FORMS = 20
MOST_IDS = 10  # of each kind

# Where a weak ID comes from. Each is a table under [id_source] in messages/notes.toml.
MENTION, DATE, CODE, COUNT, INSIDE = "mention", "date", "code", "count", "inside"


@dataclass(frozen=True)
class Identity:
    """The IDs and the name in a submission. It is cached, so only `weigh` takes the roster and the date."""

    in_form: tuple[str, ...] = ()  # student.toml, or the %%student cell
    name: str | None = None
    labelled: tuple[str, ...] = ()  # plainly as the author's own
    mentioned: tuple[str, ...] = ()  # after a label, but perhaps a classmate's
    in_title: tuple[Digits, ...] = ()
    inside: tuple[Digits, ...] = ()  # in the names of its files
    mistyped: bool = False  # its author gave an ID of the wrong length

    @property
    def ids(self) -> tuple[str, ...]:
        """The IDs that are sure today, with no roster."""
        return tuple(self.weigh(None, (), date.today().year)[0])

    def weigh(
        self, known: str | None, enrolled: Container[str], year: int
    ) -> tuple[list[str], dict[str, str]]:
        """The sure IDs, the likeliest first, or else the weak ones, each with its source.

        More than one sure ID is a conflict. `known` comes from the list of links or the uploader's account.
        """
        titled = {digits.number: _doubt(digits, enrolled, year) for digits in self.in_title}
        named = [number for number, doubt in titled.items() if not doubt]
        if any(number in enrolled for number in (known, *self.in_form) if number):
            named = [number for number in named if number in enrolled]
        if stated := [number for number in (known, *self.in_form, *self.labelled) if number]:
            return list(dict.fromkeys(stated + named)), {}
        if not named and not self.mistyped:
            named = [d.number for d in self.inside if d.number in enrolled and not d.is_time(year)]
        if named:
            return list(dict.fromkeys([*named, *self.mentioned])), {}
        weak = dict.fromkeys(self.mentioned, MENTION) | titled
        return [], weak | {digits.number: INSIDE for digits in self.inside if digits.number not in weak}


def _doubt(digits: Digits, enrolled: Container[str], year: int) -> str:
    """Why a number in the submission's own name may be no ID. Empty if it is one."""
    if digits.is_time(year):
        return DATE
    if digits.number in enrolled:
        return ""
    if digits.is_in_a_code():
        return CODE
    if digits.may_be_a_count():
        return COUNT
    return DATE if digits.may_be_date(year) else ""


def identify(title: str, files: Mapping[str, bytes], digits: int) -> Identity:
    """The IDs and the name that a download shows. `title` is the part of its name that the student chose."""
    forms = _forms(
        decode(text).text for path, text in files.items() if PurePosixPath(path).name == "student.toml"
    )
    if not any(form["id"] for form in forms):
        forms += _forms(text for _, _, text in typed_cells(files, "student"))
    names = (" ".join(form["name"].split())[:200] for form in forms)
    name = next(filter(None, names), None)
    in_title = tuple(islice(digits_in(title, digits), MOST_IDS))
    if in_form := _valid((form["id"] for form in forms), digits):
        return Identity(in_form, name, in_title=in_title)

    found = [pair for text in _texts(files) for pair in labelled_numbers(text, digits)]
    if not any(is_own and _valid([number], digits) for number, is_own in found):
        pages = (_first_page(content) for path, content in files.items() if path.lower().endswith(".pdf"))
        found += [pair for page in pages for pair in labelled_numbers(page, digits)]
    own = [number for number, is_own in found if is_own]
    labelled = _valid(own, digits)
    # Beside an ID with a digit too few or too many, a whole one may well be a classmate's.
    mistyped = any(
        number.isdecimal() and abs(len(number) - digits) == 1 and as_id(number, digits) not in labelled
        for number in [*own, *(form["id"] for form in forms)]
    )
    paths = (path for path in files if path.lower().endswith(NAMED_BY_HAND) and path != title)
    return Identity(
        name=name,
        labelled=() if mistyped else labelled,
        mentioned=_valid((number for number, is_own in found if mistyped or not is_own), digits),
        in_title=in_title,
        inside=tuple(islice((number for path in paths for number in digits_in(path, digits)), MOST_IDS)),
        mistyped=mistyped,
    )


def _valid(numbers: Iterable[str], digits: int) -> tuple[str, ...]:
    """One that a student typed short is more likely a slip than a lost zero."""
    ids = (as_id(number, digits) for number in numbers if len(number) >= digits)
    return tuple(dict.fromkeys(filter(None, ids)))[:MOST_IDS]


def _forms(texts: Iterable[str]) -> list[dict[str, str]]:
    return [_form(text[:MOST_FORM_CHARACTERS]) for text in islice(texts, MOST_FORMS)]


def _form(text: str) -> dict[str, str]:
    text = unix_newlines(text)
    with suppress(ValueError, RecursionError):
        form = tomllib.loads(text)
        return {key: str(form.get(key, "")).strip() for key in ("id", "name")}  # a huge number has no text
    typed = re.search(r"^[ \t]*id[ \t]*=[^0-9\n#]*([0-9]+)", text, re.M)  # id = 012345 is not TOML
    name = re.search(r"""^[ \t]*name[ \t]*=[ \t]*["“']?([^"”\n#]*)""", text, re.M)
    return {"id": typed[1] if typed else "", "name": name[1].strip().rstrip("'") if name else ""}


def _texts(files: Mapping[str, bytes]) -> Iterator[str]:
    for path, content in files.items():
        if path.lower().endswith(".ipynb") or is_notebook(content):
            # Stored outputs are sometimes a classmate's.
            yield "\n\n".join(cell.text for cell in readable_cells(content))
        elif path.lower().endswith(TEXT):
            yield decode(content).text


def _first_page(content: bytes) -> str:
    with suppress(Exception):  # a damaged PDF has its note already
        page = open_pdf(content).pages[0]
        page.get("/Resources", {}).get_object().pop("/XObject", None)  # drawings can nest without end
        drawing = page.get_contents()
        if drawing is not None and len(drawing.get_data()) <= MOST_PAGE_BYTES:
            return page.extract_text()
    return ""
