"""Markdown as Jupyter and chat assistants show it, rewritten so that pandoc reads it the same way."""

import re
from dataclasses import dataclass, field
from html import unescape

from grader.core.text import line_at
from grader.engine.intake.answers import latex, repairs
from grader.engine.intake.answers.tree import Mistake

# What these extensions would drop, or take for something else, is text in an answer.
FORMAT = (
    "markdown+tex_math_single_backslash+lists_without_preceding_blankline-tex_math_dollars"
    "-blank_before_header-blank_before_blockquote-auto_identifiers-yaml_metadata_block-pandoc_title_block"
    "-citations-raw_html-native_divs-native_spans-example_lists-multiline_tables-simple_tables"
    "-superscript-subscript-fenced_divs-inline_notes-line_blocks-task_lists"
)
# Noncharacters stand in for these signs. Unlike a backslash, they are harmless inside maths and code.
SIGNS, STAND_INS = "*:|(", "\ufdd0\ufdd1\ufdd2\ufdd7"
LINE_BREAK = "\ufdd3"
NOTHING = "\ufdd6"  # after a formula, which pandoc does not take for one if a digit follows
HIDE, SHOW = str.maketrans(SIGNS, STAND_INS), str.maketrans(STAND_INS, SIGNS, NOTHING)
TIMES = re.compile(r"(?<=[\w)\]])\*(?=[\w(\[]|\\\()")
# Bold text, or else a power, as in 2**t.
POWER = re.compile(r"((?<![\w)\]])\*\*[^\s*][^*\n]*\*\*)|(?<=[\w)\]])\*\*(?=[\w(]|-[0-9])")
NO_MARKUP = re.compile(r"(?<=\w )\\(?= )|^>(?==)|(?<=\w)#$", re.M)  # as in A \ B, >= 1 and C#
TABLE = re.compile(r"^(?=.*-)(?=.*\|)([ |:-]++)((?:\n.*\|.*)+)", re.M)  # from the rule under its head
REFERENCE = re.compile(r"^ {0,3}(\[[^\[\]\n]+\]):(?=(\s*<?https?:)?)", re.M)
GIVEN = re.compile(r"[\[(][^\[\]()|\n]*[^\[\]()|\s\\]\|[^\[\]()|\s][^\[\]()|\n]*[\])]")  # as in E[r|a]
NO_LINK = re.compile(r"(?<!!)\[[^\[\]\n]*\]\((?!<?https?:|mailto:)")  # as in f[0](x)
PIECE = re.compile(
    r"(?P<fenced>^(?P<indent>[ \t>]*)(?P<fence>```+|~~~+)[ \t]*(?P<language>[^\n`]*)\n"
    r"(?P<code>.*?)(?:^[ \t>]*(?P=fence)[`~]*[ \t]*$|\Z))"
    r"|(?P<document>^\\documentclass.*?(?:\\end\{document\}|\Z))"
    r"|\$`(?P<github>[^`\n]+)`\$"
    r"|(?P<span>(?<!`)(?P<ticks>`++)[^\n]+?(?<!`)(?P=ticks)(?!`))"
    # Copying from a chat's window loses the backslashes of \[ \] and \( \).
    r"|^(?P<margin>[ \t]*)\[[ \t]*\n(?P<bare_display>(?:[^\n\[][^\n]*\n){1,30}?)[ \t]*\][ \t]*$"
    r"|(?<![\w\\\]])\( (?P<bare_inline>(?=[^\n$]{0,80}?(?:[_^]|\\[a-zA-Z]))"
    r"(?:[^()\n$`]|\([^()\n$]*\)){1,200}?) \)"
    rf"|{repairs.FORMULA.pattern}",
    re.S | re.M,
)
# A dollar sign, and plain words up to the one that opens the next formula.
LONE_DOLLAR = re.compile(r"\$[^$\\^_=]*\s\$[\w\\]")
# pandoc takes a heading or a table for more of the paragraph or the list above it.
NEEDS_A_GAP = re.compile(r"(?<=[^\n]\n)(?=#{1,6} |.*\|.*\n[ |:]*-[ |:-]*\|[ |:-]*$)", re.M)
LIST_LABEL = re.compile(r"^\(?([0-9]{1,4}|[A-Za-z])[.)] ", re.M)
STYLES = {
    "b": "b",
    "strong": "b",
    "i": "i",
    "em": "i",
    "u": "u",
    "s": "s",
    "del": "s",
    "sub": "sub",
    "sup": "sup",
}
STYLED = re.compile(rf"<({'|'.join(STYLES)})>(.{{1,2000}}?)</\1>", re.I)
WRAPPER = re.compile(r"""</?(?:center|div|p|span|font)(?:\s+[\w-]+=(?:"[^"<>]*"|'[^'<>]*'|\w+))*\s*>""", re.I)
IMAGE = re.compile(r"""<img\s[^<>]*?\bsrc=["']?([^"'<>]+?)(?:["'][^<>]*|\s[^<>"']*)?>""", re.I)
OTHER_TAG = re.compile(r"</[a-zA-Z][a-zA-Z0-9]*>|<!--|<hr ?/?>")


@dataclass
class Prepared:
    """A Markdown answer, ready for pandoc."""

    text: str = ""  # in FORMAT; the syntax tree needs translating with SHOW
    latex: list[tuple[int, str]] = field(default_factory=list)  # each formula or fence, after its line
    comments: list[tuple[int, str]] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)


def prepared(source: str) -> Prepared:
    """The answer with its formulas in one spelling, and its few HTML tags as Markdown."""
    return _Preparer(source).run()


def _without_extra_cells(table: re.Match[str]) -> str:
    """pandoc drops the cells that a row has too many, so they join its last one."""
    columns = len(re.findall("-+", table[1]))
    rows = []
    for row in table[2].split("\n")[1:]:
        cells = re.split(r"(?<!\\)\|", re.sub(r"^\s*\||(?<!\\)\|\s*$", "", row))
        last = "|".translate(HIDE).join(cells[columns - 1 :])
        rows.append(row if len(cells) <= columns else "|".join(["", *cells[: columns - 1], last, ""]))
    return "\n".join([table[1], *rows])


def _with_labels_kept(text: str) -> str:
    """pandoc numbers a list on from its first label, so where the labels skip, another list starts."""
    last = None

    def label(found: re.Match[str]) -> str:
        nonlocal last
        before, last = last, int(found[1]) if found[1].isdigit() else ord(found[1])
        skips = before is not None and last > before + 1
        return f"\n{NOTHING}\n\n{found[0]}" if skips else found[0]

    return LIST_LABEL.sub(label, text)


class _Preparer:
    def __init__(self, source: str) -> None:
        self.source, self.result = source, Prepared()
        self.defined = {definition.name for definition in latex.definitions(source)}
        self.definitions: list[str] = []  # from inside formulas, where MathJax wants them
        self.set_aside: list[str] = []

    def run(self) -> Prepared:
        pieces, done, line = [], 0, 1
        while found := PIECE.search(self.source, done):
            line += self.source.count("\n", done, found.start())
            is_lone = bool(found["dollar"] and LONE_DOLLAR.match(self.source, found.start()))
            end = found.start() + 1 if is_lone else found.end()
            self.set_aside.append("$" if is_lone else self._piece(found, line))
            pieces += [self.source[done : found.start()], f"\ufdd4{len(self.set_aside) - 1}\ufdd5"]
            line += self.source.count("\n", found.start(), end)
            done = end
        prose = self._prose("".join(pieces) + self.source[done:])
        text = re.sub("\ufdd4([0-9]+)\ufdd5", lambda slot: self.set_aside[int(slot[1])], prose)
        self.result.text = "\n\n".join([*self.definitions, text])
        return self.result

    def _piece(self, found: re.Match[str], line: int) -> str:
        if found["fenced"]:
            return self._fence(found, line)
        if found["document"]:
            return self._latex(found[0], line)
        if found["github"]:
            return self._formula(found["github"], False, line)
        if bare := found["bare_display"] or found["bare_inline"]:
            self.result.mistakes.append(Mistake("bare_brackets", line))
            display = bool(found["bare_display"])
            return (found["margin"] or "") + self._formula(bare, display, line + display)
        body, display = repairs.formula_in(found)
        if found["escaped"] == "\\\\" and self.source.startswith("\n", found.end()):
            return "\\\\ " if self._is_in_environment(found.start()) else LINE_BREAK
        if not body:
            return found[0]
        if (
            self.source[self.source.rfind("\n", 0, found.start()) + 1 : found.start()]
            .lstrip()
            .startswith(">")
        ):
            body = re.sub(r"\n[ \t]*>", "\n", body)
        return self._formula(body, display, line)

    def _is_in_environment(self, position: int) -> bool:
        return self.source.count("\\begin{", 0, position) > self.source.count("\\end{", 0, position)

    def _fence(self, found: re.Match[str], line: int) -> str:
        language, code = found["language"].strip().lower(), found["code"]
        if language == "math":
            return found["indent"] + self._formula(code, True, line + 1)
        if language in ("latex", "tex") and not latex.markdown_line(code):
            return self._latex(code, line + 1)
        if language in ("latex", "tex", "markdown", "md"):  # an assistant's whole reply
            inner = prepared("\n" * line + code)
            self.result.latex += inner.latex
            self.result.comments += inner.comments
            self.result.mistakes += inner.mistakes
            return inner.text
        if " " in language:  # these are words, and name no language
            code = f"{found['indent']}{found['language']}\n{code}"
        plain = f"{found['indent']}{found['fence']}"  # with no language, nothing can make it raw output
        return f"{plain}text\n{code.rstrip()}\n{plain}"

    def _latex(self, code: str, line: int) -> str:
        body = repairs.repaired(code)
        self._record(code, body, line)
        return f"\n\n~~~~~~~~{{=latex}}\n{body}\n~~~~~~~~\n\n"

    def _formula(self, body: str, display: bool, line: int) -> str:
        typed = latex.with_percent_signs(f"$${body}$$")[2:-2]
        body = repairs.without_setup(repairs.with_known_commands(latex.without_comments(typed), self.defined))
        self.definitions += [body[own.start : own.end] for own in latex.definitions(body)]
        body = latex.without_definitions(body)
        formula = repairs.repaired_formula(body, display) if body.strip() else ""
        self._record(typed, formula, line)
        # On one line, no part of it can be taken for a list or a heading.
        formula = re.sub(r"(?:(?<!\\)%)?\n", " ", formula).strip().replace("|", "|".translate(HIDE))
        return formula + NOTHING if formula.endswith(("\\)", "\\]")) else formula

    def _record(self, typed: str, body: str, line: int) -> None:
        self.result.latex.append((line, body))
        self.result.comments += [(line + at - 1, text) for at, text in latex.comments(typed)]

    def _prose(self, text: str) -> str:
        used = set(re.findall(r"\[\^[^\[\]\n]+\](?!:)|(?<=\])\[[^\[\]\n]+\]", text))

        def reference(found: re.Match[str]) -> str:
            is_markup = found[1] in used or (found[2] and not found[1].startswith("[^"))
            return found[0] if is_markup else found[0].translate(HIDE)

        text = GIVEN.sub(lambda found: found[0].replace("|", "|".translate(HIDE)), text)
        text = POWER.sub(lambda found: found[1] or "**".translate(HIDE), TIMES.sub("*".translate(HIDE), text))
        text = NO_MARKUP.sub(r"\\\g<0>", REFERENCE.sub(reference, text))
        text = re.sub(r"(?<=[0-9}])%(?![0-9A-F]{2})", r"\\%", text)  # or inside \textbf{} it is a comment
        text = NO_LINK.sub(lambda found: found[0].translate(HIDE), text)
        text = NEEDS_A_GAP.sub("\n", TABLE.sub(_without_extra_cells, text))
        return self._without_tags(_with_labels_kept(text))

    def _without_tags(self, text: str) -> str:
        text = re.sub(r"(?i)<br ?/?>", LINE_BREAK, WRAPPER.sub("", text))
        text = IMAGE.sub(lambda image: f"![](<{unescape(image[1])}>)", text)
        for _ in range(3):  # one style inside another
            text = STYLED.sub(lambda found: f"[{found[2]}]{{.{STYLES[found[1].lower()]}}}", text)
        for tag in dict.fromkeys(OTHER_TAG.findall(text)):
            line = line_at(self.source, max(self.source.find(tag), 0))
            self.result.mistakes.append(Mistake("html", line, tag))
        return text
