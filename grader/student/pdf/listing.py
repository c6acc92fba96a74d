"""A student's code for the appendix."""

import re
from dataclasses import dataclass
from importlib.util import decode_source

from pygments import highlight
from pygments.formatters.latex import LatexFormatter
from pygments.lexers.python import PythonLexer

from grader.core.records.program import Statement
from grader.core.text import normalised
from grader.course.folder import AGENTS_FOLDER
from grader.engine.playing.verdict import PlayedSubmission
from grader.student.pdf.characters import Latex

COLUMNS = 112
MOST_LINES = 400  # of one file; a longer one is mostly a table
MOST_FILES = 12
FORMATTER: "LatexFormatter[str]" = LatexFormatter(style="friendly", verboptions=r"fontsize=\scriptsize")


@dataclass(frozen=True)
class Listing:
    """One file's code, folded and cut to length."""

    name: str
    text: str
    omitted: int  # lines


def colours() -> Latex:
    """The preamble lines that define the listings' colours."""
    return Latex(FORMATTER.get_style_defs())


def coloured(code: str) -> Latex:
    """The code as LaTeX. The listings package stops at an ε, so Pygments colours it."""
    return Latex(highlight(code, PythonLexer(), FORMATTER))


def listings(graded: PlayedSubmission) -> list[Listing]:
    """A listing for each file that the agents load; of a notebook, only the statements that they name."""
    by_file: dict[str, dict[tuple[int, int, str], Statement]] = {}
    programs = [found.program for found in graded.found_agents.values() if found.program]
    for program in programs:
        for number, statement in enumerate(program.statements):
            if number in program.named or statement.cell is None:
                place = (statement.cell or 0, statement.line, statement.text)
                by_file.setdefault(statement.file, {})[place] = statement
    shown = []
    for file, statements in list(by_file.items())[:MOST_FILES]:
        if file in graded.submission.files and not any(cell for cell, _, _ in statements):
            text = decode_source(graded.submission.files[file])
        else:
            text = "\n\n".join(statements[place].text for place in sorted(statements))
        shown.append(_listing(file.removeprefix(f"{AGENTS_FOLDER}/"), text))
    return shown


def _listing(name: str, text: str) -> Listing:
    lines = [part for line in normalised(text).expandtabs(4).strip().split("\n") for part in _folded(line)]
    return Listing(name, "\n".join(lines[:MOST_LINES]), max(len(lines) - MOST_LINES, 0))


def _folded(line: str) -> list[str]:
    """The line in parts that fit the page. Only a word that is longer than a whole line is cut."""
    return re.findall(rf".{{1,{COLUMNS}}}(?:$|(?<=\W))|.{{{COLUMNS}}}", line) or [""]
