"""What a written answer says, once the habits of students and their assistants are allowed for.

Pure functions on its text. Those that return text keep every line at its number, so that errors can name it.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from grader.core.text import line_at

TEMPLATE_LINE = re.compile(r"^%%.*", re.M)
VERBATIM = (
    r"\\begin\{(?P<env>verbatim\*?|lstlisting)\}(?s:.*?)(?:\\end\{(?P=env)\}|\Z)"
    r"|\\(?:verb\*?|lstinline)(?P<bar>[^a-zA-Z\s{\[]).*?(?:(?P=bar)|$)|\\(?:url|href)\{[^}\n]*\}?"
)
DISPLAY = r"\\(?:begin|end)\{(?:align|alignat|flalign|equation|eqnarray|gather|multline)\*?\}|\\[\[\]]|\$\$"
TOKEN = re.compile(
    rf"(?P<verbatim>{VERBATIM})|(?P<display>{DISPLAY})|\\.|(?P<percent>%)"
    r"|(?P<about>(?<![^\s(\[{])~(?=\$?[0-9]|\\result\b))",
    re.M,
)
# What a percent sign follows. At the end of a line, }% is more often TeX's way to join two lines.
AMOUNT = re.compile(
    r"(?:(?:[0-9]|(?:\\result\s*\{[^{}]*|\\(?:text|math|emph)[a-z]*\{[0-9.,]+)\}+)"
    r"(?:[ ~$\u00a0\u202f]|\\[,; )]){0,2}|\)|(?<!\$)\$)\Z"
)
BRACED_AMOUNT = re.compile(r"(?<!#)[0-9]\}+\Z")
LONGEST_AMOUNT = 120
REMARK = re.compile(r"% *[^\W\d_](?!.*(?:\\\\|\\\]|\$\$|\\end\b))")  # words, and no more of the formula
LINE_END = re.compile(r"% *$", re.M)
FENCE = re.compile(r"^```(?:latex|tex)?[ \t]*$", re.M)
ARGUMENTS_OF_DEFINITION = {
    **dict.fromkeys(("newcommand", "renewcommand", "providecommand", "DeclareMathOperator"), 2),
    **dict.fromkeys(("newenvironment", "renewenvironment", "definecolor", "DeclarePairedDelimiter"), 3),
    **dict.fromkeys(("newtheorem", "def", "let", "colorlet", "newcolumntype"), 2),
    **dict.fromkeys(("newcounter", "newlength"), 1),
}
DEFINITION = re.compile(rf"\\({'|'.join(ARGUMENTS_OF_DEFINITION)})(?![a-zA-Z])\*?")
# What may stand before an argument: space, [options], and the #1 or = of a definition.
BEFORE_ARGUMENT = re.compile(r"(?:[ \t]|\n(?![ \t]*\n)|\[[^\[\]]{0,200}\]|#[1-9](?=[#{ ])|=(?=\s*\\))*")
ONE_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|[^\s{}$&]", re.S)
BRACE = re.compile(r"\\.|[{}]", re.S)
MATHS = re.compile(r"(?<!\\)\$\$?[^$]*\$\$?")
MARKDOWN = re.compile(r"^ {0,3}#{1,6} +\S|(?<![\w^*)])\*\*[^\s*][^*\n]*(?<![\s^])\*\*|^```", re.M)
PROSE = re.compile(r"(?<![\\\w])[^\W\d_]{2,}")
FEWEST_WORDS = 3  # in a comment that is more than a label


@dataclass(frozen=True)
class Definition:
    """A command, environment or colour that an answer defines, and where it does so."""

    kind: str  # the command that defines it, such as newcommand
    name: str  # with its backslash, if it has one
    body: str
    start: int
    end: int


def without_template(text: str) -> str:
    """The text with the lines that start with %% emptied. They hold the question."""
    return TEMPLATE_LINE.sub("", text)


def says_the_same(one: str, other: str) -> bool:
    """Whether two answers differ only in whitespace and the template's lines."""
    return without_template(one).split() == without_template(other).split()


def is_unanswered(text: str) -> bool:
    """Whether nothing but the template's lines, blanks and percent signs is in it."""
    return not re.search(r"[^\s%\u200b\ufeff]", without_template(text))


def with_percent_signs(text: str) -> str:
    """The text with each % escaped that is meant as a sign, as in `5% of turns`, and not as a comment."""
    return _replaced(text, {"percent": lambda _: r"\%"})


def with_about_signs(text: str) -> str:
    """The text with each ~ before a number made visible. LaTeX would print a space."""
    return _replaced(text, {"about": lambda _: r"\ensuremath{\sim}"})


def commands_only(text: str) -> str:
    """The text with comments and verbatim parts blanked out, and everything else in its place."""
    return _replaced(text, {"verbatim": blank, "comment": blank})


def without_comments(text: str) -> str:
    """The text with its comments cut down to their % signs."""
    return _replaced(text, {"comment": lambda _: "%"})


def outside_verbatim(text: str, change: Callable[[str], str]) -> str:
    """The text with `change` applied to each stretch that is not verbatim."""
    pieces, done = [], 0
    for kind, start, end in _tokens(text):
        if kind == "verbatim":
            pieces += [change(text[done:start]), text[start:end]]
            done = end
    return "".join(pieces) + change(text[done:])


def arguments(text: str, start: int, count: int) -> tuple[list[str], int]:
    """Up to `count` arguments from `start` on, without their braces, and where the last one ends."""
    found: list[str] = []
    while len(found) < count:
        before = BEFORE_ARGUMENT.match(text, start)
        at = before.end() if before else start
        if token := ONE_TOKEN.match(text, at):
            found.append(token[0])
            start = token.end()
        elif end := _closing_braces(text).get(at):
            found.append(text[at + 1 : end])
            start = end + 1
        else:
            break
    return found, start


@lru_cache(maxsize=4)
def _closing_braces(text: str) -> dict[int, int]:
    opened, closing = [], {}
    for brace in BRACE.finditer(text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif brace[0] == "}" and opened:
            closing[opened.pop()] = brace.start()
    return closing


def braces_match(text: str) -> bool:
    """Whether each brace outside comments and verbatim text has its pair."""
    code = commands_only(text)
    return 2 * len(_closing_braces(code)) == sum(brace in "{}" for brace in BRACE.findall(code))


def definitions(text: str) -> list[Definition]:
    """All that the text defines, in order."""
    code, end = commands_only(text), 0
    found = []
    while command := DEFINITION.search(code, end):
        count = ARGUMENTS_OF_DEFINITION[command[1]]
        parts, end = arguments(code, command.end(), count)
        if len(parts) == count:
            found.append(Definition(command[1], parts[0].strip(), " ".join(parts[1:]), command.start(), end))
    return found


def without_definitions(text: str) -> str:
    """The text with its definitions blanked out."""
    pieces, done = [], 0
    for definition in definitions(text):
        pieces += [text[done : definition.start], blank(text[definition.start : definition.end])]
        done = definition.end
    return "".join(pieces) + text[done:]


def document_body(text: str) -> str:
    """A fragment as it is; of a whole document, its body, its title and what its preamble defines."""
    if FENCE.match(text.lstrip()):
        text = FENCE.sub("", text)
    code = commands_only(text)
    if end := re.search(r"\\end\s*\{document\}", code):  # what follows it may be more of the answer
        text = text[: end.start()] + blank(end[0]) + text[end.end() :]
    if not (begin := re.search(r"\\begin\s*\{document\}", code)):
        return text
    start = max(code.find("\\documentclass", 0, begin.start()), 0)
    kept, depth = [], 0
    for line in code[start : begin.start()].split("\n"):
        is_title = "\\maketitle" in code and line.lstrip().startswith(("\\title", "\\author"))
        if depth > 0 or is_title or DEFINITION.match(line.lstrip()):
            depth += line.count("{") - line.count("}")
            kept.append(line)
        else:
            kept.append("")
    return text[:start] + "\n".join(kept) + "\n" * begin[0].count("\n") + text[begin.end() :]


def comments(text: str) -> list[tuple[int, str]]:
    """The line and the words of each comment that has any."""
    text = document_body(without_template(text))
    found, line, counted = [], 1, 0
    for kind, start, end in _tokens(text):
        if kind == "comment" and re.search(r"\w", text[start:end]):
            line, counted = line + text.count("\n", counted, start), start
            found.append((line, text[start:end].lstrip("%").strip()))
    return found


def is_prose(comment: str) -> bool:
    """Whether a comment reads like part of the answer, and not like a label."""
    return len(PROSE.findall(comment)) >= FEWEST_WORDS


def markdown_line(text: str) -> int | None:
    """The first line of a LaTeX answer that is really Markdown."""
    code = commands_only(document_body(without_template(text)))
    found = MARKDOWN.search(MATHS.sub(lambda maths: re.sub(r"[^\n]", "x", maths[0]), code))
    return line_at(code, found.start()) if found else None


def is_latex(text: str, is_tex_file: bool) -> bool:
    """Whether to read an answer as LaTeX. Students put each language where the other belongs."""
    is_a_document = re.match(r"\s*(```(la)?tex\s*)?\\documentclass", text)
    return bool(is_tex_file or is_a_document) and not markdown_line(text)


def _tokens(text: str) -> Iterator[tuple[str, int, int]]:
    """The kind, start and end of each comment, percent sign, tilde and stretch of verbatim text."""
    end, in_display = 0, False
    while token := TOKEN.search(text, end):
        kind, (start, end) = token.lastgroup or "", token.span()
        if kind == "display":
            in_display = not in_display if token[0] == "$$" else token[0].startswith((r"\begin", r"\["))
        elif kind == "percent" and not _is_sign(text, start, in_display):
            newline = text.find("\n", start)
            kind, end = "comment", newline if newline >= 0 else len(text)
        yield kind, start, end


def _is_sign(text: str, at: int, in_display: bool) -> bool:
    before = text[max(at - LONGEST_AMOUNT, 0) : at]
    if in_display and before.endswith(" ") and REMARK.match(text, at):
        return False
    return bool(AMOUNT.search(before) or (BRACED_AMOUNT.search(before) and not LINE_END.match(text, at)))


def _replaced(text: str, changes: dict[str, Callable[[str], str]]) -> str:
    pieces, done = [], 0
    for kind, start, end in _tokens(text):
        if kind in changes:
            pieces += [text[done:start], changes[kind](text[start:end])]
            done = end
    return "".join(pieces) + text[done:]


def blank(text: str) -> str:
    """Spaces in place of the text, but for its line breaks."""
    return re.sub(r"[^\n]", " ", text)
