"""A submission's Python, wherever it is kept, as top-level statements."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import PurePosixPath

from grader.intake.submission import Statement
from grader.notes import Kind, Note

MOST_CODE_BYTES = 2 * 2**20  # in one submission, not counting a notebook's outputs
MOST_SYNTAX_ERRORS = 10  # in one file; after that the file is broken as a whole

MAGIC = re.compile(
    r"^([ \t]*)((?:\w+\s*=\s*)?(?:![^=\n]|%[a-zA-Z%])(?:.*\\\n)*.*|[\w.]+\?\??|pip3? install .*)$", re.M
)
TIMED_LINE = re.compile(r"^([ \t]*(?:[\w, ]{1,80}=[ \t]*)?)%time[ \t]+", re.M)
RUN_LINE = re.compile(r"^%run[ \t]+(?:\./)?([a-zA-Z_]\w*)\.py[ \t]*$", re.M)
CELL_MAGIC = re.compile(r"(?:\s*#.*\n)*?\s*%%(\w+)[ \t]*(.*)")
MAGICS_THAT_RUN_THEIR_CELL = {"time", "capture", "prun"}
COLAB_EXPORT = "# Commented out IPython magic"
WAS_MAGIC = "pass  # "
BLOCK_START = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")


@dataclass(frozen=True)
class Parsed:
    statement: Statement
    tree: ast.stmt | None  # None if it does not parse


def is_notebook(content: bytes) -> bool:
    return bool(re.match(rb"(\xef\xbb\xbf)?\s*\{", content)) and b'"cell_type"' in content


def read_sources(files: Mapping[str, bytes]) -> tuple[dict[str, list[Parsed]], list[Note]]:
    """The statements of each file that holds code, and a note for each such file that cannot be read."""
    sources: dict[str, list[Parsed]] = {}
    notes = []
    room = MOST_CODE_BYTES
    for path, content in sorted(files.items()):
        try:
            pieces = list(_pieces(path, content))
        except Exception as error:  # nbformat raises whatever a damaged notebook trips over
            notes.append(Note(Kind.UNREADABLE, {"file": path, "cause": str(error)[:200]}))
            continue
        size = sum(len(text) for _, _, text in pieces)
        if size > room:
            notes.append(Note(Kind.TOO_MUCH_CODE, {"file": path, "limit": f"{MOST_CODE_BYTES >> 20} MB"}))
            continue
        room -= size
        for file, cell, text in pieces:
            earlier = sources.setdefault(file, [])
            if cell is None:
                earlier.clear()  # %%writefile and a file of that name
            earlier += _statements(file, cell, text)
    return sources, notes


def _pieces(path: str, content: bytes) -> Iterator[tuple[str, int | None, str]]:
    suffix = PurePosixPath(path).suffix.lower()
    if suffix == ".ipynb" or is_notebook(content):
        yield from _cells(path, content)
    elif suffix == ".py" or (
        suffix not in {".md", ".tex", ".html", ".pdf", ".j2", ".zip", ".bak", ".orig", ".py~"}
        and re.search(rb"^(\xef\xbb\xbf)?def \w+\(\s*env_info", content, re.M)
    ):
        if b"\0" in content:
            raise ValueError("it is not UTF-8 text")
        yield path, None, decode_source(content)


def _cells(path: str, content: bytes) -> Iterator[tuple[str, int | None, str]]:
    from nbformat import reader  # slow to import; unlike nbformat.reads, it does not insist on the schema

    notebook = reader.reads(content.decode("utf-8-sig"))  # type: ignore[no-untyped-call]
    sheets = notebook.get("worksheets", [notebook])  # format 3
    written: dict[PurePosixPath, str] = {}
    for number, cell in enumerate((cell for sheet in sheets for cell in sheet["cells"]), start=1):
        if cell["cell_type"] != "code":
            continue
        text = decode_source(("\n" + cell.get("source", cell.get("input", ""))).replace("\0", "").encode())[
            1:
        ]
        if magic := CELL_MAGIC.match(text):
            if magic[1] in ("writefile", "file") and magic[2].strip().endswith(".py"):
                module = PurePosixPath(path).with_name(PurePosixPath(magic[2].split()[-1]).name)
                appends = magic[2].split()[0] in ("-a", "--append")
                written[module] = (
                    (written.get(module, "") if appends else "") + text[magic.end() + 1 :] + "\n"
                )
            if magic[1] in MAGICS_THAT_RUN_THEIR_CELL:
                text = "\n" * magic[0].count("\n") + text[magic.end() :]
            else:
                text = WAS_MAGIC + "%%" + magic[1]
        yield path, number, text
    for module, text in written.items():
        yield str(module), None, text


def _statements(file: str, cell: int | None, text: str) -> list[Parsed]:
    tree = parse(text)
    if isinstance(tree, SyntaxError):
        text = RUN_LINE.sub(r"from \1 import *", TIMED_LINE.sub(r"\1", textwrap.dedent(text)))
        text = MAGIC.sub(_as_comment, text)
        tree = parse(text)

    # A cell with a syntax error does not run at all. In a file, only the block that holds it is lost.
    lines = text.split("\n")
    broken: list[Parsed] = []
    while isinstance(tree, SyntaxError):
        if cell is not None or len(broken) == MOST_SYNTAX_ERRORS:
            return [Parsed(Statement(file, cell, 1, text), None)]
        start, end = _block_around(lines, tree)
        broken.append(Parsed(Statement(file, cell, start + 1, "\n".join(lines[start:end])), None))
        lines[start:end] = [""] * (end - start)
        tree = parse("\n".join(lines))

    encoded = [line.encode() for line in lines]  # the parser counts columns in bytes
    if COLAB_EXPORT in text and not broken:  # it comments out whole cells that began with a magic
        broken = [
            Parsed(Statement(file, cell, number + 1, "pass  " + line), ast.Pass())
            for number, line in enumerate(lines)
            if line.startswith("# %%")
        ]
    whole = [parsed for node in tree.body for parsed in _split(file, cell, node, encoded)]
    return sorted(whole + broken, key=lambda parsed: parsed.statement.line)


def parse(text: str) -> ast.Module | SyntaxError:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except SyntaxError as error:
        return error
    except (RecursionError, MemoryError, ValueError):
        return SyntaxError("too deeply nested")


def _as_comment(magic: re.Match[str]) -> str:
    return magic[1] + WAS_MAGIC + magic[2].replace("\n", "\n#")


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


def _split(file: str, cell: int | None, node: ast.stmt, lines: list[bytes]) -> Iterator[Parsed]:
    if isinstance(node, ast.Import) and len(node.names) > 1:  # one missing module must not cost the others
        for alias in node.names:
            single = ast.copy_location(ast.Import([alias]), node)
            yield Parsed(Statement(file, cell, node.lineno, ast.unparse(single)), single)
        return
    first = min([node.lineno] + [decorator.lineno for decorator in getattr(node, "decorator_list", [])])
    own = lines[first - 1 : node.end_lineno]
    if own[-1][node.end_col_offset :].lstrip().startswith(b";"):
        own[-1] = own[-1][: node.end_col_offset]
    own[0] = own[0][node.col_offset :]
    while not node.col_offset and first > 1 and lines[first - 2].startswith(b"#"):  # comments right above it
        first -= 1
        own.insert(0, lines[first - 1])
    yield Parsed(Statement(file, cell, first, b"\n".join(own).decode()), node)
