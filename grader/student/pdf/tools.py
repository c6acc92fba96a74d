"""The system's TeX, through latexmk."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from grader.core.files import write_atomically

MAIN = "main.tex"
MOST_SECONDS = 90
LACKING = r"^latexmk$|File `.+\.(sty|cls|def|ldf|tex)' not found|Font .+ not (loadable|found)"
DEBIAN_PACKAGES = "latexmk lmodern texlive-latex-extra texlive-latex-recommended texlive-science"
INSTALL_LINES = {
    "apt-get": f"sudo apt-get install --no-install-recommends {DEBIAN_PACKAGES}",
    "dnf": "sudo dnf install latexmk texlive-collection-{latexextra,mathscience} texlive-lm",
    "pacman": "sudo pacman -S texlive-{binextra,fontsrecommended,latexextra,mathscience}",
    "darwin": "brew install --cask mactex-no-gui",
    "win32": "winget install MiKTeX.MiKTeX StrawberryPerl.StrawberryPerl",
}


@dataclass
class TexError(Exception):
    """The first error in TeX's log. `line` is 0 if it is not known."""

    file: str  # as TeX opened it; empty if it named none
    line: int
    message: str
    context: str  # the source up to the point of the error
    log: str = ""

    @property
    def is_in_the_installation(self) -> bool:
        """Whether TeX could not run at all, as MiKTeX without Perl, or lacks a package or a font."""
        return bool(re.search(LACKING, self.message))


def has_tex() -> bool:
    """Whether latexmk and pdflatex are installed."""
    return bool(shutil.which("latexmk") and shutil.which("pdflatex"))


def install_line() -> str:
    """The command that installs TeX on this system."""
    manager = next((name for name in ("dnf", "pacman") if shutil.which(name)), "apt-get")
    return INSTALL_LINES.get(sys.platform, INSTALL_LINES[manager])


def compile_pdf(files: Mapping[str, bytes], folder: Path) -> tuple[bytes, str]:
    """Build main.tex of `files` in `folder`, and return the PDF and TeX's log. Raises TexError.

    What the last build left in `folder` saves this one a pass.
    """
    for old in [path for path in folder.glob("*/**/*") if path.is_file()]:
        if old.relative_to(folder).as_posix() not in files:
            old.unlink()
    for name, content in files.items():
        write_atomically(folder / name, content)
    options = ["-norc", "-pdf", "-g", "-no-shell-escape", "-interaction=batchmode", "-halt-on-error"]
    process = psutil.Popen(
        [shutil.which("latexmk") or "latexmk", *options, "-file-line-error", MAIN],
        cwd=folder,
        env=os.environ | {"max_print_line": "10000"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        status = process.wait(MOST_SECONDS)
    except psutil.TimeoutExpired:
        status = None
        for member in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()
    log_file = (folder / MAIN).with_suffix(".log")
    log = log_file.read_text("utf-8", "replace") if log_file.exists() else ""
    if status == 0:
        return log_file.with_suffix(".pdf").read_bytes(), log
    shutil.rmtree(folder, ignore_errors=True)  # a half-written .aux would fail the next build too
    if status is None:
        raise TexError("", 0, "endless", "")
    raise _first_error(log)


def _first_error(log: str) -> TexError:
    found = re.search(r"^(?:(?:\./)?([^:\n]+\.\w+):(\d+):|!) ?(.+)", log, re.M)
    if not found:
        return TexError("", 0, "latexmk", "")
    named_file, named_line, message = found.groups()
    rest = log[found.end() :]
    # The first line of context ends with the very token that TeX stopped at.
    context = re.search(r"^(?:l\.\d+|<[a-z ]+>|\\\S+ .*->)(.*)", rest, re.M)
    # Some errors name no file, so the template logs each answer as it opens and closes it.
    answers = re.findall(r"^ANSWER=(.*)", log[: found.start()], re.M)
    open_answer = answers[-1] if answers else ""
    file = open_answer or named_file or ""
    if named_file:
        line = int(named_line) if named_file == file else 0
    else:
        stopped_at = re.search(r"^l\.(\d+)", rest, re.M)
        line = int(stopped_at[1]) if stopped_at else 0
    return TexError(file, line, message.strip(), context[1].strip() if context else "", log)
