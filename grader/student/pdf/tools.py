"""The system's TeX, through latexmk."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from grader.core.files import write_atomically
from grader.core.processes import end_with_children
from grader.student.pdf.engine import TypesetError

MAIN = "main.tex"
MOST_SECONDS = 90
DEBIAN_PACKAGES = "latexmk lmodern texlive-latex-extra texlive-latex-recommended texlive-science"
INSTALL_LINES = {
    "apt-get": f"sudo apt-get install --no-install-recommends {DEBIAN_PACKAGES}",
    "dnf": "sudo dnf install latexmk texlive-collection-{latexextra,mathscience} texlive-lm",
    "pacman": "sudo pacman -S texlive-{binextra,fontsrecommended,latexextra,mathscience}",
    "darwin": "brew install --cask mactex-no-gui",
    "win32": "winget install MiKTeX.MiKTeX StrawberryPerl.StrawberryPerl",
}


def has_tex() -> bool:
    """Whether latexmk and pdflatex are installed."""
    return bool(shutil.which("latexmk") and shutil.which("pdflatex"))


def install_line() -> str:
    """The command that installs TeX on this system."""
    manager = next((name for name in ("dnf", "pacman") if shutil.which(name)), "apt-get")
    return INSTALL_LINES.get(sys.platform, INSTALL_LINES[manager])


def compile_pdf(files: Mapping[str, bytes], folder: Path) -> tuple[bytes, str]:
    """Build main.tex of `files` in `folder`, and return the PDF and TeX's log. Raises TypesetError.

    What the last build left in `folder` saves this one a pass.
    """
    for inputs in folder.glob("*/"):
        shutil.rmtree(inputs, ignore_errors=True)
    for name, content in files.items():
        write_atomically(folder / name, content)
    options = ["-norc", "-pdf", "-g", "-no-shell-escape", "-interaction=batchmode", "-halt-on-error"]
    process = subprocess.Popen(
        [shutil.which("latexmk") or "latexmk", *options, "-file-line-error", MAIN],
        cwd=folder,
        env=os.environ | {"max_print_line": "10000"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    status = None
    with suppress(subprocess.TimeoutExpired):
        status = process.wait(MOST_SECONDS)
    end_with_children(process)
    log_file = (folder / MAIN).with_suffix(".log")
    log = log_file.read_text("utf-8", "replace") if log_file.exists() else ""
    if status == 0:
        return log_file.with_suffix(".pdf").read_bytes(), log
    shutil.rmtree(folder, ignore_errors=True)  # a half-written .aux would fail the next build too
    found = re.search(r"^(?:[^:\n]+\.\w+:\d+:|!) ?(?:LaTeX Error: )?(.+)", log, re.M)
    if not found:
        raise TypesetError(f"> {MOST_SECONDS} s" if status is None else "latexmk")
    # The template logs each answer as it opens and closes it.
    file = "".join(re.findall(r"^ANSWER=(.*)", log[: found.start()], re.M)[-1:])
    source = re.search(r"^l\.\d+ (?:\.\.\.)?(.*)", log[found.end() :], re.M)  # up to where TeX stopped
    raise TypesetError(found[1].rstrip("."), file, source[1] if source else "")
