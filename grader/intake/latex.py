"""What a written answer says, once the habits of students and their assistants are allowed for.

Pure functions on its text. Those that return text keep every line at its number, so that errors can name it.
"""

import re

TEMPLATE_LINE = re.compile(r"^%%.*", re.M)
VERBATIM = (
    r"\\begin\{(?P<env>verbatim\*?|lstlisting)\}(?s:.*?)(?:\\end\{(?P=env)\}|\Z)"
    r"|\\verb\*?(?P<bar>[^a-zA-Z\s]).*?(?:(?P=bar)|$)|\\(?:url|href)\{[^}\n]*\}?"
)
PERCENT_SIGN = r"(?P<number>[0-9](?:[ ~$\u00a0\u202f]|\\[,; )]){0,2})%"
TOKEN = re.compile(rf"(?P<verbatim>{VERBATIM})|\\.|{PERCENT_SIGN}|(?P<comment>%.*)", re.M)
FENCE = re.compile(r"^```(?:latex|tex)?[ \t]*$", re.M)
DEFINITION = re.compile(
    r"\\(?:(?:re)?newcommand|providecommand|DeclareMathOperator|newtheorem|newenvironment|definecolor|def)\b"
)
MATHS = re.compile(r"(?<!\\)\$\$?[^$]*\$\$?")
MARKDOWN = re.compile(r"^ {0,3}#{1,6} +\S|(?<![\w^*)])\*\*[^\s*][^*\n]*(?<![\s^])\*\*|^```", re.M)
PROSE = re.compile(r"(?<![\\\w])[^\W\d_]{2,}")
FEWEST_WORDS = 3  # in a comment that is more than a label


def without_template(text: str) -> str:
    """Lines that start with %% hold the question."""
    return TEMPLATE_LINE.sub("", text)


def is_unanswered(text: str) -> bool:
    return not re.search(r"[^\s%\u200b\ufeff]", without_template(text))


def with_percent_signs(text: str) -> str:
    """In `5% of turns` the sign is meant as one. LaTeX would drop the rest of the line."""
    return TOKEN.sub(lambda token: f"{token['number']}\\%" if token["number"] else token[0], text)


def commands_only(text: str) -> str:
    """With comments and verbatim text blanked out, and everything else in its place."""
    return TOKEN.sub(
        lambda token: _blank(token[0]) if token["verbatim"] or token["comment"] else token[0], text
    )


def document_body(text: str) -> str:
    """A fragment as it is; of a whole document, its body and the commands that its preamble defines."""
    if FENCE.match(text.lstrip()):
        text = FENCE.sub("", text)
    code = commands_only(text)
    if end := re.search(r"\\end\s*\{document\}", code):  # what follows it may be more of the answer
        text = text[: end.start()] + _blank(end[0]) + text[end.end() :]
    if not (begin := re.search(r"\\begin\s*\{document\}", code)):
        return text
    start = max(code.find("\\documentclass", 0, begin.start()), 0)
    kept, depth = [], 0
    for line in code[start : begin.start()].split("\n"):
        keep = depth > 0 or DEFINITION.match(line.lstrip())
        depth += line.count("{") - line.count("}") if keep else 0
        kept.append(line if keep else "")
    return text[:start] + "\n".join(kept) + "\n" * begin[0].count("\n") + text[begin.end() :]


def prose_in_comments(text: str) -> list[tuple[int, str]]:
    """The line and the words of each comment that reads like part of the answer."""
    text, found, line, counted = document_body(without_template(text)), [], 1, 0
    for token in TOKEN.finditer(text):
        if token["comment"] and len(PROSE.findall(token[0])) >= FEWEST_WORDS:
            line, counted = line + text.count("\n", counted, token.start()), token.start()
            found.append((line, token[0].lstrip("%").strip()))
    return found


def markdown_line(text: str) -> int | None:
    """The first line of a LaTeX answer that is really Markdown."""
    code = commands_only(document_body(without_template(text)))
    found = MARKDOWN.search(MATHS.sub(lambda maths: re.sub(r"[^\n]", "x", maths[0]), code))
    return code.count("\n", 0, found.start()) + 1 if found else None


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)
