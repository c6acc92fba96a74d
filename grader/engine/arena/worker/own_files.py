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
from stat import S_IFREG
from typing import Any

import numpy as np

from grader.engine.arena.notices import Notice
from grader.engine.arena.worker.restrictions import WRITING, is_students_doing

ANY_FILE = ""  # what a folder is looked for, or listed, in order to find


class _Kept(io.BytesIO):
    def close(self) -> None:
        pass  # so that it can be read back


class OwnFiles:
    """With `find_files`, a missing path leads to the one handed-in file of that name."""

    def __init__(
        self,
        folder: Path,
        libraries: Iterable[str],
        notice: Callable[[Notice, str], None],
        find_files: bool,
        may_save: Callable[[], bool],
    ) -> None:
        self.handed_in = {str(path) for path in folder.rglob("*") if path.is_file()}
        self.folder, self.libraries = str(folder), (*libraries, os.devnull, "/sys/")  # pandas looks there
        self.notice, self.find_files, self.may_save = notice, find_files, may_save
        self.written: dict[str, _Kept] = {}
        self.made: set[str] = set()  # folders
        self._open, self._stat = builtins.open, os.stat

    def install(self) -> None:
        """Takes over Python's and NumPy's ways to open a file, for good."""
        vars(builtins)["open"] = vars(io)["open"] = self.open
        vars(os).update(stat=self.stat, mkdir=self.mkdir)
        # `loadtxt` and its like hold on to the built-in `open` here.
        np.lib._datasource._file_openers._file_openers[None] = self.open  # type: ignore[attr-defined]
        sys.addaudithook(self._audit)

    def open(self, file: Any, mode: str = "r", *args: Any, **options: Any) -> Any:
        """Stands in for the built-in `open`."""
        if not (path := _absolute(file)):
            return self._open(file, mode, *args, **options)
        writes = not set(mode).isdisjoint("wax+")
        if writes and (self.may_save() or path == os.devnull):
            earlier = self._content(path) if "a" in mode or "r" in mode else b""
            content = self.written[path] = _Kept(earlier)
            content.name = file
            if path.endswith(".py"):  # an import would not see it
                self.notice(Notice.CIRCUMSTANCE, "")
            content.seek(len(earlier) if "a" in mode else 0)
            self._found(*{_name(path)} - {*map(_name, self.handed_in - {path})})
        elif path in self.written and not writes:
            content = _Kept(self._content(path))
            if b"<StandIn>" in content.getvalue():  # what a real library would have written
                self.notice(Notice.STAND_IN, "")
        else:
            return self._open(self._in_place_of(path) or file, mode, *args, **options)
        text = dict(zip(("buffering", "encoding", "errors", "newline"), args, strict=False)) | options
        text = {key: text.get(key) for key in ("encoding", "errors", "newline")}
        return content if "b" in mode else io.TextIOWrapper(content, write_through=True, **text)

    def stat(self, path: Any, **options: Any) -> os.stat_result:
        """Stands in for `os.stat`, and so for `os.path.exists` and its like."""
        whole = _absolute(path)
        if whole in self.written:
            return os.stat_result((S_IFREG, 0, 0, 1, 0, 0, len(self._content(whole)), 0, 0, 0))
        is_in_colab = "google.colab" in sys.modules and whole.startswith("/content") and not _name(whole)
        if whole in self.made or is_in_colab:  # a folder to save results in
            return self._stat(self.folder)
        try:
            return self._stat(self._in_place_of(whole) or path, **options)
        except OSError:
            self._missed(whole)
            raise

    def mkdir(self, path: Any, *args: Any, **options: Any) -> None:
        """Stands in for `os.mkdir`. It does nothing and succeeds."""
        self.made.add(_absolute(path))
        self._found(ANY_FILE)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("os.listdir", "os.scandir"):  # glob uses the second
            # No listing shows a file that is kept in memory, so finding another file makes up for nothing.
            self._missed(os.path.join(_absolute(arguments[0] or "."), "kept.files" * bool(self.written)))
        elif event == "open" and not arguments[2] & WRITING and (path := _absolute(arguments[0])):
            if path in self.handed_in:
                self._found(_name(path), ANY_FILE)
            elif not path.endswith(">"):  # Python looks for "<string>" to quote a syntax error
                self._missed(path)

    def _missed(self, path: str) -> None:
        is_inside = path.startswith(self.folder)
        if path and (is_inside or not path.startswith(self.libraries)) and is_students_doing():
            is_refused = not is_inside and (path.startswith("/proc/") or os.access(path, os.F_OK))
            self.notice(Notice.FORBIDDEN if is_refused else Notice.NO_FILE, _name(path))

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
        return Path(path).read_bytes() if path in self.handed_in else b""


def _absolute(file: object) -> str:
    return os.path.abspath(os.fsdecode(file)) if isinstance(file, str | bytes | os.PathLike) else ""


def _name(path: str) -> str:
    """A file's name, whatever its case, and without the number that a second upload or download gets."""
    name = re.split(r"[/\\]", path)[-1].casefold()
    return re.sub(r"(-[0-9]{1,2}| ?\([0-9]+\))(?=\.\w+$)", "", name) if "." in name else ANY_FILE
