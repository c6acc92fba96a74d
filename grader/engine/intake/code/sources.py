"""A submission's Python, wherever it is kept, as top-level statements."""

import ast
import copy
import posixpath
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from importlib.util import decode_source
from pathlib import PurePosixPath

from grader.core.records.notes import Kind, Note
from grader.core.records.program import Statement
from grader.engine.intake.code import magics
from grader.engine.intake.code.parsing import parse
from grader.engine.intake.downloads.containers import MOST_NAME_BYTES
from grader.engine.intake.notebooks import is_notebook, read_cells

MOST_CODE_BYTES = 2 * 2**20  # in one submission, not counting a notebook's outputs
MOST_SYNTAX_ERRORS = 10  # in one file; after that the file is broken as a whole

WRITEFILE = re.compile(r"(?:[ \t]*(?:#.*)?\n)*%%(?:writefile|file)[ \t]+(-a |--append )?(.+)\n?")
MAIN_TESTS = ("__name__ == '__main__'", "'__main__' == __name__")
# What Python 3.12 and later accept: freer f-strings, type parameters, t-strings, `except A, B`.
NEWER_SYNTAX = re.compile(r"""^\s*(type \w+ ?[=\[]|(def|class) \w+\[|except [\w.]+,)|\bt["']""", re.M)
F_STRING = re.compile(r"""\b(f|rf|fr)["'][^{]{0,300}\{""", re.I)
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
    pieces: dict[str, list[Piece]] = {}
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
            pieces[path] = code
            sources.texts[path] = "\n".join(text for _, _, text in cells if not WRITEFILE.match(text))
            sources.written |= written
    for path, text in sources.written.items():
        if path.endswith(".py"):
            pieces[path], sources.texts[path] = [(None, text)], text
    parsed = {
        path: [p for piece in code for p in statements_in(path, *piece)] for path, code in pieces.items()
    }
    sources.statements = {path: list(_with_runs(path, parsed, {path})) for path in parsed}
    return sources


def may_be_newer_python(text: str) -> bool:
    """Whether code that does not parse here may do so on its author's machine."""
    return bool(NEWER_SYNTAX.search(text) or (sys.version_info < (3, 12) and F_STRING.search(text)))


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
    for _, text in cells:
        if magic := WRITEFILE.match(text):
            parts = [part for part in re.split(r"[/\\]", magic[2].strip("'\" \t")) if part != "."]
            leaves = "" in parts or ".." in parts  # then only its name is kept
            path = posixpath.join(posixpath.dirname(notebook), *(parts[-1:] if leaves else parts))
            others = (*files, *written)
            is_taken = any(other.startswith(f"{path}/") or path.startswith(f"{other}/") for other in others)
            if len(magic[2].encode()) > MOST_NAME_BYTES or parts[-1:] in ([], [""], [".."]) or is_taken:
                raise ValueError(f"%%writefile cannot make a file called {magic[2][:40]}")
            earlier = written.get(path, "") if magic[1] else ""
            written[path] = earlier + text[magic.end() :].removesuffix("\n") + "\n"
    return written


def _with_runs(path: str, parsed: Mapping[str, list[Parsed]], running: set[str]) -> Iterator[Parsed]:
    """A file's statements, with those that `%run` stands for."""
    for step in parsed[path]:
        magic = magics.magic_of(step.tree.value) if isinstance(step.tree, ast.Expr) else None
        name = posixpath.normpath(magic.line.strip("'\" ")) if magic and magic.name == "run" else ""
        target, module = posixpath.join(posixpath.dirname(path), name), name.removesuffix(".py")
        if target not in parsed.keys() - running or not step.statement.cell:
            yield step
        elif name.endswith(".ipynb"):
            yield from _with_runs(target, parsed, running | {target})
        elif module.isidentifier() and not any("__name__" in p.statement.code for p in parsed[target]):
            yield from statements_in(
                path, step.statement.cell, f"from {module} import *", step.statement.line
            )
        else:
            yield step


def statements_in(file: str, cell: int | None, text: str, first_line: int = 1) -> list[Parsed]:
    """The statements of one cell, or of a whole script if `cell` is None."""
    text = "\n" * (first_line - 1) + magics.with_exported_cells(text)
    tree = parse(text)
    if isinstance(tree, SyntaxError):
        text = magics.with_magic_calls(text)
        tree = parse(text)

    # A cell with a syntax error does not run at all. In a file, only the block that holds it is lost.
    lines = text.split("\n")
    by_line: list[tuple[int, list[Parsed]]] = []
    while isinstance(tree, SyntaxError):
        if cell is not None or len(by_line) == MOST_SYNTAX_ERRORS:
            return [Parsed(Statement(file, cell, 1, text), None)]
        start, end = _block_around(lines, tree)
        by_line.append(
            (start + 1, [Parsed(Statement(file, cell, start + 1, "\n".join(lines[start:end])), None)])
        )
        lines[start:end] = [""] * (end - start)
        tree = parse("\n".join(lines))
    text = "\n".join(lines)
    if "get_ipython" in text:
        plain = magics.with_plain_magics(text, tree)
        if isinstance(plain_tree := parse(plain), ast.Module):  # or else the magics stay calls
            text, tree = plain, plain_tree

    encoded = text.encode().split(b"\n")  # the parser counts columns in bytes
    blank = Statement(file, cell, 0, "")
    for node in tree.body:
        magic = magics.magic_of(node.value) if isinstance(node, ast.Expr) else None
        if magic and magic.body and magic.name in magics.RUN_THEIR_CODE:
            parts = statements_in(file, cell, magic.body, node.lineno + 1)
        elif timed := magics.timed_once(magic, f"timeit_{cell or 0}_{node.lineno}"):
            parts = statements_in(file, cell, timed, node.lineno)
        elif cell is None and isinstance(node, ast.If) and _is_main_guard(node):
            parts = [
                p for inner in node.body for p in _split(replace(blank, under_main=True), inner, encoded)
            ]
        else:
            parts = list(_split(blank, node, encoded))
        by_line.append((node.lineno, parts))
    return [part for _, parts in sorted(by_line, key=lambda pair: pair[0]) for part in parts]


def _is_main_guard(node: ast.If) -> bool:
    is_about_name = isinstance(node.test, ast.Compare) and len(node.test.ops) == 1 and not node.orelse
    return is_about_name and "__main__" in ast.dump(node.test) and ast.unparse(node.test) in MAIN_TESTS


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


def _split(blank: Statement, node: ast.stmt, lines: list[bytes]) -> Iterator[Parsed]:
    indent = " " if blank.under_main else ""
    if isinstance(node, ast.Import | ast.ImportFrom) and len(node.names) > 1:
        for alias in node.names:  # one missing name must not cost the others
            single = copy.copy(node)
            single.names = [alias]
            yield Parsed(replace(blank, line=node.lineno, text=indent + ast.unparse(single)), single)
        return
    first = min([node.lineno] + [decorator.lineno for decorator in getattr(node, "decorator_list", [])])
    own = lines[first - 1 : node.end_lineno]
    if own[-1][node.end_col_offset :].lstrip().startswith(b";"):
        own[-1] = own[-1][: node.end_col_offset]
    if own[0][: node.col_offset].strip():  # it follows another on its line
        own[0] = indent.encode() + own[0][node.col_offset :]
    else:
        while first > 1 and lines[first - 2].lstrip().startswith(b"#"):
            first -= 1
            own.insert(0, lines[first - 1])
    yield Parsed(replace(blank, line=first, text=b"\n".join(own).decode()), node)
