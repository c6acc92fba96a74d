"""Replaces many files of a folder in one step, so that a killed process leaves all old or all new."""

import ctypes
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

DRAFT = ".grader-draft"
AT_FDCWD, RENAME_EXCHANGE = -100, 2  # of Linux's renameat2


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """An empty folder for the new files. What a killed run left behind is cleared first."""
    folder = folder.resolve()
    _clear(folder)
    try:
        (folder / DRAFT).mkdir()
        yield folder / DRAFT
    finally:
        _clear(folder)


def swap_in(folder: Path, old: Sequence[str], new: Sequence[str]) -> None:
    """Puts the draft's files `new` in place of `old`. The first of `new` is never missing, if it was there.

    A twin of the folder stands in for it meanwhile. The folder itself then comes back, since a shell or
    a file manager may have it open.
    """
    folder = folder.resolve()
    twin = _twin_of(folder)
    if _twin_stands_in(folder, old, new):
        _update(twin, twin / DRAFT, old, new, os.replace)  # the original has the twin's name for now
        _exchange(folder, twin)
    else:
        _update(folder, folder / DRAFT, old, new, os.replace)


def _twin_stands_in(folder: Path, old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether an up-to-date twin could be made, and has changed places with the folder."""
    if sys.platform != "linux" or os.path.ismount(folder) or Path.cwd().is_relative_to(folder):
        return False
    twin, but_the_draft = _twin_of(folder), shutil.ignore_patterns(DRAFT)
    try:
        twin.mkdir(mode=0o700)
        shutil.copytree(
            folder, twin, symlinks=True, ignore=but_the_draft, copy_function=os.link, dirs_exist_ok=True
        )
        _update(twin, folder / DRAFT, old, new, _link_over)
        _exchange(folder, twin)
    except OSError:  # no hard links here, no exchange, or no right to write beside the folder
        return False
    return True


def _update(
    folder: Path, draft: Path, old: Sequence[str], new: Sequence[str], put: Callable[[Path, Path], None]
) -> None:
    """Remove `old`, then `put` each of `new`, so that the two never mix even where there is no twin."""
    for name in old:
        if name != new[0]:
            (folder / name).unlink(missing_ok=True)
    for name in new:
        (folder / name).parent.mkdir(exist_ok=True)
        put(draft / name, folder / name)


def _link_over(source: Path, target: Path) -> None:
    target.unlink(missing_ok=True)
    os.link(source, target)


def _exchange(one: Path, other: Path) -> None:
    rename = getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)
    if rename is None:
        raise OSError("this system cannot exchange two folders")
    if rename(AT_FDCWD, bytes(one), AT_FDCWD, bytes(other), RENAME_EXCHANGE):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(one))


def _twin_of(folder: Path) -> Path:
    return folder.parent / f".{folder.name}.grader-twin"


def _clear(folder: Path) -> None:
    for leftover in (_twin_of(folder), folder / DRAFT):
        for inner, _, _ in os.walk(leftover):
            if not os.access(inner, os.W_OK):  # the twin of a read-only folder is read-only
                os.chmod(inner, 0o700)
        shutil.rmtree(leftover, ignore_errors=True)
