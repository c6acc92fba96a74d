"""A term: a folder that holds a term.toml, and a course folder for each homework."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from pydantic import Field

from grader.assignment import Section
from grader.core.errors import UsageError
from grader.core.files import write_atomically
from grader.core.settings import SETTINGS_FILE, load_settings
from grader.core.toml_files import load_toml
from grader.course.folder import Course, starter
from grader.course.starting_files import render
from grader.messages import mistake

TERM_FILE = "term.toml"


class TermSettings(Section):
    """The whole of term.toml."""

    drop_lowest: int = Field(0, ge=0)
    free_late_days: float = Field(0, ge=0)
    weights: dict[str, Annotated[float, Field(ge=0, le=1e6, strict=True)]] = Field(default_factory=dict)


def term_of(homework: Path) -> Path | None:
    """The term that a homework's folder is directly in, if any. The folder need not exist yet."""
    above = homework.resolve().parent
    return above if (above / TERM_FILE).is_file() else None


def homework_folders(term: Path) -> list[Path]:
    """The term's homeworks by name, with hw2 before hw10. A link to one of them is not another."""
    found = [path.parent for path in term.glob(f"[!.]*/{SETTINGS_FILE}")]
    own = [folder for folder in found if not (folder.is_symlink() and term.samefile(folder.resolve().parent))]
    return sorted(own, key=lambda folder: re.sub("[0-9]+", lambda n: n[0].zfill(20), folder.name.casefold()))


def homeworks_of(term: Path) -> list[Course]:
    """The term's homeworks by deadline, and then those that have none. Raises UsageError for a mistake."""
    courses = []
    for folder in homework_folders(term):
        with naming(folder):
            courses.append(Course(folder, load_settings(folder)))
    return sorted(courses, key=lambda course: str(course.settings.course.deadline or "never"))


@contextmanager
def naming(homework: Path) -> Iterator[None]:
    """Says which homework a mistake is in."""
    try:
        yield
    except UsageError as error:
        raise UsageError(mistake("at", place=homework.name, problem=error.args[0])) from None


def start_term(folder: Path) -> bool:
    """Makes the folder a term, unless it is one. Gives whether it did. Raises UsageError for a homework's."""
    if (folder / SETTINGS_FILE).exists():
        raise UsageError(mistake("not_a_term"))
    if (folder / TERM_FILE).exists():
        return False
    names = [json.dumps(homework.name, ensure_ascii=False) for homework in homework_folders(folder)]
    template = Path(__file__).parent / "templates" / f"{TERM_FILE}.j2"
    write_atomically(folder / TERM_FILE, render(template, names=names or ["hw1"]))
    if not (folder / ".gitignore").exists():
        write_atomically(folder / ".gitignore", starter(".gitignore").read_bytes())
    return True


def load_term(folder: Path, courses: Sequence[Course]) -> TermSettings:
    """The settings, with a weight for each of these homeworks. Raises UsageError for a mistake."""
    rules, names = load_toml(folder / TERM_FILE, TermSettings), [course.folder.name for course in courses]
    weights = rules.weights or dict.fromkeys(names, 1.0)
    if strays := [name for name in weights if name not in names]:
        raise UsageError(mistake("stray_weight", file=TERM_FILE, name=strays[0], names=", ".join(names)))
    if lacking := [name for name in names if name not in weights]:
        raise UsageError(mistake("no_weight", file=TERM_FILE, names=", ".join(lacking)))
    if not any(weights.values()):
        raise UsageError(mistake("no_weights", file=TERM_FILE))
    if len({course.settings.course.id_digits for course in courses}) > 1:
        raise UsageError(mistake("other_digits"))
    return rules.model_copy(update={"weights": weights})


def own_or_shared(homework: Path, name: str) -> Path:
    """The homework's file of that name, or its term's if only the term has one."""
    term = term_of(homework)
    is_shared = term and (term / name).exists() and not (homework / name).exists()
    return term / name if term and is_shared else homework / name
