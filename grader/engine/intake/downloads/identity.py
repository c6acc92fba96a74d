"""The IDs that a submission states, and those that it only suggests. An ID is text: leading zeros count."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath

from grader.core.settings import MOST_MEMBERS
from grader.core.text import as_id, decode, unix_newlines
from grader.engine.intake.downloads.containers import first_pages
from grader.engine.intake.notebooks import is_notebook, readable_cells, typed_cells

NAMED_BY_HAND = (".md", ".txt", ".tex", ".py", ".ipynb", ".pdf", ".zip")  # cameras number their pictures
MOST_FORM_CHARACTERS = 4000  # of student.toml: tomllib takes quadratic time over a long dotted key
MOST_READ = 20  # forms in a submission, or labels in a text
MOST_CHARACTERS = 200  # of a name, or on each side of a label

# In JSON an accent may be an escape; in LaTeX it may be \'u, and the number may be in a command.
# What lies between label and number matches in one way only, so that a failure takes linear time.
LABEL = re.compile(
    r"(?:claves?[ _~]{0,3}(?:[uú]|u\u0301|\u00b4 ?u|\\u00[fd]a|\\'\{?u\}?)nicas?|\bstudent[ _]ids?"
    r"|(?<![^\W_])c\.?u(?![a-z]))"
    r"(?:[\s:=_*#.,~`'\"(){}\[\]|$<>-]|\\[a-z]{0,12}(?![a-z])|\b[ei]s\b){0,30}"
    rf"(?=([0-9][^\n]{{0,{MOST_CHARACTERS}}}))",
    re.I,
)
MARKUP = re.compile(r"\\(?:begin|end|[hv]space\*?)\{[^{}]*\}|\\[a-zA-Z]+|</?[a-z][^<>]*>|&\w+;")
NUMBER = re.compile(r"(?<![0-9])(?<!\b[0-9]\.)[0-9]+")  # but not the decimals of 0.123456
# As Canvas, Moodle and Brightspace write their own numbers into a name.
OF_A_PLATFORM = re.compile(r"_[0-9]+_(?:[0-9]{4,}_|assignsubmission)|\b[0-9]+-[0-9]+ - ")
# Numbers side by side. Any other word between them may bring in someone who only helped.
LIST = re.compile(r"[0-9]+(?:(?:[\s,;/&+_*'\"`{}\[\]|\\-]|y|e|and)+[0-9]+)*", re.I)


@dataclass(frozen=True)
class IdLine:
    """A form, a label's line or a file's name that lists IDs."""

    text: str
    ids: tuple[str, ...]
    slips: tuple[str, ...] = ()  # what it lists that is no ID
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Identity:
    """The IDs and the name in a submission. It is cached, so it knows nothing of the roster."""

    in_form: tuple[str, ...] = ()  # student.toml, or the %%student cell
    name: str | None = None
    labelled: tuple[str, ...] = ()  # on a line that a label opens
    as_name: tuple[str, ...] = ()  # all that the submission's name holds
    mentioned: tuple[str, ...] = ()  # after any other label, or in the submission's name
    inside: tuple[str, ...] = ()  # in the names of its files
    lines: tuple[IdLine, ...] = ()  # those that list several

    @property
    def ids(self) -> tuple[str, ...]:
        """The IDs that are sure with no roster."""
        return tuple(dict.fromkeys(self.in_form + self.labelled + self.as_name))


def identify(title: str, files: Mapping[str, bytes], digits: int) -> Identity:
    """The IDs and the name that a download shows. `title` is its name, or several joined by " / "."""
    texts = (decode(text).text for path, text in files.items() if PurePosixPath(path).name == "student.toml")
    forms = [_form(text, digits) for text in islice(texts, MOST_READ)]
    if not any(form.ids or form.slips for form in forms):
        forms += [_form(text, digits) for _, _, text in islice(typed_cells(files, "student"), MOST_READ)]
    in_form = _valid((number for form in forms for number in form.ids), digits)

    labels = list(_labels(_texts(files)))
    if not in_form and not any(opens and _valid(NUMBER.findall(rest), digits) for opens, _, rest in labels):
        labels += _labels(page for _, page in first_pages(files))
    opening = [(label, rest) for opens, label, rest in labels if opens]
    lines = forms + [_line(label + rest, _listed(rest, digits), digits) for label, rest in opening]
    # Beside an ID with a digit too few or too many, another line's may well be a classmate's.
    slips = (slip for line in lines if not line.ids for slip in line.slips)
    if any(slip.isdecimal() and abs(len(slip) - digits) == 1 for slip in slips):
        opening = []

    stems = [PurePosixPath(name).stem.partition(" (")[0] for name in title.split(" / ")]
    lines += [_line(title, _valid(NUMBER.findall(listed), digits), digits) for listed in LIST.findall(title)]
    return Identity(
        in_form,
        next((", ".join(form.names)[:MOST_CHARACTERS] for form in forms if form.names), None),
        labelled=_ids_in((rest for _, rest in opening), digits),
        as_name=_ids_in((stem for stem in stems if _is_only_ids(stem, digits)), digits),
        mentioned=_ids_in([*(rest for _, _, rest in labels if not in_form), title], digits),
        inside=_ids_in(
            (OF_A_PLATFORM.sub(" ", p) for p in files if p.lower().endswith(NAMED_BY_HAND)), digits
        ),
        lines=tuple(line for line in lines if line.ids and len(line.ids + line.slips) > 1)[:MOST_READ],
    )


def _labels(texts: Iterable[str]) -> Iterator[tuple[bool, str, str]]:
    """For each label before a number: whether it opens its line, the label, and the line from the number."""
    for text in map(unix_newlines, texts):
        for label in islice(LABEL.finditer(text), MOST_READ):
            before = text[max(0, label.start() - MOST_CHARACTERS) : label.start()].rpartition("\n")[2]
            yield not _has_words(before), label[0], label[1]


def _listed(text: str, digits: int) -> list[str]:
    """The numbers in a text that holds nothing else, or else its first.

    One with a digit too few or too many is kept, so that nobody is left out for a slip.
    """
    plain = MARKUP.sub(" ", text)
    numbers = NUMBER.findall(LIST.findall(plain)[0])
    is_list = not _has_words(LIST.sub("", plain)) and all(abs(len(n) - digits) <= 1 for n in numbers)
    return numbers if is_list else numbers[:1]


def _has_words(text: str) -> bool:
    return any(map(str.isalpha, MARKUP.sub("", text)))


def _is_only_ids(text: str, digits: int) -> bool:
    return all(len(typed) == digits and typed.isdecimal() for typed in typed_ids([text]))


def _ids_in(texts: Iterable[str], digits: int) -> tuple[str, ...]:
    return _valid((number for text in texts for number in NUMBER.findall(text)), digits)


def _valid(numbers: Iterable[str], digits: int) -> tuple[str, ...]:
    """One that a student typed short is more likely a slip than a lost zero."""
    ids = (as_id(number, digits) for number in numbers if len(number) >= digits)
    return tuple(dict.fromkeys(filter(None, ids)))[: 2 * MOST_MEMBERS]


def _line(text: str, typed: Sequence[str], digits: int, names: Sequence[str] = ()) -> IdLine:
    slips = tuple(each[:40] for each in typed[: 2 * MOST_MEMBERS] if not _valid([each], digits))
    return IdLine(" ".join(text.split())[:MOST_CHARACTERS], _valid(typed, digits), slips, tuple(names))


def _form(text: str, digits: int) -> IdLine:
    ids, names = _ids_and_names(unix_newlines(text[:MOST_FORM_CHARACTERS]))
    return _line(f"id = {json.dumps(ids)}", ids, digits, names)


def _ids_and_names(text: str) -> tuple[list[str], list[str]]:
    with suppress(ValueError, RecursionError):  # a huge number has no text
        form = tomllib.loads(text)
        return typed_ids(_items(form.get("id", ""))), _items(form.get("name", ""))
    typed = re.search(r"^[ \t]*id[ \t]*=[ \t]*(\[[^\]=]*|[^\n#]*)", text, re.M)  # id = 012345 is not TOML
    name = re.search(r"""^[ \t]*name[ \t]*=[ \t\[]*["“']?([^"”\n#]*)""", text, re.M)
    value = re.sub("#.*|[“”]", " ", typed[1]) if typed else ""
    first, *others = LIST.findall(value) or [""]  # among words, only the first is surely the author's
    ids = typed_ids([first, value.partition(first)[2] if others else ""])
    return ids, _items(name[1].strip().rstrip("'") if name else "")


def _items(value: object) -> list[str]:
    items = (" ".join(str(item).split()) for item in (value if isinstance(value, list) else [value]))
    return [item[:MOST_CHARACTERS] for item in items if item]


def typed_ids(texts: Iterable[str]) -> list[str]:
    """What was typed as IDs, one by one. A text that lists numbers, as "012345 y 054321" does, is split."""
    ids: list[str] = []
    for text in filter(None, map(str.strip, texts)):
        ids += NUMBER.findall(text) if LIST.fullmatch(text.strip(" ,;\"'[]")) else [text]
    return ids


def _texts(files: Mapping[str, bytes]) -> Iterator[str]:
    for path, content in files.items():
        if path.lower().endswith(".ipynb") or is_notebook(content):
            # Stored outputs are sometimes a classmate's.
            yield "\n\n".join(cell.text for cell in readable_cells(content))
        elif path.lower().endswith((".md", ".txt", ".tex", ".py", ".json")):
            yield decode(content).text
