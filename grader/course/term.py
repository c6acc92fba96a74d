"""A term: a folder that holds a term.toml, and a course folder for each homework."""

import re
from pathlib import Path

from grader.core.settings import SETTINGS_FILE

TERM_FILE = "term.toml"


def term_of(homework: Path) -> Path | None:
    """The term that a homework's folder is directly in, if any. The folder need not exist yet."""
    above = homework.resolve().parent
    return above if (above / TERM_FILE).is_file() else None


def homework_folders(term: Path) -> list[Path]:
    """The term's homeworks by name, with hw2 before hw10. A link to one of them is not another."""
    found = [path.parent for path in term.glob(f"[!.]*/{SETTINGS_FILE}")]
    own = [folder for folder in found if not (folder.is_symlink() and term.samefile(folder.resolve().parent))]
    return sorted(own, key=lambda folder: re.sub("[0-9]+", lambda n: n[0].zfill(20), folder.name.casefold()))


def own_or_shared(homework: Path, name: str) -> Path:
    """The homework's file of that name, or its term's if only the term has one."""
    term = term_of(homework)
    is_shared = term and (term / name).exists() and not (homework / name).exists()
    return term / name if term and is_shared else homework / name
