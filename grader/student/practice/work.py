"""The code that a student means to hand in, whether it is in the stubs or in the notebook."""

import json
import re
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from grader.core.errors import UsageError
from grader.core.records.notes import Kind
from grader.core.records.submission import Source, Submission
from grader.core.text import printable
from grader.course.folder import AGENTS_FOLDER, Course
from grader.engine.intake.code.agents import find_agents
from grader.engine.intake.downloads.folders import as_part, read_parts
from grader.engine.intake.notebooks import is_notebook
from grader.engine.reporting.wording import note_text
from grader.messages import say


def read_work(course: Course, path: Path | None = None, use: Source | None = None) -> Submission:
    """What `read_everything` reads, less one version if the stubs and a notebook hold different agents.

    `use` says which version counts. Without it the student is asked, or, with no terminal, UsageError is
    raised.
    """
    work = read_everything(course, path)
    return replace(work, files=_one_version(course, dict(work.files), use))


def read_one_file(course: Course, path: Path) -> Submission:
    """A Python file, with the modules that it may import and the data files from its own folder.

    A file outside student_agents/ is read alone, since its folder could hold anything.
    """
    folder = (course.folder / AGENTS_FOLDER).resolve()
    if not (path.is_file() and path.resolve().is_relative_to(folder)):
        return read_everything(course, path)
    work = read_everything(course)
    own = f"{AGENTS_FOLDER}/{path.resolve().relative_to(folder).as_posix()}"
    left = {name: content for name, content in work.files.items() if not is_notebook(content)}
    kept = {name: left.pop(name) for name in [*left] if name == own or not name.endswith(".py")}
    while named := [name for name in left if _is_named(name, kept)]:
        kept |= {name: left.pop(name) for name in named}
    return replace(work, files=kept)


def _is_named(module: str, files: dict[str, bytes]) -> bool:
    """Whether the Python among `files` mentions the module, or a package that holds it."""
    names = b"|".join(re.escape(part.encode()) for part in module.removesuffix(".py").split("/")[1:])
    return any(
        re.search(rb"(?<!\w)(%b)(?!\w)" % names, c) for name, c in files.items() if name.endswith(".py")
    )


def read_everything(course: Course, path: Path | None = None) -> Submission:
    """The files at `path`, by default student_agents/, named as they will be in the submission.

    Notebooks lose their outputs. Raises UsageError if nothing can be read.
    """
    language, place = course.settings.language, path or course.folder / AGENTS_FOLDER
    if not place.exists():
        raise UsageError(say("check.no_such_path", language, path=place))
    part = as_part(path.resolve()) if path else (AGENTS_FOLDER, place.resolve())
    work = read_parts(place.name, [part])
    if work.notes and not work.files:
        raise UsageError("\n".join(note_text(note, language) for note in work.notes))
    files = {name: _without_outputs(c) if is_notebook(c) else c for name, c in work.files.items()}
    return replace(work, files=files if path else _without_old_reports(files))


def _without_old_reports(files: dict[str, bytes]) -> dict[str, bytes]:
    """Leave out what came from an earlier report, which intake unpacks into a folder or in place."""
    forms = (re.fullmatch(r"(|.*(?:\.pdf|/handin\.zip)/)student\.toml", name, re.I) for name in files)
    reports = tuple(form[1] for form in forms if form)
    return {name: content for name, content in files.items() if not name.startswith(reports)}


def _one_version(course: Course, files: dict[str, bytes], use: Source | None) -> dict[str, bytes]:
    assignment = course.settings.load_assignment()
    notebooks = {name: content for name, content in files.items() if is_notebook(content)}
    plain = {name: content for name, content in files.items() if name not in notebooks}
    if not notebooks:
        return files
    unclear = _ambiguous(course, files) - _ambiguous(course, plain)
    if not unclear:
        return files
    rivals = {
        found.program.file
        for level, found in find_agents(plain, assignment).items()
        if level in unclear and found.program
    }
    if not rivals:  # the versions are in two notebooks, and a note says so
        return files
    use = use or _ask(course, sorted(rivals), sorted(notebooks))
    if use == Source.STUBS:
        kept = plain
    else:
        kept = {name: content for name, content in files.items() if name not in rivals}
    _require_no_agent_lost(course, files, kept, use)
    return kept


def _require_no_agent_lost(
    course: Course, files: dict[str, bytes], kept: dict[str, bytes], use: Source
) -> None:
    before, after = (find_agents(version, course.settings.load_assignment()) for version in (files, kept))
    lost = [
        f"{found.program.function} ({found.program.file})"
        for level, found in before.items()
        if found.program and not after[level].program
    ]
    if lost:
        raise UsageError(
            say("check.left_out", course.settings.language, use=use, agents=printable(", ".join(lost)))
        )


def _ambiguous(course: Course, files: dict[str, bytes]) -> set[str]:
    """The levels for which these files hold more than one agent."""

    def find() -> set[str]:
        found_agents = find_agents(files, course.settings.load_assignment())
        return {
            level
            for level, found in found_agents.items()
            if any(note.kind == Kind.AMBIGUOUS for note in found.notes)
        }

    return course.cache().get_or_compute(set[str], ("ambiguous", course.settings.assignment, files), find)


def _ask(course: Course, stubs: list[str], notebooks: list[str]) -> Source:
    language = course.settings.language
    both = say("check.both", language, stubs=", ".join(stubs), notebook=", ".join(notebooks))
    choices = {"1": Source.STUBS, "2": Source.NOTEBOOK}
    with suppress(EOFError):
        while sys.stdin.isatty():
            if choice := choices.get(input(f"{both}\n{say('check.which', language)} ").strip()):
                return choice
    raise UsageError(f"{both} {say('check.choose', language)}")


def _without_outputs(notebook: bytes) -> bytes:
    """The notebook without its stored outputs, which are most of its size and count for nothing."""
    # Plain JSON, since nbformat refuses a code cell that has no metadata, which this mends.
    with suppress(ValueError, LookupError, TypeError, RecursionError):  # intake reports a damaged one
        content = json.loads(notebook)
        for cell in content["cells"]:
            if cell["cell_type"] == "code":
                cell.update(outputs=[], execution_count=None, metadata={})
        content.get("metadata", {}).pop("widgets", None)
        return json.dumps(content, indent=1).encode()
    return notebook
