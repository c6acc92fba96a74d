"""A student's code for the appendix."""

import re
from collections.abc import Iterator
from importlib.util import decode_source

from pygments import highlight
from pygments.formatters.latex import LatexFormatter
from pygments.lexers.python import PythonLexer

from grader.core.text import normalised
from grader.course.folder import AGENTS_FOLDER
from grader.engine.playing.verdict import PlayedSubmission
from grader.messages import say
from grader.student.pdf.blocks import Block, Code, Text
from grader.student.pdf.characters import Latex

COLUMNS = 112
MOST_LINES = 400  # of one file; a longer one is mostly a table
MOST_FILES = 12
FORMATTER: "LatexFormatter[str]" = LatexFormatter(style="friendly", verboptions=r"fontsize=\scriptsize")


def colours() -> Latex:
    """The preamble lines that define the listings' colours."""
    return Latex(FORMATTER.get_style_defs())


def coloured(code: str) -> Latex:
    """The code as LaTeX. The listings package stops at an ε, so Pygments colours it."""
    return Latex(highlight(code, PythonLexer(), FORMATTER))


def listings(graded: PlayedSubmission, language: str) -> Iterator[Block]:
    """A listing for each file that the agents load; of a notebook, only the statements that they name."""
    shown = dict.fromkeys(
        statement
        for found in graded.found_agents.values()
        if found.program
        for number, statement in enumerate(found.program.statements)
        if number in found.program.named or statement.cell is None
    )
    for file in list(dict.fromkeys(statement.file for statement in shown))[:MOST_FILES]:
        own = sorted((s for s in shown if s.file == file), key=lambda s: (s.cell or 0, s.line))
        if file in graded.submission.files and not own[-1].cell:
            text = decode_source(graded.submission.files[file])
        else:
            text = "\n\n".join(statement.text for statement in own)
        lines = folded(text)
        yield Code(file.removeprefix(f"{AGENTS_FOLDER}/"), "\n".join(lines[:MOST_LINES]))
        if omitted := lines[MOST_LINES:]:
            yield Text("note", say("report.omitted", language, count=len(omitted)))


def folded(code: str) -> list[str]:
    """The code in lines that fit the page. Only a word that is longer than a whole line is cut."""
    part = rf"^$|.{{1,{COLUMNS}}}(?:$|(?<=\W))|.{{{COLUMNS}}}"
    return re.findall(part, normalised(code).expandtabs(4).strip(), re.M)
