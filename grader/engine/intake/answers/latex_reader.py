"""LaTeX as a syntax tree. pandoc expands its macros and reads it; here it is made plain enough for that."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from string import ascii_letters, ascii_lowercase
from typing import Any

from grader.engine.intake.answers import latex, macros
from grader.engine.intake.answers.latex import FORMULA, INSIDE, OPTION
from grader.engine.intake.answers.pandoc import Pandoc, PandocError
from grader.engine.intake.answers.tree import Node, code, node, rewritten
from grader.messages import say

FIRST_STAND_IN = 0xF0000  # of the characters for private use
STAND_IN = re.compile("([\U000f0000-\U0010ffff])")
THEOREMS = ("theorem", "lemma", "proposition", "corollary", "definition", "remark", "example")
# An environment that is in none of the next four is shown as its name in bold, and then its text.
LEFT_TO_PANDOC = ("tabular", "tabular*", "longtable", "quote", "quotation")
LISTS = {"itemize": "•", "enumerate": r"\arabic*.", "description": "", "trivlist": ""}  # with their labels
INNER_LABELS = (r"(\alph*)", r"\roman*.", r"\Alph*.")
FLOATS = ("figure", "table", "algorithm")
FRAMES = (
    *FLOATS, "center", "flushleft", "flushright", "samepage", "small", "footnotesize", "algorithmic",
    "abstract", "subequations", "framed", "mdframed", "titlepage", "document",
)  # fmt: skip
ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
NUMERALS = {
    "alph": dict(enumerate(ascii_lowercase, start=1)),
    "roman": {number: "x" * (number // 10) + ROMAN_UNITS[number % 10] for number in range(1, 40)},
}
AS_LEFT = {ord(letter): "l" for letter in ascii_letters if letter not in "cr"}  # kinds of column
BEFORE_EXPANDING = {
    r"(\\(?:[hv]space|caption|[a-z]*ref))\*": r"\1",
    r"(\\(?:begin|end)\{(?:figure|table))\*": r"\1",
    r"\\cmidrule\([a-z]*\)": r"\\cmidrule",
    r"\\DeclarePairedDelimiter\{?(\\[a-zA-Z]+)\}?\{([^{}]*)\}\{([^{}]*)\}": (
        r"\\def\1#1{\\left\2 #1\\right\3}"
    ),
    rf"\\newcolumntype\{{.\}}(?:\[[0-9]\])?\{{{INSIDE}\}}": "",
}
BEFORE_READING = {
    r"\\[be]group(?![a-zA-Z])": "",  # pandoc puts these around an environment that it has expanded
    r"\\arabic\{(?!enum)(\w+)\}": r"\\counter{\1}{}",
    r"\\end\{tabularx\}": r"\\end{tabular}",
    rf"\\begin\{{tabular(?:x\}}\{{{INSIDE})?\}}(?:\[[tcb]\])?\s*\{{(?![^\n]*\*)({INSIDE})\}}": lambda table: (
        r"\begin{tabular}{" + re.sub(rf"\{{{INSIDE}\}}|[^a-zA-Z]", "", table[1]).translate(AS_LEFT) + "}"
    ),
    rf"\\begin\{{(?:minipage|subfigure|multicols|thebibliography|spacing)\}}(?:{OPTION})*\{{{INSIDE}\}}": (
        r"\\begin{center}"
    ),
    r"\\begin\{tcolorbox\}(?:\[(?:[^\[\]]*?\btitle=(\{[^{}]*\}|[^,\[\]]*))?[^\[\]]*\])?": (
        r"\\begin{center}\\textbf{\1}\\par "
    ),
    r"\\end\{(?:minipage|subfigure|multicols|thebibliography|spacing|tcolorbox)\}": r"\\end{center}",
    # pandoc drops, in silence, the cells that a wide one pushes out of the table.
    rf"\\multicolumn\{{([0-9])\}}\{{{INSIDE}\}}(\{{{INSIDE}\}})": lambda wide: (
        wide[2] + "&" * (int(wide[1]) - 1)
    ),
    r"\\(?:[hv]skip|parindent|parskip|itemsep)\s*=?\s*(?:-?[0-9.]+ ?[a-z]{2}\b|\\[a-z]+)": "",
    r"(\\href\{[^{}]*)\{\}": r"\1",  # left by a macro
    r"(\\(?:hline|par)\s*)\[": r"\1{[}",
    r"\\'(?:\{\\i\}|\\i(?![a-zA-Z]) ?)": "í",
    r"(?<!\w)([?!])`": lambda sign: "¿" if sign[1] == "?" else "¡",
}
ONE_FORMULA = re.compile(r"\\\((?!\s)((?:[^\\%$\n]|\\[^()\s])+)(?<!\s)\\\)")
REDEFINED = re.compile(r"\\renewcommand\{?(\\[a-zA-Z]+)")
TOKEN = re.compile(
    rf"{FORMULA}|\\begin\s*\{{(?P<begin>[^{{}}]*)\}}(?P<options>[ \t]*{OPTION})?"
    r"|\\end\s*\{(?P<end>[^{}]*)\}"
    rf"|(?P<item>\\item(?![a-zA-Z])(?:\s*(?P<label>{OPTION}))?)"
    rf"|(?P<caption>\\caption(?:of\{{(?P<of>\w+)\}})?(?:{OPTION})?\s*(?=\{{))"
    r"|\\counter\{enum[iv]+\}\{=(?P<last_item>[0-9]{1,6})\}"
    r"|(?P<space>\\q?quad(?![a-zA-Z]))|(?P<stray>\\[\[\]()])|\\.|(?P<sign>[$#])|[{}]",
    re.S,
)


@dataclass
class _Open:
    """An environment that has begun."""

    name: str
    label: str = ""  # of an item that has none of its own
    number: int = 0  # of the last item


@dataclass
class LatexReader:
    """Reads the LaTeX of one answer. What one piece of it defines holds for the next."""

    pandoc: Pandoc
    language: str
    comments: list[str] = field(default_factory=list)
    mistakes: list[tuple[str, str]] = field(default_factory=list)  # the kind of each, and its text
    _definitions: dict[str, str] = field(default_factory=macros.STAND_INS.copy)
    _theorems: dict[str, str] = field(default_factory=dict)  # the titles of the answer's own
    _hidden: dict[int, str] = field(default_factory=dict)  # by the character that stands in for it
    _last_numbers: dict[int, int] = field(default_factory=dict)  # by depth, for a list that resumes

    def blocks(self, text: str) -> list[Node]:
        """The blocks of some repaired LaTeX. Commands that pandoc does not know are left raw."""
        text = latex.replaced(self._expanded(text), BEFORE_READING)
        with suppress(PandocError):
            return self._read(text)
        blocks = []
        for paragraph in re.split(r"\n\s*\n", text):
            try:
                blocks += self._read(paragraph)
            except PandocError:
                blocks.append(self.as_typed("unreadable", paragraph.translate(self._hidden).strip(), True))
        return blocks

    def as_typed(self, kind: str, text: str, block: bool = False) -> Node:
        """A node that shows the text as it is. The mistake of that kind says why."""
        self.mistakes.append((kind, text))
        return code(text, block, "as-typed")

    def _expanded(self, text: str) -> str:
        """The text with its macros expanded, and with a stand-in for each stretch that is verbatim."""

        def set_aside(found: re.Match[str]) -> str:
            if found["verbatim"]:
                return self._hide(found[0])
            if found["definer"] == "newtheorem":
                self._theorems[found["defined"]] = found["meaning"]
            elif found["definer"]:
                self._definitions[found["defined"]] = re.sub(r"(?<!\\)%[^\n]*", "", found[0]) + "{}"
            return "" if found["definer"] else found[0]

        pattern = rf"(?P<verbatim>{latex.VERBATIM})|{latex.DEFINITION}|\\."
        text = re.sub(pattern, set_aside, latex.replaced(text, BEFORE_EXPANDING), flags=re.S | re.M)
        # A macro that another one redefines is left for the reading, which takes the text in order.
        changing = REDEFINED.findall("".join(each[1:] for each in self._definitions.values()))
        fixed = {name: meaning for name, meaning in self._definitions.items() if name not in changing}
        if definitions := macros.needed(text, fixed):
            with suppress(PandocError):  # in a formula, pandoc expands macros and reads nothing
                match self._parsed(f"{definitions}\\begin{{dmath}}{text}\n\\end{{dmath}}"):
                    case [{"c": [{"t": "Math", "c": [_, expanded]}]}]:
                        return str(expanded)
        return text

    def _hide(self, text: str) -> str:
        number = FIRST_STAND_IN + len(self._hidden)
        self._hidden[number] = text
        return chr(number)

    def _parsed(self, text: str) -> list[Node]:
        if formula := ONE_FORMULA.fullmatch(text):  # Markdown has hundreds, and pandoc would only wrap each
            return [node("Para", [node("Math", [node("InlineMath"), formula[1]])])]
        return list(json.loads(self.pandoc.convert(text, "latex+raw_tex-auto_identifiers", "json"))["blocks"])

    def _read(self, text: str) -> list[Node]:
        unmatched, opened = _unmatched(text), list[_Open]()

        def plain(token: re.Match[str]) -> str:
            if token.start() in unmatched or token["stray"] or not _is_balanced(token):
                self.mistakes.append(("unclosed", token[0] + text[token.end() :][:40].partition("\n")[0]))
                return self._hide(rf"{{\unmatched{{{token[0].encode().hex()}}}}}")
            if token["begin"] is not None:
                return self._begin(token["begin"], (token["options"] or "").strip(), opened)
            if token["end"] is not None:
                name = opened.pop().name
                return (
                    token[0] if name in LEFT_TO_PANDOC else r"\end{description}" if name in LISTS else "\n\n"
                )
            if token["item"]:
                return self._item((token["label"] or "")[1:-1], opened)
            if token["last_item"] and opened:
                opened[-1].number = int(token["last_item"])
            if token["caption"]:
                kind = token["of"] or next((o.name for o in opened[::-1] if o.name in FLOATS), "")
                return f"\n\n{self._title(kind, ':')}" if kind in FLOATS else "\n\n"
            return " " if token["space"] else f"\\{token[0]}" if token["sign"] else token[0]

        return rewritten(self._parsed(TOKEN.sub(plain, text).translate(self._hidden)), self._tidied)

    def _begin(self, name: str, options: str, opened: list[_Open]) -> str:
        depth = sum(outer.name == "enumerate" for outer in opened)
        opened.append(begun := _Open(name))
        if name in LEFT_TO_PANDOC:
            return rf"\begin{{{name}}}{options}"
        if name in FRAMES:
            return "\n\n"
        if name not in LISTS:
            return "\n\n" + self._title(name, ".") + (f"({{{options[1:-1]}}}) " if options else "")
        label = re.search(rf"\blabel\s*=((?:[^,{{}}]|\{{{INSIDE}\}})*)", options[:-1])
        usual = INNER_LABELS[(depth - 1) % 3] if depth and name == "enumerate" else LISTS[name]
        start = re.search(r"\bstart\s*=\s*([0-9]{1,6})", options)
        begun.label = label[1].strip() if label else usual
        begun.number = (
            int(start[1]) - 1 if start else self._last_numbers.get(depth + 1, 0) * ("resume" in options)
        )
        # pandoc refuses a list with anything before its first item.
        return r"\begin{description}\item[] "

    def _item(self, label: str, opened: list[_Open]) -> str:
        inner = next((outer for outer in opened[::-1] if outer.name in LISTS), None)
        if not inner:
            return f"\n\n{label or '•'} "
        if not label and inner.name == "enumerate":
            inner.number += 1
            self._last_numbers[sum(outer.name == "enumerate" for outer in opened)] = inner.number
            counter = r"\\(arabic|[aA]lph|[rR]oman)(?:\*|\{enum[iv]+\})"
            label = re.sub(counter, lambda style: _numeral(inner.number, style[1]), inner.label)
        return rf"\item[{{{label or inner.label}}}] "

    def _title(self, name: str, stop: str) -> str:
        has_word = name in (*THEOREMS, *FLOATS, "proof")
        word = self._theorems.get(name) or (say(f"answers.word.{name}", self.language) if has_word else name)
        is_numbered = name in (*self._theorems, *THEOREMS, *FLOATS)
        counter = rf"\counter{{{name if name in FLOATS else 'theorem'}}}"
        number = f" {counter}{{1}}{counter}{{}}" if is_numbered else ""
        return rf"\textbf{{{word[:1].upper()}{word[1:]}{number}{stop}}} "

    def _tidied(self, item: Node) -> list[Node] | None:
        match item["t"], item.get("c", ""):
            case "RawInline" | "RawBlock", [_, text] if own := re.fullmatch(
                r"\\unmatched\{((?:[0-9a-f]{2})+)\}", text
            ):
                typed = code(bytes.fromhex(own[1]).decode(errors="replace"), style="as-typed")
                return [typed if item["t"] == "RawInline" else node("Para", [typed])]
            case "Div" | "Span" | "Cite", [_, contents]:
                return list(contents)
            case "Image", [attributes, _, target]:
                return [node("Image", [attributes, [], target])]
            case "DefinitionList", [[_, [first]], *items]:
                return [*first, _list(items)]
        return None


def _list(items: list[Any]) -> Node:
    """A plain list if the items' labels are bullets or 1., 2. and so on, and else one that shows them."""
    labels, contents = [label for label, _ in items], [blocks for _, [blocks] in items]
    if all(label == [node("Str", "•")] for label in labels):
        return node("BulletList", contents)
    if labels == [[node("Str", f"{n + 1}.")] for n in range(len(items))]:
        return node("OrderedList", [[1, node("Decimal"), node("Period")], contents])
    return node("DefinitionList", items)


def _is_balanced(token: re.Match[str]) -> bool:
    """Whether a token that is a formula has no brace without its pair."""
    is_formula = token.lastgroup in ("dollars", "brackets", "environment", "parentheses", "dollar")
    return not is_formula or bool(re.fullmatch(INSIDE, token[0], re.S))


def _unmatched(text: str) -> set[int]:
    """Where each brace, \\begin or \\end is that has no pair. Each would double pandoc's time to fail."""
    unmatched: set[int] = set()
    opened: list[tuple[str, int]] = []
    for token in TOKEN.finditer(text):
        name = token["begin"] or token["end"] or "{"
        if token[0] == "{" or token["begin"] is not None:
            opened.append((name, token.start()))
        elif token[0] == "}" or token["end"] is not None:
            # An environment's end also ends what was left open in it. A brace ends only a brace.
            names = [each for each, _ in (opened[-1:] if name == "{" else opened[-50:])]
            if name not in names:
                unmatched.add(token.start())
                continue
            while (inner := opened.pop())[0] != name:
                unmatched.add(inner[1])
    return unmatched | {start for _, start in opened}


def _numeral(number: int, style: str) -> str:
    numeral = NUMERALS.get(style.lower(), {}).get(number, str(number))
    return numeral.upper() if style[0].isupper() else numeral
