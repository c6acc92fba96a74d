"""Making a course folder."""

import json
import re
import tomllib
from pathlib import Path

from grader.assignment import ASSIGNMENTS, assignment_type
from grader.core.errors import UsageError
from grader.core.files import PACKAGE, write_atomically
from grader.core.settings import SETTINGS_FILE, Settings, load_settings
from grader.core.text import read_text, suggest, unix_newlines
from grader.course.folder import REPORT_TEMPLATE, TEMPLATE_FOLDER, TEXTS, Course, starter
from grader.course.question_folder import carried_over
from grader.course.starting_files import starting_files
from grader.course.term import homeworks_of, term_of

CUSTOM = "custom"  # for --assignment: a copy of the example, for the instructor to rewrite
GYM = "gym"  # for --assignment too; cli/new.py puts that one together
DATE_LINE = re.compile(r"""^[ \t]*(?:course\.)?["']?(?:deadline|exam)["']?[ \t]*=[ \t]*["']?[0-9]""", re.M)
# The rest of [course] is the term's.
OF_ONE_HOMEWORK = {"title", "deadline", "exam", "team_size", "canvas_column"}


def new_course(
    folder: Path, old: Path | None, assignment: str | None = None, origin: Path | None = None
) -> Course:
    """Makes a course in an empty or new folder, with a secret of its own.

    With `old`, its settings, texts, questions, template/ and own assignment carry over. Its dates, secret,
    submissions, marks and results never do. Without, it starts from the folder `origin`, if one is given,
    and follows its term's last homework, if there is one.
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} already exists and is not an empty folder. Choose another name.")
    term = None if old else term_of(folder)
    earlier = homeworks_of(term) if term else []
    origin = old or origin or _settings_folder(assignment)
    if not (origin / SETTINGS_FILE).is_file():
        raise UsageError(f"{origin} is not a course folder: it has no {SETTINGS_FILE}.")
    settings = load_settings(origin)
    if assignment not in (None, *((CUSTOM, GYM) if settings.own else (settings.assignment,))):
        raise UsageError(f"{old} is a course on {settings.assignment}. Leave out --from or --assignment.")

    copies = {
        SETTINGS_FILE: origin / SETTINGS_FILE,
        ".gitignore": starter(".gitignore"),
        REPORT_TEMPLATE: starter(REPORT_TEMPLATE),
        **{name: old / name for name in TEXTS if old and (old / name).is_file()},
    }
    files = settings.own.source.in_course() if settings.own else {}
    if old:
        given_out = (path for path in (old / TEMPLATE_FOLDER).rglob("*") if path.is_file())
        copies |= {path.relative_to(old).as_posix(): path for path in given_out}
        files |= carried_over(Course(old, settings))
    files |= {name: path.read_bytes() for name, path in copies.items()}
    if settings.course.deadline or settings.course.exam:
        files[SETTINGS_FILE] = _without_dates(origin / SETTINGS_FILE).encode()
    if earlier:
        files[SETTINGS_FILE] = _following(earlier[-1].settings, origin / SETTINGS_FILE).encode()
    for name, content in files.items():
        write_atomically(folder / name, content)
    (folder / "submissions").mkdir()
    course = Course(folder, load_settings(folder))
    if not settings.own:  # whose next edit would outdate its stubs and answer files
        for name, content in starting_files(course.settings, course.questions).items():
            write_atomically(folder / name, content)
    course.draw_secret()
    return course


def _without_dates(path: Path) -> str:
    """The settings with the deadline and the exam's date made comments."""
    text = DATE_LINE.sub(r"# \g<0>", unix_newlines(read_text(path).text))
    if tomllib.loads(text).get("course", {}).keys() & {"deadline", "exam"}:
        raise UsageError(f"{path}: put deadline and exam on lines of their own, so that they can be cleared.")
    return text


def _following(earlier: Settings, shipped: Path) -> str:
    """The shipped settings and their comments, with an earlier homework's course, language and policies."""
    tables = {
        "": {"language": earlier.language},
        "[course]": earlier.course.model_dump(exclude=OF_ONE_HOMEWORK),
        "[scoring]": {"pass_mark": earlier.scoring.pass_mark},
        "[late]": earlier.late.model_dump(),
        "[exam]": earlier.exam.model_dump(),
    }
    lines, values = [], tables[""]
    for line in shipped.read_text("utf-8").splitlines():
        values = tables.get(line, {}) if line.startswith("[") else values
        setting, _, comment = line.partition("  # ")
        if (key := setting.partition(" = ")[0]) in values:
            setting = f"{key} = {json.dumps(values[key], ensure_ascii=False)}".ljust(len(setting))
            line = f"{setting}  # {comment}"
        lines.append(line + "\n")
    return "".join(lines)


def _settings_folder(assignment: str | None) -> Path:
    """Where the first settings of a course on that assignment are."""
    if assignment is None:
        return starter("")
    if assignment == CUSTOM:
        return PACKAGE / "example"
    if assignment not in ASSIGNMENTS:
        choices = suggest(assignment, [*ASSIGNMENTS, GYM, CUSTOM])
        raise UsageError(f"There is no assignment called {assignment}. {choices}")
    own = assignment_type(assignment).folder
    return own if (own / SETTINGS_FILE).is_file() else starter("")
