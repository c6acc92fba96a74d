"""LaTeX lists with the labels that TeX would print, of which pandoc knows only the plainest."""

import re
from dataclasses import dataclass, field
from string import ascii_lowercase

from grader.engine.intake.answers import latex

OPTION = r"\[(?P<option>(?:[^\[\]{}]|\{(?:[^{}]|\{[^{}]*\})*\}|\[[^\[\]]*\])*+)\]"
PART = re.compile(
    r"\\(?:(?P<side>begin|end)\{(?P<kind>enumerate|itemize|description)\}|item(?![a-zA-Z]))"
    rf"(?:(?(side)[ \t]*|\s*){OPTION})?"
)
LABEL = re.compile(r"(?:^|,)\s*label\s*=((?:[^,{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)")
START = re.compile(r"\bstart\s*=\s*([0-9]{1,6})")
COUNTER = re.compile(r"\\(arabic|[aA]lph|[rR]oman)(?:\*|\{enum[iv]+\})")
USUAL_LABELS = (r"\arabic*.", r"(\alph*)", r"\roman*.", r"\Alph*.")  # by depth
ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")

Edit = tuple[int, int, str]  # the start and end of a stretch, and what replaces it


@dataclass
class _List:
    begin: re.Match[str]
    label: str  # of an item that has none of its own
    number: int  # of the last item
    is_plain: bool  # pandoc labels it as TeX does
    edits: list[Edit] = field(default_factory=list)

    def add(self, item: re.Match[str]) -> None:
        label = item["option"]
        if label is None:
            self.number += 1
            label = COUNTER.sub(lambda counter: _numeral(self.number, counter[1]), self.label)
        else:
            self.is_plain = False
        self.edits.append((*item.span(), rf"\item[{{{label}}}] "))


def with_labels(text: str) -> str:
    """The text with each list that is not plain made a `description`, whose items spell out their labels."""
    opened: list[_List] = []
    edits: list[Edit] = []
    last_numbers: dict[int, int] = {}  # by depth, for a list that resumes
    for part in PART.finditer(latex.commands_only(text)):
        depth = sum(outer.begin["kind"] == "enumerate" for outer in opened)
        if part["side"] == "begin":
            opened.append(_begun(part, depth, last_numbers.get(depth + 1, 0)))
        elif opened and not part["side"]:
            opened[-1].add(part)
        elif opened:
            done = opened.pop()
            if part["kind"] == "enumerate":
                last_numbers[depth] = done.number
            if not done.is_plain:
                edits += [(*done.begin.span(), r"\begin{description}"), *done.edits]
                edits.append((part.start(), part.end("kind"), r"\end{description"))
    pieces, copied = [], 0
    for start, end, replacement in sorted(edits):
        pieces += [text[copied:start], replacement]
        copied = end
    return "".join(pieces) + text[copied:]


def _begun(begin: re.Match[str], depth: int, last_number: int) -> _List:
    options = begin["option"] or ""
    own, start = LABEL.search(options), START.search(options)
    number = int(start[1]) - 1 if start else last_number if "resume" in options else 0
    usual = {"enumerate": USUAL_LABELS[depth % len(USUAL_LABELS)], "itemize": "•"}.get(begin["kind"], "")
    label = own[1].strip() if own else usual
    return _List(begin, label, number, is_plain=label in (USUAL_LABELS[0], "•") and not number)


def _numeral(number: int, style: str) -> str:
    if style.lower() == "alph" and 0 < number <= len(ascii_lowercase):
        numeral = ascii_lowercase[number - 1]
    elif style.lower() == "roman" and number < 40:
        numeral = "x" * (number // 10) + ROMAN_UNITS[number % 10]
    else:
        numeral = str(number)
    return numeral.upper() if style[0].isupper() else numeral
