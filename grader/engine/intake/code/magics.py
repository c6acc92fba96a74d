"""IPython's own syntax, as plain Python where there is such a thing."""

import ast
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from grader.engine.intake.code.parsing import parse

WAS_MAGIC = "pass  # "
RUN_THEIR_CODE = {"time", "capture", "prun"}
MENTION_THEIR_CODE = {"timeit", "system", "env", "exported"}  # they matter if the agent shares a name
# fmt: off
HARMLESS = {
    "matplotlib", "config", "load_ext", "reload_ext", "autoreload", "aimport", "precision", "xmode",
    "pip", "conda", "uv", "bash", "sh", "shell", "ls", "pwd", "cat", "cp", "mv", "mkdir", "rm",
    "html", "HTML", "markdown", "latex", "svg", "javascript", "js", "tensorboard", "tensorflow_version",
    "who", "whos", "history", "lsmagic", "pinfo", "pinfo2", "pdb", "clear", "system",
    "writefile", "file", "student", "answer", "check", "play", "report",
}
# fmt: on
COLAB_EXPORT = re.compile(r"^# Commented out IPython magic.*\n(# %%.*\n(?:#.*\n?)*)", re.M)
# Colab takes comments above a cell magic, and Jupyter takes `pip` without its % sign.
ABOVE_THE_CODE = re.compile(r"(?:[ \t]*(?:#.*)?\n)*(?=[ \t]*%%)|(?:[ \t]*\n)*")
TIMEIT_OPTIONS = re.compile(r"(?:\s*-[nrp] ?[0-9]+|\s*-[tcqo]+\b)*\s*")
# %timeit repeats its code by the clock. Here it runs once beside this call, so a trace needs a look.
UNKNOWN_REPEATS = "get_ipython().run_line_magic('timeit', '')"
BARE_PIP = re.compile(r"^pip3?(?= install )", re.M)


@dataclass(frozen=True)
class Magic:
    """One magic or shell command."""

    name: str  # "system" for a line that starts with !
    line: str
    body: str | None = None  # of a cell magic

    @property
    def text(self) -> str:
        """All that it was given."""
        return f"{self.line}\n{self.body or ''}"

    @property
    def as_typed(self) -> str:
        """Its first line, as it looks in a notebook."""
        sign = "!" if self.name == "system" else f"{'%' if self.body is None else '%%'}{self.name} "
        return " ".join(f"{sign}{self.line}".split())

    @property
    def is_unknown(self) -> bool:
        """Whether it could do anything, as `%pylab` or `%store -r` can."""
        return self.name not in MENTION_THEIR_CODE


def timed_once(magic: Magic | None, function: str) -> str:
    """The code of a %timeit as a function of that name, and a call of it. Empty for any other magic."""
    code = TIMEIT_OPTIONS.sub("", magic.text, count=1) if magic and magic.name == "timeit" else ""
    if not code or isinstance(parse(code), SyntaxError):
        return ""
    return f"def {function}():\n{textwrap.indent(code, '    ')}\n    pass\n{UNKNOWN_REPEATS}, {function}()"


def with_magic_calls(text: str) -> str:
    """Each magic as a call of `get_ipython()`, as in an exported notebook. Lines keep their numbers."""
    from IPython.core.inputtransformer2 import TransformerManager

    above = ABOVE_THE_CODE.match(text)
    start = above.end() if above else 0
    with suppress(SyntaxError, RuntimeError):  # then the text is reported as it was typed
        code: str = TransformerManager().transform_cell(BARE_PIP.sub("%pip", text[start:]))  # type: ignore[no-untyped-call]
        return "\n" * text.count("\n", 0, start) + code
    return text


def with_exported_cells(text: str) -> str:
    """Colab's export comments out each cell that began with a magic. Here it is a magic again."""

    def as_call(cell: re.Match[str]) -> str:
        return f"get_ipython().run_cell_magic('exported', '', {cell[1]!r})" + "\n" * cell[0].count("\n")

    return COLAB_EXPORT.sub(as_call, text)


def magic_of(node: ast.AST | None) -> Magic | None:
    """The magic that a call of `get_ipython()` stands for, or None for any other node."""
    match node:
        case ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), arguments):
            texts = [str(getattr(argument, "value", "")) for argument in arguments]
        case _:
            return None
    match method, texts:
        case "system" | "getoutput", [command]:
            return Magic("system", command)
        case "run_line_magic", [name, line]:
            return Magic(name, line)
        case "run_cell_magic", [name, line, body]:
            return Magic(name, line, body)
        case "magic", [line]:  # as older versions export it
            return Magic(*line.partition(" ")[::2])
    return None


def with_plain_magics(text: str, tree: ast.Module) -> str:
    """`%time f()` becomes `f()`, and a harmless magic a comment. The others stay calls."""
    lines = text.encode().split(b"\n")  # the parser counts columns in bytes
    for node, plain in _replacements(tree):
        if node.lineno == node.end_lineno and not lines[node.lineno - 1][node.end_col_offset :].strip():
            lines[node.lineno - 1] = lines[node.lineno - 1][: node.col_offset] + plain.encode(
                errors="replace"
            )
    return b"\n".join(lines).decode()


def _replacements(tree: ast.Module) -> Iterator[tuple[ast.expr, str]]:
    for node in ast.walk(tree):
        if not isinstance(node, ast.Expr | ast.Assign) or not (magic := magic_of(node.value)):
            continue
        if magic.name == "time" and magic.body is None:
            yield node.value, magic.line
        elif magic.name == "timeit" and magic.body is None:
            match parse(TIMEIT_OPTIONS.sub("", magic.line, count=1)):
                case ast.Module([ast.Expr(timed)]):  # this form also fits inside a loop
                    yield node.value, f"({UNKNOWN_REPEATS}, {ast.unparse(timed)})[0]"
        elif isinstance(node, ast.Assign):
            continue
        elif magic.name == "cd":
            yield node.value, f"import os; os.chdir({magic.line.strip(chr(34) + chr(39))!r})"
        elif magic.name in HARMLESS:
            yield node.value, WAS_MAGIC + magic.as_typed
