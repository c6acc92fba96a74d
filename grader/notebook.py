"""The notebook's magics, by which a student with nothing but Colab gets from the kit to the PDF.

They are magics because the loader skips those, and because a cell magic takes LaTeX just as it is typed.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from IPython.display import display_html

from grader.core.errors import UsageError
from grader.core.files import PACKAGE, write_atomically
from grader.course.folder import AGENTS_FOLDER, DEFAULT_OUT, NOTEBOOK, STUDENT_FILE, Course
from grader.engine.intake.answers.latex import is_unanswered, says_the_same
from grader.messages import say
from grader.student.pdf.cells import answer_file, saved_text
from grader.student.pdf.preview import preview
from grader.student.pdf.student import is_blank, read_student
from grader.student.practice.commands import IN_NOTEBOOK
from grader.student.practice.kernel_run import IN_KERNEL_RUN


def load_ipython_extension(shell: Any) -> None:
    """Register the magics. IPython calls this on `%load_ext grader.notebook`."""
    magics = Magics(Course.around(Path.cwd()))
    shell.events.register("pre_run_cell", lambda info: magics.note_run(info.raw_cell))
    kinds = {"student": "cell", "answer": "cell", "check": "line", "play": "line", "report": "line"}
    for name, kind in kinds.items():
        shell.register_magic_function(partial(_run_magic, getattr(magics, name)), kind, name)


def _run_magic(magic: Callable[..., None], *text: str) -> None:
    """Show a student's mistake without a traceback. In a kernel run, do nothing."""
    if not os.environ.get(IN_KERNEL_RUN):
        try:
            magic(*text)
        except UsageError as error:
            print(error, file=sys.stderr)


class Magics:
    """The magics of one course. `line` is what follows a magic."""

    def __init__(self, course: Course) -> None:
        self.course, self.language = course, course.settings.language
        self.in_colab = "google.colab" in sys.modules
        self._cells_run: dict[int, set[str]] = defaultdict(set)  # by the last save before they ran

    def note_run(self, cell: str) -> None:
        """Take note of a cell that is about to run."""
        self._cells_run[self._last_save()].add(cell)

    def student(self, line: str, cell: str) -> None:
        """%%student: save the cell as student.toml, unless it is blank."""
        if not is_blank(cell):
            self._save(self.course.folder / STUDENT_FILE, cell, is_blank)

    def answer(self, line: str, cell: str) -> None:
        """%%answer KEY: save the cell as that answer and preview it. A blank cell erases no typed file."""
        path = self.course.folder / answer_file(self.course, line)
        if not is_unanswered(cell) or self._wrote(path):
            self._save(path, cell, is_unanswered)
        other = path.with_suffix(".tex" if path.suffix == ".md" else ".md")
        if self._wrote(other):  # this cell, before it changed its format
            other.unlink()
        if not is_unanswered(cell):
            html, warnings = preview(self.course, path, cell)
            display_html(html, raw=True)  # type: ignore[no-untyped-call]
            for warning in warnings:
                print(say("check.weight.warning", self.language), warning)

    def check(self, line: str) -> None:
        """%check: run `grader check` with the options in `line`."""
        self._command("check", line)

    def play(self, line: str) -> None:
        """%play: run `grader play` with the options in `line`."""
        self._command("play", line)

    def report(self, line: str) -> None:
        """%report: run `grader report`. In Colab, download the PDF, or the page for Overleaf, afterwards."""
        stem = self.course.folder / DEFAULT_OUT / read_student(self.course).id
        outputs = [Path(f"{stem}.pdf"), Path(f"{stem}-overleaf.html")]
        before = {path: path.stat().st_mtime_ns for path in outputs if path.exists()}
        self._command("report", line)
        for path in outputs:
            if self.in_colab and path.exists() and path.stat().st_mtime_ns != before.get(path):
                import_module("google.colab.files").download(str(path))

    def _command(self, name: str, line: str) -> None:
        if self.in_colab:  # there the notebook is in the browser, not on the disk
            write_atomically(self.course.folder / NOTEBOOK, self._from_colab(name))
        elif unsaved := self._unsaved():
            raise UsageError(say("kit.notebook.unsaved", self.language, names=", ".join(unsaved)))
        self._show([sys.executable, "-m", "grader", name, *self._words(line)])

    def _from_colab(self, command: str) -> str:
        """The open notebook. Google does not document this call, which gives None when it times out."""
        with suppress(Exception):
            reply = import_module("google.colab._message").blocking_request("get_ipynb", timeout_sec=120)
            if reply["ipynb"]["cells"]:
                return json.dumps(reply["ipynb"])
        folder = self.course.folder
        values = {"path": folder / NOTEBOOK, "folder": shlex.quote(str(folder)), "command": command}
        raise UsageError(say("kit.notebook.no_reply", self.language, **values))

    def _words(self, line: str) -> list[str]:
        """The line split at spaces outside quotes. Backslashes stay, as a Windows path needs."""
        words = shlex.shlex(line, posix=True)
        words.whitespace_split, words.escape, words.commenters = True, "", ""
        try:
            return list(words)
        except ValueError:
            raise UsageError(say("check.open_quote", self.language)) from None

    def _last_save(self) -> int:
        times = [0]
        for path in (self.course.folder / AGENTS_FOLDER).rglob("*.ipynb"):
            with suppress(FileNotFoundError):  # it is being saved
                times.append(path.stat().st_mtime_ns)
        return max(times)

    def _unsaved(self) -> list[str]:
        """Only cells that ran after the last save count, so saving always settles it."""
        from grader.student.practice.unsaved import unsaved_names
        from grader.student.practice.work import read_everything

        agents = [
            name for level in self.course.settings.load_assignment().levels() for name in level.functions
        ]
        return unsaved_names(self._cells_run[self._last_save()], read_everything(self.course).files, agents)

    def _show(self, command: list[str]) -> None:
        """Run a command in the course folder and print its output."""
        paths = [str(PACKAGE.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
        done = subprocess.run(
            command,
            cwd=self.course.folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths), "PYTHONUTF8": "1", IN_NOTEBOOK: "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        print(done.stdout, end="")

    def _save(self, path: Path, text: str, is_empty: Callable[[str], bool]) -> None:
        """Write a cell's text to its file. Raises UsageError if that would erase what was typed there."""
        old = saved_text(path)
        name = path.relative_to(self.course.folder)
        if not (is_empty(old) or says_the_same(old, text) or self._wrote(path)):
            raise UsageError(say("kit.notebook.edited", self.language, file=name))
        write_atomically(path, text)
        write_atomically(self._hash_file(path), hashlib.sha256(path.read_bytes()).digest())
        print(say("kit.notebook.saved", self.language, file=name))

    def _wrote(self, path: Path) -> bool:
        """Whether the file is just as a cell last saved it."""
        hash_file = self._hash_file(path)
        if not (path.exists() and hash_file.exists()):
            return False
        return hash_file.read_bytes() == hashlib.sha256(path.read_bytes()).digest()

    def _hash_file(self, path: Path) -> Path:
        return self.course.private / "from_notebook" / path.name
