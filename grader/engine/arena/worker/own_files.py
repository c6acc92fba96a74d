"""The files as a student's code sees them. It notices each path that is looked for and is not there.

While the code loads, what it writes is kept in memory: saving a table or a log is no reason to fail.
"""

import builtins
import io
import os
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from grader.engine.arena.notices import Notice
from grader.engine.arena.worker.restrictions import WRITING, is_students_doing

ANY_FILE = ""  # what a folder is looked for, or listed, in order to find
LISTING = ("os.listdir", "os.scandir")  # glob uses the second


class _Kept(io.BytesIO):
    def close(self) -> None:
        pass  # so that it can be read back


class OwnFiles:
    """With `find_files`, a missing path leads to the one handed-in file of that name."""

    def __init__(
        self, folder: Path, libraries: Iterable[str], notice: Callable[[Notice, str], None], find_files: bool
    ) -> None:
        self.handed_in = {str(path) for path in folder.rglob("*") if path.is_file()}
        self.folder, self.libraries = str(folder), tuple(libraries)
        self.notice, self.find_files = notice, find_files
        self.loading = True
        self.written: dict[str, _Kept] = {}
        self._open, self._stat, self._mkdir = builtins.open, os.stat, os.mkdir

    def install(self) -> None:
        """Takes over Python's and NumPy's ways to open a file, for good."""
        vars(builtins)["open"] = vars(io)["open"] = self.open
        vars(os).update(stat=self.stat, mkdir=self.mkdir)
        # These hold on to the built-in `open`.
        for name, mode in {"loadtxt": "r", "genfromtxt": "r", "savetxt": "w"}.items():
            setattr(np, name, self._through_open(getattr(np, name), mode))
        sys.addaudithook(self._audit)

    def open(self, file: Any, mode: str = "r", *args: Any, **options: Any) -> Any:
        """Stands in for the built-in `open`."""
        if not (path := _absolute(file)):
            return self._open(file, mode, *args, **options)
        writes = not set(mode).isdisjoint("wax+")
        if writes and (self.loading or path == os.devnull):
            earlier = self._content(path) if "a" in mode or "r" in mode else b""
            content = self.written[path] = _Kept(earlier)
            content.seek(len(earlier) if "a" in mode else 0)
            self._found(*{_name(path)} - {*map(_name, self.handed_in - {path})})
        elif path in self.written and not writes:
            content = _Kept(self._content(path))
        else:
            return self._open(self._in_place_of(path) or file, mode, *args, **options)
        text = dict(zip(("buffering", "encoding", "errors", "newline"), args, strict=False)) | options
        text = {key: text.get(key) for key in ("encoding", "errors", "newline")}
        return content if "b" in mode else io.TextIOWrapper(content, write_through=True, **text)

    def stat(self, path: Any, **options: Any) -> os.stat_result:
        """Stands in for `os.stat`, and so for `os.path.exists` and its like."""
        whole = _absolute(path)
        if whole in self.written:
            return self._stat(os.__file__)  # any file will do
        try:
            return self._stat(self._in_place_of(whole) or path, **options)
        except OSError:
            self._missed(whole)
            raise

    def mkdir(self, path: Any, *args: Any, **options: Any) -> None:
        """Stands in for `os.mkdir`. While the code loads, it does nothing and succeeds."""
        if self.loading:
            self._found(ANY_FILE)
        else:
            self._mkdir(path, *args, **options)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in LISTING:
            self._missed(os.path.join(_absolute(arguments[0] or "."), ANY_FILE))
        elif event == "open" and not arguments[2] & WRITING and (path := _absolute(arguments[0])):
            if path in self.handed_in:
                self._found(_name(path), ANY_FILE)
            elif not path.endswith(">"):  # Python looks for "<string>" to quote a syntax error
                self._missed(path)

    def _missed(self, path: str) -> None:
        is_inside = path.startswith(self.folder)
        if not path or (path.startswith((*self.libraries, os.devnull)) and not is_inside):
            return
        if is_students_doing():
            is_refused = not is_inside and os.access(path, os.F_OK)
            self.notice(Notice.REFUSED if is_refused else Notice.NO_FILE, _name(path))

    def _found(self, *names: str) -> None:
        for name in names if is_students_doing() else ():
            self.notice(Notice.FILE_FOUND, name)

    def _in_place_of(self, path: str) -> str | None:
        if not self.find_files or path in self.handed_in or not _name(path):
            return None
        alike = [file for file in self.handed_in if _name(file) == _name(path)]
        return alike[0] if len(alike) == 1 else None

    def _content(self, path: str) -> bytes:
        if path in self.written:
            return self.written[path].getvalue()
        if path not in self.handed_in:
            return b""
        with self._open(path, "rb") as file:
            return file.read()

    def _through_open(self, function: Callable[..., Any], mode: str) -> Callable[..., Any]:
        def call(fname: Any, *args: Any, **options: Any) -> Any:
            if not _absolute(fname) or str(fname).endswith((".gz", ".bz2", ".xz")):
                return function(fname, *args, **options)
            with self.open(fname, mode, encoding=options.get("encoding")) as file:
                return function(file, *args, **options)

        return call


def _absolute(file: object) -> str:
    return os.path.abspath(os.fsdecode(file)) if isinstance(file, str | bytes | os.PathLike) else ""


def _name(path: str) -> str:
    """A file's name, whatever its case, and without the number that a second upload or download gets."""
    name = re.split(r"[/\\]", path)[-1].casefold()
    return re.sub(r"(-[0-9]{1,2}| ?\([0-9]+\))(?=\.\w+$)", "", name) if "." in name else ANY_FILE
