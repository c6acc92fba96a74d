"""IPython's own syntax, as plain Python where there is such a thing."""

import ast
import re
from contextlib import suppress

from grader.engine.intake.code.parsing import parse

RUN_THEIR_CODE = {"time", "capture", "prun"}
# fmt: off
HARMLESS = {
    "matplotlib", "config", "load_ext", "reload_ext", "autoreload", "aimport", "precision", "xmode",
    "pip", "conda", "uv", "bash", "sh", "shell", "ls", "pwd", "cat", "cp", "mv", "mkdir", "rm",
    "html", "HTML", "markdown", "latex", "svg", "javascript", "js", "tensorboard", "tensorflow_version",
    "who", "whos", "history", "lsmagic", "pinfo", "pinfo2", "pdb", "clear",
    "writefile", "file", "student", "answer", "check", "play", "report",
}
# fmt: on
# Colab takes comments above a cell magic, and Jupyter takes `pip` without its % sign.
ABOVE_THE_CODE = re.compile(r"(?:[ \t]*(?:#.*)?\n)*(?=[ \t]*%%)|(?:[ \t]*\n)*")
BARE_PIP = re.compile(r"^pip3?(?= install )", re.M)
# A line as IPython rewrites it, or as an exported notebook has it: any `name =`, and the magic's arguments.
CALL = re.compile(r"^([ \t]*)([\w, ]+= *)?get_ipython\(\)\.(system|run_\w+_magic|magic)\((.*)\)[ \t]*$", re.M)


def as_python(text: str) -> str:
    """`%time f()` becomes `f()`, and a harmless magic `pass`. Any other becomes a call of `get_ipython()`."""
    if isinstance(parse(text), SyntaxError):
        from IPython.core.inputtransformer2 import TransformerManager

        start = above.end() if (above := ABOVE_THE_CODE.match(text)) else 0
        with suppress(SyntaxError, RuntimeError):  # then the text is reported as it was typed
            code = TransformerManager().transform_cell(BARE_PIP.sub("%pip", text[start:]))  # type: ignore[no-untyped-call]
            text = "\n" * text.count("\n", 0, start) + code
    return CALL.sub(_plain, text) if "get_ipython" in text else text


def _plain(call: re.Match[str]) -> str:
    indent, target, method, arguments = call.groups("")
    with suppress(SyntaxError, ValueError, AttributeError):  # it is computed
        first, *given = ast.literal_eval(f"[{arguments}]")
        name, line, *body = (
            (first, *given) if given else ("!" * (method == "system") + first).partition(" ")[::2]
        )
        if name in RUN_THEIR_CODE and body:
            return f"\n{as_python(body[0]).rstrip()}" + (f"\n{line} = display" if line.isidentifier() else "")
        if name == "time":
            return f"{indent}{target}{line}"
        if name == "cd" and (folder := repr(line.strip("'\" "))):  # it may be on Colab's disk
            return f"{indent}import os; os.access({folder}, os.F_OK) and os.chdir({folder})"
        if not target and (name in HARMLESS or (method == "system" and not line.endswith(".py"))):
            return f"{indent}pass"
    return call[0]
