"""What only TeX can find: the error that stopped it, or warnings from the log of a report that it built."""

import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import PurePosixPath

from grader.core.errors import UsageError
from grader.core.text import printable
from grader.course.folder import REPORT_TEMPLATE
from grader.engine.intake.answers.tree import Mistake
from grader.messages import say
from grader.student.pdf.answers import Answer
from grader.student.pdf.characters import unprintable
from grader.student.pdf.mistakes import told
from grader.student.pdf.tools import TexError

CAUSES = {
    r"Undefined control sequence": "unknown_command",
    r"Environment (\S+) undefined": "unknown_environment",
    r"File `(.+\.sty)' not found": "no_package",
    r"^endless$|capacity exceeded": "endless",
}
MOST_OVERFULL_POINTS = 50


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
            mistake = Mistake(kind, _line_of(what, error.line, answer), what)
            return UsageError(told(mistake, answer.name, answer.source, language))
    return UsageError(f"{REPORT_TEMPLATE}: {say(f'answers.mistake.{kind}', language, what=printable(what))}")


def _line_of(what: str, line: int, answer: Answer) -> int:
    """The line of the answer's file for TeX's `line`, which is only the last one of a long display."""
    typeset = answer.latex.split("\n")[: line or None]
    line = max(
        (number for number, text in enumerate(typeset, start=1) if what and what in text), default=line
    )
    if answer.name.endswith(".md") and line:  # pandoc keeps the lines, but not their numbers
        lines = answer.source.split("\n")
        return lines.index(get_close_matches("".join(typeset[line - 1 : line]), lines, n=1, cutoff=0)[0]) + 1
    return line


def log_warnings(
    log: str, answers: Mapping[str, Answer], files: Mapping[str, bytes], language: str
) -> Iterator[str]:
    """A sentence for each character that has no font, and for each answer that is too wide."""
    codes = dict.fromkeys(re.findall(r"^UNSHOWN=([0-9A-F]+)", log, re.M))
    yield from unshown_warnings([chr(int(code, 16)) for code in codes], answers, files, language)
    for key, answer in answers.items():
        own_log = log.partition(f"ANSWER=answers/{key}.tex")[2].partition("ANSWER=")[0]
        overfull = re.findall(r"Overfull \\hbox \(([0-9.]+)pt", own_log)
        if any(float(points) > MOST_OVERFULL_POINTS for points in overfull):
            yield say("answers.too_wide", language, file=answer.path)


def unshown_warnings(
    characters: Iterable[str], answers: Mapping[str, Answer], files: Mapping[str, bytes], language: str
) -> Iterator[str]:
    """A sentence for each of these characters, which the PDF shows by number, and the `files` with it.

    Those of an answer were told when it was read.
    """
    told_already = {character for answer in answers.values() for character in unprintable(answer.source)}
    for character in characters:
        if character not in told_already:
            places = [name for name, content in files.items() if character.encode() in content][:3]
            values = {"character": character, "code": f"{ord(character):04X}"}
            yield say("answers.unshown", language, places=", ".join(places) or "PDF", **values)
