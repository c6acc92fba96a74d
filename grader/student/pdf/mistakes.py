"""A mistake in an answer, told as its file and line, its cause and its fix."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import PurePosixPath

from grader.core.errors import UsageError
from grader.core.text import line_at, printable
from grader.course.folder import REPORT_TEMPLATE
from grader.engine.intake.answers.latex import commands_only
from grader.messages import say
from grader.student.pdf.answers import Answer
from grader.student.pdf.results import CITATION
from grader.student.pdf.tools import TexError, install_line

DELIMITER = re.compile(r"\\(?:begin|end)\s*\{[^{}]*\}|\\[()\[\]]|\\.|\$\$?|[{}]")
CLOSERS = {"{": "}", r"\(": r"\)", r"\[": r"\]", "$": "$", "$$": "$$"}
CAUSES = {
    r"Undefined control sequence": "unknown_command",
    r"Missing \$ inserted|allowed only in math mode": "outside_maths",
    r"Environment (\S+) undefined": "unknown_environment",
    r"File `(.+\.sty)' not found": "no_package",
    r"File `(.+)' not found|Unknown graphics extension: (.+)": "no_figure",
    r"Misplaced alignment tab|Extra alignment tab": "ampersand",
    r"macro parameter character": "hash",
    r"Double (?:sub|super)script": "double_script",
    r"no line here to end": "no_line",
    r"Lonely \\item|missing \\item": "item",
    r"^endless$|capacity exceeded": "endless",
}


def check_answer(answer: Answer, results: Mapping[str, str], language: str) -> None:
    r"""Raise UsageError for a \result that is not in `results`, or for an unbalanced delimiter.

    TeX would report these far from their cause, or not at all.
    """
    code = commands_only(answer.latex)
    for citation in CITATION.finditer(code):
        if citation[1] not in results:
            nearest = get_close_matches(citation[1], results, n=1, cutoff=0)[0]
            line = line_at(code, citation.start())
            raise _mistake(answer, line, "unknown_result", language, what=citation[1], nearest=nearest)
    if unbalanced := _unbalanced(code):
        kind, position, what = unbalanced
        raise _mistake(answer, line_at(code, position), kind, language, what=what)


def _unbalanced(code: str) -> tuple[str, int, str] | None:
    """The first mismatch, as ("unopened" or "unclosed", its position, the delimiter); None if all match."""
    # A definition may open what another closes, so where there is one only braces are counted.
    braces_only = re.search(r"\\(?:newenvironment|def\b|(?:re)?newcommand.*\\(?:begin|end)\b)", code)
    opened: list[tuple[str, int]] = []
    for found in DELIMITER.finditer(code):
        token = re.sub(r"\s", "", found[0])
        if braces_only and token not in ("{", "}"):
            continue
        if token == "$$" and opened and opened[-1][0] == "$":  # one formula ends and the next begins
            opened[-1] = ("$", found.start())
        elif opened and token == _closer(opened[-1][0]):
            opened.pop()
        elif token in CLOSERS or token.startswith("\\begin{"):
            opened.append((token, found.start()))
        elif token in CLOSERS.values() or token.startswith("\\end{"):
            if any(_closer(opener) == token for opener, _ in opened):
                break
            return "unopened", found.start(), token
    return ("unclosed", opened[-1][1], opened[-1][0]) if opened else None


def _closer(opener: str) -> str:
    return CLOSERS.get(opener) or opener.replace("\\begin", "\\end", 1)


def explain_tex_error(error: TexError, answers: Iterable[Answer], language: str) -> UsageError:
    """The error to show the student: the answer and line, where TeX's can be traced to one, and the fix."""
    kind, what = "other", error.message.removeprefix("LaTeX Error: ").rstrip(".")
    for pattern, name in CAUSES.items():
        if found := re.search(pattern, error.message):
            kind, what = name, found[found.lastindex or 0]
            break
    if kind == "unknown_command":
        commands = re.findall(r"\\[a-zA-Z@]+|\\.", error.context)
        what = commands[-1] if commands else ""
    stem = PurePosixPath(error.file).stem
    for answer in answers:
        if error.file.startswith("answers/") and PurePosixPath(answer.name).stem == stem:
            return _mistake(answer, _line_of(what, error.line, answer), kind, language, what=what)
    cause = say(f"answers.tex.{kind}", language, what=printable(what), install=install_line())
    return UsageError(cause if kind in ("no_package", "endless") else f"{REPORT_TEMPLATE}: {cause}")


def _line_of(what: str, line: int, answer: Answer) -> int:
    """The last line up to `line` that holds `what`. TeX names only the last line of a long display."""
    lines = answer.latex.split("\n")[: line or None]
    holding = [number for number, text in enumerate(lines, start=1) if what and what in text]
    return max(holding, default=line)


def _mistake(answer: Answer, line: int, kind: str, language: str, **values: str) -> UsageError:
    lines = answer.source.split("\n")
    if answer.name.endswith(".md") and line:  # pandoc keeps the lines, but not their numbers
        typeset = "".join(answer.latex.split("\n")[line - 1 : line])
        line = lines.index(get_close_matches(typeset, lines, n=1, cutoff=0)[0]) + 1
    values = {name: printable(value) for name, value in values.items()}
    cause = say(f"answers.tex.{kind}", language, install=install_line(), **values)
    if not 0 < line <= len(lines):
        return UsageError(f"{answer.path}: {cause}")
    return UsageError(f"{answer.path}:{line}: {cause}\n    {printable(lines[line - 1]).strip()[:160]}")
