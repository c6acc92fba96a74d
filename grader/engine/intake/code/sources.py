"""A submission's Python, wherever it is kept, as top-level statements."""

import ast
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib.util import decode_source
from pathlib import PurePosixPath

from grader.core.records.notes import Kind, Note
from grader.core.records.program import Statement
from grader.engine.intake.code.magics import as_python
from grader.engine.intake.code.parsing import parse
from grader.engine.intake.downloads.containers import MOST_NAME_BYTES
from grader.engine.intake.notebooks import is_notebook, read_cells

MOST_CODE_BYTES = 2 * 2**20  # in one submission, not counting a notebook's outputs
MOST_SYNTAX_ERRORS = 10  # in one file; after that the file is broken as a whole

WRITEFILE = re.compile(r"(?:[ \t]*(?:#.*)?\n)*%%(?:writefile|file)[ \t]+(-a |--append )?(.+)\n?")
RUN = re.compile(r"""^get_ipython\(\)\.run_line_magic\('run', '"?([^'"]+)"?'\)$""")
BLOCK_START = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")

Piece = tuple[int | None, str]  # a code cell's number and its text. A script has no number


@dataclass(frozen=True)
class Parsed:
    """A statement with its syntax tree."""

    statement: Statement
    tree: ast.stmt | None  # None if it does not parse


@dataclass
class Sources:
    """All the code in a submission's files."""

    statements: dict[str, list[Parsed]] = field(default_factory=dict)  # of each file that holds code
    texts: dict[str, str] = field(
        default_factory=dict
    )  # of the same files, with their Markdown and raw cells too
    written: dict[str, str] = field(default_factory=dict)  # the files that %%writefile cells make
    notes: list[Note] = field(default_factory=list)  # for each file that cannot be read


def read_sources(files: Mapping[str, bytes]) -> Sources:
    """Splits each script and notebook into statements. A file that cannot be read gives a note."""
    sources, room = Sources(), MOST_CODE_BYTES
    parsed: dict[str, list[Parsed]] = {}
    for path, content in sorted(files.items()):
        try:
            cells = list(_cells(path, content))
            code = [(number, text) for number, is_code, text in cells if is_code]
            written = _written(path, code, files)
        except Exception as error:  # nbformat raises whatever a damaged notebook trips over
            sources.notes.append(Note(Kind.UNREADABLE, {"file": path, "cause": str(error)[:200]}))
            continue
        if (size := sum(len(text) for _, text in code)) > room:
            limit = f"{MOST_CODE_BYTES >> 20} MB"
            sources.notes.append(Note(Kind.TOO_MUCH_CODE, {"file": path, "limit": limit}))
        elif cells:
            room -= size
            parsed[path] = [p for piece in code for p in statements_in(path, *piece)]
            sources.texts[path] = "\n".join(text for _, _, text in cells if not WRITEFILE.match(text))
            sources.written |= written
    for path, text in sources.written.items():
        if path.endswith(".py"):
            parsed[path], sources.texts[path] = statements_in(path, None, text), text
    sources.statements = {path: list(_with_runs(path, parsed, {path})) for path in parsed}
    return sources


def _cells(path: str, content: bytes) -> Iterator[tuple[int | None, bool, str]]:
    """Each cell's number, whether it is code, and its text. A script is one cell without a number."""
    suffix = PurePosixPath(path).suffix.lower()
    if suffix == ".ipynb" or is_notebook(content):
        for number, cell in enumerate(read_cells(content), start=1):
            yield number, cell.kind == "code", cell.text
    elif suffix == ".py" or (
        suffix not in {".md", ".tex", ".html", ".pdf", ".j2", ".zip", ".bak", ".orig", ".py~"}
        and re.search(rb"^(\xef\xbb\xbf)?def \w+\(\s*env_info", content, re.M)
    ):
        if b"\0" in content:
            raise ValueError("it is not UTF-8 text")
        yield None, True, decode_source(content)


def _written(notebook: str, cells: list[Piece], files: Mapping[str, bytes]) -> dict[str, str]:
    written: dict[str, str] = {}
    for index, (number, text) in enumerate(cells):
        if magic := WRITEFILE.match(text):
            parts = [part for part in re.split(r"[/\\]", magic[2].strip("'\" \t")) if part != "."]
            leaves = "" in parts or ".." in parts  # then only its name is kept
            path = posixpath.join(posixpath.dirname(notebook), *(parts[-1:] if leaves else parts))
            others = (*files, *written)
            is_taken = any(other.startswith(f"{path}/") or path.startswith(f"{other}/") for other in others)
            if len(magic[2].encode()) > MOST_NAME_BYTES or parts[-1:] in ([], [""], [".."]) or is_taken:
                raise ValueError(f"%%writefile cannot make a file called {magic[2][:40]}")
            if (
                path in written and not magic[1]
            ):  # only the last version is kept, so this has to be asked about
                cells[index] = number, f"%writefile_again {magic[2]}"
            earlier = written.get(path, "") if magic[1] else ""
            written[path] = earlier + text[magic.end() :].removesuffix("\n") + "\n"
    return written


def _with_runs(path: str, parsed: Mapping[str, list[Parsed]], running: set[str]) -> Iterator[Parsed]:
    """A file's statements, with those that `%run` stands for."""
    for step in parsed[path]:
        name = posixpath.normpath(run[1].strip()) if (run := RUN.match(step.statement.first_line)) else ""
        target, module = posixpath.join(posixpath.dirname(path), name), name.removesuffix(".py")
        if target not in parsed.keys() - running or not step.statement.cell:
            yield step
        elif name.endswith(".ipynb"):
            yield from _with_runs(target, parsed, running | {target})
        elif module.isidentifier() and not any("__name__" in p.statement.text for p in parsed[target]):
            yield from statements_in(
                path, step.statement.cell, f"from {module} import *", step.statement.line
            )
        else:
            yield step


def statements_in(file: str, cell: int | None, text: str, first_line: int = 1) -> list[Parsed]:
    """The statements of one cell, or of a whole script if `cell` is None."""
    text = as_python("\n" * (first_line - 1) + text)
    tree = parse(text)

    # A script is read around its syntax errors, so that its agents can be found and shown. The blocks that
    # hold them come first, since Python meets them before it runs anything.
    lines = text.split("\n")
    found: list[Parsed] = []
    while isinstance(tree, SyntaxError):
        if cell is not None or len(found) == MOST_SYNTAX_ERRORS:
            return [Parsed(Statement(file, cell, 1, text), None)]
        start, end = _block_around(lines, tree)
        found.append(Parsed(Statement(file, cell, start + 1, "\n".join(lines[start:end])), None))
        lines[start:end] = [""] * (end - start)
        tree = parse("\n".join(lines))
    encoded = [line.encode() for line in lines]  # the parser counts columns in bytes
    return found + [Parsed(Statement(file, cell, *_text_of(node, encoded)), node) for node in tree.body]


def _block_around(lines: list[str], error: SyntaxError) -> tuple[int, int]:
    at = min(error.lineno or 1, len(lines)) - 1
    if at and error.msg.startswith("expected an indented block"):
        at -= 1  # the parser points at the block after the empty one
    starts = [number for number, line in enumerate(lines) if BLOCK_START.match(line)]
    start = max((number for number in starts if number <= at), default=0)
    end = min((number for number in starts if number > at), default=len(lines))
    while start and lines[start - 1].startswith("@"):
        start -= 1
    return start, end


def _text_of(node: ast.stmt, lines: list[bytes]) -> tuple[int, str]:
    """A statement's first line and its text, with the comments above it."""
    first = min([node.lineno] + [decorator.lineno for decorator in getattr(node, "decorator_list", [])])
    before, after = (
        lines[first - 1][: node.col_offset],
        lines[(node.end_lineno or first) - 1][node.end_col_offset :],
    )
    if before.strip() or after.lstrip().startswith(b";"):  # it shares a line with another
        return first, ast.unparse(node)
    while first > 1 and lines[first - 2].lstrip().startswith(b"#"):
        first -= 1
    return first, b"\n".join(lines[first - 1 : node.end_lineno]).decode()
