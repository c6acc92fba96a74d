"""The results folder. A run replaces what is in it all at once, and keeps what it replaces."""

import hashlib
import json
import shutil
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from grader.core.cache import adapter
from grader.core.errors import UsageError
from grader.core.files import write_atomically
from grader.core.records.results import FORMAT, Results
from grader.engine.reporting.migration import from_format_1, from_format_2
from grader.engine.reporting.swap import draft_in, swap_in
from grader.messages import mistake

RESULTS_FILE = "results.json"
TERM_SHEET = "term.csv"  # in the results folder of a term
MANIFEST = ".written.json"  # the hash of each output as it was written
HISTORY = "history"
TO_IMPORT = ("canvas.csv", "moodle.csv")
TO_SEND = (*TO_IMPORT, "feedback/*.txt")
ALWAYS_KEPT = (RESULTS_FILE, "grades.csv")


class DamagedResultsError(UsageError):
    """results.json is there, but cannot be read."""


class InUseError(UsageError, OSError):
    """Another program has an output open. As with a full disk, it is worth trying again."""


@dataclass(frozen=True)
class _Stored:
    """All that every format of results.json has."""

    format: int


def load_results(folder: Path) -> Results:
    """Read results.json, of this format or an earlier one.

    Raises UsageError if it is missing or from a newer grader, and DamagedResultsError if it is damaged.
    """
    path = folder / RESULTS_FILE
    try:
        content = path.read_bytes()
        stored_format = adapter(_Stored).validate_json(content).format
        if stored_format > FORMAT:
            raise UsageError(f"{path} was written by a newer grader. Upgrade this one.")
        if stored_format < FORMAT:
            content = from_format_1(content) if stored_format == 1 else from_format_2(content)
        return adapter(Results).validate_json(content)
    except FileNotFoundError:
        raise UsageError(f"There is no {path}. Run `grader grade` first.") from None
    except (ValueError, KeyError, TypeError):
        raise DamagedResultsError(f"{path} is damaged. Run `grader grade` on the whole class.") from None


def publish(
    results: Results, out: Path, write_outputs: Callable[[Path], None], keep_earlier: bool = True
) -> Path | None:
    """Replace the outputs in `out`, in one step, by results.json and what `write_outputs` puts in a draft.

    Returns what `replace_outputs` does.
    """

    def write(draft: Path) -> None:
        write_atomically(draft / RESULTS_FILE, adapter(Results).dump_json(results) + b"\n")
        write_outputs(draft)

    return replace_outputs(out, write, RESULTS_FILE, keep_earlier)


def replace_outputs(
    out: Path, write: Callable[[Path], None], first: str, keep_earlier: bool = False
) -> Path | None:
    """Replace the outputs in `out` by what `write` puts in a draft. The file `first` is never missing.

    Files edited by hand, and with `keep_earlier` earlier results that differ, are kept in a new folder of
    history/. Returns that folder, or None if there was nothing to keep.
    """
    with draft_in(out) as draft:
        write(draft)
        new = {p.relative_to(draft).as_posix(): _hash(p) for p in sorted(draft.rglob("*")) if p.is_file()}
        written = _manifest(out)
        old = {name: _hash(out / name) for name in sorted({*written, *new}) if (out / name).is_file()}
        for name in old:
            _require_free(out / name)
        regraded = keep_earlier and old.get(RESULTS_FILE) != new[RESULTS_FILE]
        to_keep = []
        for name, digest in old.items():
            edited_by_hand = digest not in (written.get(name), new.get(name))
            if edited_by_hand or (regraded and name in ALWAYS_KEPT):
                to_keep.append(name)
        (draft / MANIFEST).write_text(json.dumps(new))
        others = [name for name in new if name != first]
        with _uninterrupted():
            history = _keep(out, to_keep, draft / HISTORY) if to_keep else None
            swap_in(out, [*old, MANIFEST], [first, MANIFEST, *others])
    return history


def _require_free(path: Path) -> None:
    """Windows can neither delete nor rename a file that is open in Excel. This changes nothing."""
    try:
        path.rename(path)
    except PermissionError:
        raise InUseError(mistake("in_use", file=path)) from None


def _manifest(out: Path) -> dict[str, str]:
    """The hash of each file as the last run wrote it, by path. Paths that lead outside `out` are ignored."""
    with suppress(OSError, ValueError):
        written = adapter(dict[str, str]).validate_json((out / MANIFEST).read_bytes())
        return {
            name: digest
            for name, digest in written.items()
            if out.resolve() in (out / name).resolve().parents
        }
    # With the manifest lost, what could be sent by mistake must still go. It is kept as if it were edited.
    patterns = TO_SEND if any((out / name).exists() for name in (RESULTS_FILE, TERM_SHEET)) else ()
    return {path.relative_to(out).as_posix(): "" for pattern in patterns for path in out.glob(pattern)}


def _keep(out: Path, names: list[str], draft: Path) -> Path:
    """Copy these files to a new folder of history/, and return it. It is built in `draft` and then moved."""
    for name in names:
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(out / name, draft / name)
    stamp = datetime.now().strftime("%Y-%m-%d_%H%M%S")
    folder, number = out / HISTORY / stamp, 0
    while folder.exists():
        number += 1
        folder = out / HISTORY / f"{stamp}_{number}"
    folder.parent.mkdir(exist_ok=True)
    return draft.rename(folder)


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """By now the run is all but over, so it may as well finish."""
    # Only the main thread may set handlers, and only it is interrupted by them.
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
