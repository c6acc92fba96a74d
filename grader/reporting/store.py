"""The results folder. A run replaces what is in it all at once, and keeps what it replaces."""

import hashlib
import json
import shutil
import signal
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from grader.errors import UsageError
from grader.files import write_atomically
from grader.grading.cache import adapter
from grader.reporting.migration import from_format_1
from grader.scoring.results import FORMAT, Results

RESULTS_FILE = "results.json"
MANIFEST = ".written.json"  # the hash of each output as it was written
ALWAYS_KEPT = (RESULTS_FILE, "grades.csv")


class DamagedResultsError(UsageError):
    pass


def save_results(results: Results, folder: Path) -> None:
    write_atomically(folder / RESULTS_FILE, adapter(Results).dump_json(results) + b"\n")


def load_results(folder: Path) -> Results:
    path = folder / RESULTS_FILE
    try:
        content = path.read_bytes()
        stored_format = json.loads(content)["format"]
        if stored_format > FORMAT:
            raise UsageError(f"{path} was written by a newer grader. Upgrade this one.")
        if stored_format == 1:
            content = from_format_1(content)
        results: Results = adapter(Results).validate_json(content)
    except FileNotFoundError:
        raise UsageError(f"There is no {path}. Run `grader grade` first.") from None
    except (ValueError, KeyError, TypeError):
        raise DamagedResultsError(f"{path} is damaged. Run `grader grade` on the whole class.") from None
    return results


def publish(results: Results, out: Path, write_outputs: Callable[[Path], None]) -> Path | None:
    """Returns where the earlier results went, if they differ or were edited by hand."""
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=out) as folder:
        draft = Path(folder)
        save_results(results, draft)
        write_outputs(draft)
        new = {p.relative_to(draft).as_posix(): _hash(p) for p in sorted(draft.rglob("*")) if p.is_file()}
        written = _manifest(out)
        old = {name: _hash(out / name) for name in sorted({*written, *new}) if (out / name).is_file()}
        regraded = old.get(RESULTS_FILE) != new[RESULTS_FILE]
        to_keep = [
            name
            for name, digest in old.items()
            if digest not in (written.get(name), new.get(name)) or (regraded and name in ALWAYS_KEPT)
        ]
        with _uninterrupted():
            history = _keep(out, to_keep) if to_keep else None
            for name in sorted(new, key=lambda name: name == RESULTS_FILE):
                (out / name).parent.mkdir(exist_ok=True)
                (draft / name).replace(out / name)
            for name in old.keys() - new.keys():
                (out / name).unlink()
            write_atomically(out / MANIFEST, json.dumps(new))
    return history


def _manifest(out: Path) -> dict[str, str]:
    with suppress(OSError, ValueError):
        written: dict[str, str] = adapter(dict[str, str]).validate_json((out / MANIFEST).read_bytes())
        return {
            name: digest
            for name, digest in written.items()
            if out.resolve() in (out / name).resolve().parents
        }
    return {}


def _keep(out: Path, names: list[str]) -> Path:
    stamp = datetime.now().strftime("%Y-%m-%d_%H%M%S")
    folder = next(
        path for n in count() if not (path := out / "history" / f"{stamp}{f'_{n}' * bool(n)}").exists()
    )
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(out / name, folder / name)
    return folder


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """By now the run is all but over, and stopping would leave old and new files side by side."""
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
