"""The notebook's %%student and %%answer cells, which reach their files only when they are run."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from grader.core.errors import UsageError
from grader.core.text import decode, printable, unix_newlines
from grader.course.folder import ANSWERS_FOLDER, STUDENT_FILE, Course
from grader.engine.intake.answers.latex import is_unanswered, says_the_same
from grader.engine.intake.notebooks import typed_cells
from grader.messages import say
from grader.student.pdf.student import is_blank
from grader.student.practice.playing import choose


def answer_file(course: Course, line: str) -> str:
    """The path that `%%answer LINE` saves to: KEY.tex, or KEY.md if the line ends in .md.

    Raises UsageError if the line names no question.
    """
    typed = line.strip()
    suffix = ".md" if typed.endswith(".md") else ".tex"
    name = typed.removesuffix(".tex").removesuffix(".md")
    key = choose(name, course.prompts, course.settings.language)
    return f"{ANSWERS_FOLDER}/{key}{suffix}"


def saved_text(path: Path) -> str:
    """The text of the file that a cell saves to; empty if there is no such file."""
    return unix_newlines(decode(path.read_bytes()).text) if path.is_file() else ""


def cells_not_run(course: Course, files: Mapping[str, bytes]) -> Iterator[str]:
    """A sentence for each %%answer cell in `files` that says something that its file does not.

    Raises UsageError for such a %%student cell, since the ID is then in doubt.
    """

    def not_run(notebook: str, cell: str, file: str) -> str:
        values = {"notebook": notebook, "cell": cell, "file": file}
        return printable(say("answers.cell_not_run", course.settings.language, **values))

    for notebook, _, text in typed_cells(files, "student"):
        if not is_blank(text) and not says_the_same(saved_text(course.folder / STUDENT_FILE), text):
            raise UsageError(not_run(notebook, "%%student", STUDENT_FILE))
    for notebook, line, text in typed_cells(files, "answer"):
        file = ANSWERS_FOLDER
        with suppress(UsageError):  # running the cell will list the keys
            file = answer_file(course, line)
        if not is_unanswered(text) and not says_the_same(saved_text(course.folder / file), text):
            yield not_run(notebook, f"%%answer {line}", file)
