"""Whose a submission is. An ID is text: its leading zeros count."""

import json
import re
import tomllib
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import islice, pairwise
from pathlib import PurePosixPath

from grader.core.settings import MOST_MEMBERS
from grader.core.text import as_id, decode, unix_newlines
from grader.engine.intake.downloads.containers import open_pdf
from grader.engine.intake.downloads.id_labels import BETWEEN_IDS, labelled_lists, labelled_numbers
from grader.engine.intake.downloads.id_names import Digits, digits_in
from grader.engine.intake.notebooks import is_notebook, readable_cells, typed_cells

TEXT = (".md", ".txt", ".tex", ".py", ".json")
NAMED_BY_HAND = (".md", ".txt", ".tex", ".py", ".ipynb", ".pdf", ".zip")  # cameras number their pictures
MOST_PAGE_BYTES = 2**20
MOST_FORM_CHARACTERS = 4000  # of student.toml: tomllib takes quadratic time over a long dotted key
MOST_FORMS = 20
MOST_IDS = 2 * MOST_MEMBERS  # of each kind
MOST_QUOTED = 200  # characters of a line

# Where a weak ID comes from. Each is a table under [id_source] in messages/notes.toml.
MENTION, DATE, CODE, COUNT, ACCOUNT, INSIDE = "mention", "date", "code", "count", "account", "inside"


@dataclass(frozen=True)
class TeamLine:
    """A line, or a file's name, that lists several students as the authors."""

    text: str
    ids: tuple[str, ...]
    slips: tuple[str, ...] = ()  # what it lists that is no ID
    names: tuple[str, ...] = ()  # one for each ID, or none


@dataclass(frozen=True)
class _Form:
    ids: list[str]  # as typed
    names: list[str]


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
    lines: tuple[TeamLine, ...] = ()

    @property
    def ids(self) -> tuple[str, ...]:
        """The IDs that are sure today, with no roster."""
        return tuple(self.weigh(None, (), date.today().year)[0])

    def weigh(
        self, known: str | None, enrolled: Container[str], year: int
    ) -> tuple[list[str], dict[str, str]]:
        """The sure IDs, the likeliest first, or else the weak ones, each with its source.

        Several are a team or a conflict. `known` comes from the list of links or the uploader's account.
        """
        titled = {digits.number: _doubt(digits, enrolled, year) for digits in self.in_title}
        named = [number for number, doubt in titled.items() if not doubt]
        if any(number in enrolled for number in (known, *self.in_form) if number):
            named = [number for number in named if number in enrolled]
        listed = (number for line in self.lines for number in line.ids)
        if stated := [number for number in (known, *self.in_form, *self.labelled, *listed) if number]:
            return list(dict.fromkeys(stated + named)), {}
        if not named and not self.mistyped:
            named = [d.number for d in self.inside if d.number in enrolled and not d.is_time(year)]
        if named:
            return list(dict.fromkeys([*named, *self.mentioned])), {}
        weak = dict.fromkeys(self.mentioned, MENTION) | titled
        return [], weak | {digits.number: INSIDE for digits in self.inside if digits.number not in weak}

    def team_lines(self, sure: Container[str]) -> list[TeamLine]:
        """Its `lines`, and its own name if several `sure` IDs stand side by side there."""
        named = [digits for digits in self.in_title if digits.number in sure]
        gaps = (first.after.partition(second.number)[0] for first, second in pairwise(named))
        ids = tuple(dict.fromkeys(digits.number for digits in named))
        if len(ids) < 2 or not all(map(BETWEEN_IDS.fullmatch, gaps)):
            return list(self.lines)
        return [*self.lines, TeamLine(named[0].before + named[0].number + named[0].after, ids)]

    def may_be_members(self, sure: Sequence[str], enrolled: Collection[str], year: int) -> list[str]:
        """The other numbers in its own name, which look like a date or a count but may be a teammate's."""
        others = [digits for digits in self.in_title if digits.number not in sure]
        if enrolled:
            return [digits.number for digits in others if digits.number in enrolled]

        def is_a_time(digits: Digits) -> bool:
            # After an ID that reads as a date, the next one may read as a time of day.
            follows_an_id = any(number in sure for number in re.findall("[0-9]+", digits.before)[-1:])
            return digits.is_time(year) and not follows_an_id

        return [digits.number for digits in others if not (digits.is_in_a_code() or is_a_time(digits))]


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
    if digits.may_be_date(year):
        return DATE
    return ACCOUNT if digits.may_be_an_account() else ""


def identify(title: str, files: Mapping[str, bytes], digits: int) -> Identity:
    """The IDs and the name that a download shows. `title` is the part of its name that the student chose."""
    forms = _forms(
        decode(text).text for path, text in files.items() if PurePosixPath(path).name == "student.toml"
    )
    if not any(form.ids for form in forms):
        forms += _forms(text for _, _, text in typed_cells(files, "student"))
    name = next(filter(None, (", ".join(form.names)[:200] for form in forms)), None)
    in_title = tuple(islice(digits_in(title, digits), MOST_IDS))
    in_form = _valid((number for form in forms for number in form.ids), digits)
    found: list[tuple[str, bool]] = []
    lines = [_line(f"id = {json.dumps(f.ids)}", f.ids, digits, f.names) for f in forms]
    for text in _texts(files):
        found += labelled_numbers(text, digits)
        lines += [_line(*listed, digits) for listed in labelled_lists(text, digits)]
    if in_form:
        # A line with none of the form's IDs came with borrowed code.
        own_lines = [line for line in lines if not set(line.ids).isdisjoint(in_form)]
        return Identity(in_form, name, in_title=in_title, lines=_of_several(own_lines))

    if not any(is_own and _valid([number], digits) for number, is_own in found):
        for page in (_first_page(pdf) for path, pdf in files.items() if path.lower().endswith(".pdf")):
            found += labelled_numbers(page, digits)
            lines += [_line(*listed, digits) for listed in labelled_lists(page, digits)]
    own = [number for number, is_own in found if is_own]
    labelled = _valid(own, digits)
    # Beside an ID with a digit too few or too many, a whole one may well be a classmate's.
    mistyped = any(
        number.isdecimal() and abs(len(number) - digits) == 1 and as_id(number, digits) not in labelled
        for number in [*own, *(number for form in forms for number in form.ids)]
    )
    paths = (path for path in files if path.lower().endswith(NAMED_BY_HAND) and path != title)
    return Identity(
        name=name,
        labelled=() if mistyped else labelled,
        mentioned=_valid((number for number, is_own in found if mistyped or not is_own), digits),
        in_title=in_title,
        inside=tuple(islice((number for path in paths for number in digits_in(path, digits)), MOST_IDS)),
        mistyped=mistyped,
        lines=() if mistyped else _of_several(lines),
    )


def _line(text: str, numbers: Sequence[str], digits: int, names: Sequence[str] = ()) -> TeamLine:
    ids = _valid(numbers, digits)
    slips = tuple(number[:40] for number in numbers[:MOST_IDS] if not _valid([number], digits))
    one_each = len(names) == len(ids) == len(numbers)
    return TeamLine(" ".join(text.split())[:MOST_QUOTED], ids, slips, tuple(names) if one_each else ())


def _of_several(lines: Iterable[TeamLine]) -> tuple[TeamLine, ...]:
    several = (line for line in lines if line.ids and len(line.ids + line.slips) > 1)
    return tuple(dict.fromkeys(several))[:MOST_FORMS]


def _valid(numbers: Iterable[str], digits: int) -> tuple[str, ...]:
    """One that a student typed short is more likely a slip than a lost zero."""
    ids = (as_id(number, digits) for number in numbers if len(number) >= digits)
    return tuple(dict.fromkeys(filter(None, ids)))[:MOST_IDS]


def _forms(texts: Iterable[str]) -> list[_Form]:
    return [_form(text[:MOST_FORM_CHARACTERS]) for text in islice(texts, MOST_FORMS)]


def _form(text: str) -> _Form:
    text = unix_newlines(text)
    with suppress(ValueError, RecursionError):  # a huge number has no text
        form = tomllib.loads(text)
        return _Form(typed_ids(_items(form.get("id", ""))), _items(form.get("name", "")))
    typed = re.search(r"^[ \t]*id[ \t]*=[ \t]*(\[[^\]=]*|[^\n#]*)", text, re.M)  # id = 012345 is not TOML
    value = re.sub("#.*", "", typed[1]) if typed else ""
    name = re.search(r"""^[ \t]*name[ \t]*=[ \t\[]*["“']?([^"”\n#]*)""", text, re.M)
    ids = typed_ids([value.strip(" .“”\"'[").replace("“", " ").replace("”", " ")])
    if not all(map(str.isdecimal, ids)):  # among words, only the first number is surely the author's
        numbers = re.findall("[0-9]+", value)
        ids = [numbers[0], value.partition(numbers[0])[2].strip()] if len(numbers) > 1 else numbers
    return _Form(ids, _items(name[1].strip().rstrip("'") if name else ""))


def _items(value: object) -> list[str]:
    items = (" ".join(str(item).split())[:200] for item in (value if isinstance(value, list) else [value]))
    return list(filter(None, items))


def typed_ids(texts: Iterable[str]) -> list[str]:
    """What was typed as IDs, one by one. A text that lists numbers, as "012345 y 054321" does, is split."""
    ids: list[str] = []
    for text in filter(None, map(str.strip, texts)):
        gaps = filter(None, re.split("[0-9]+", text))
        numbers = re.findall("[0-9]+", text)
        ids += numbers if len(numbers) > 1 and all(map(BETWEEN_IDS.fullmatch, gaps)) else [text]
    return ids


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
