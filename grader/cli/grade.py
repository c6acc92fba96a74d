"""`grader grade`: calls the pipeline, and prints what it did."""

import sys
from collections.abc import Iterator
from functools import partial

import typer

from grader.core.errors import GraderError, UsageError
from grader.core.records.notes import Kind
from grader.core.records.results import Results
from grader.core.text import printable
from grader.course.folder import Course
from grader.engine.pipeline.class_grader import has_grader_fault
from grader.engine.pipeline.grading import GradingRun, grade_class
from grader.engine.pipeline.request import Request
from grader.engine.reporting import terminal
from grader.engine.reporting.changes import changed_grades, changed_rules
from grader.engine.reporting.platforms import platform_files
from grader.engine.reporting.wording import ENGLISH, note_text

MOST_UNMARKED = 10  # named one by one
WAITING = "Another `grader grade` is running in this course. Waiting for it to end."


def grade_and_show(request: Request) -> None:
    """Grades the course in the current directory. Raises afterwards if something needs correcting."""
    run = grade_with_progress(Course.here(), request)
    _show(run)
    if any(map(has_grader_fault, run.results.students)):
        raise GraderError("some agents could not be played, and their scores are empty.")
    if run.results.problems:
        problems = "\n".join(map(printable, run.results.problems))
        raise UsageError(f"\n{problems}\nEverything else was graded and saved. Correct this and run again.")


def grade_with_progress(course: Course, request: Request) -> GradingRun:
    """Grades a course with a progress bar, and asks what the pipeline needs to know."""
    with terminal.progress_bar() as progress:
        return grade_class(
            course,
            request,
            progress=progress,
            on_wait=partial(print, WAITING, flush=True),
            notify=print,
            accept_no_sandbox=_ask_to_go_on,
        )


def _ask_to_go_on(warning: str) -> bool:
    return sys.stdin.isatty() and typer.confirm(f"{warning}\nGrade anyway?")


def _show(run: GradingRun) -> None:
    results, earlier = run.results, run.earlier
    terminal.show_class(results, run.only)
    if earlier:
        grades = changed_grades(earlier, results) or ["No grade changed."]
        terminal.show_list("Since the last run", changed_rules(earlier, results) + grades)
    terminal.show_list(
        "Given twice, and the later counts", sorted(_given_twice(results) - _given_twice(earlier))
    )
    absent = (f"{student.student_id} {student.name}" for student in results.absent)
    terminal.show_list("Not handed in, or not yet identified", absent)
    if not results.is_sample:
        sheet = run.decisions.marks.file or "marks.csv"
        terminal.show_list(f"Answers not yet marked with `grader mark` or in {sheet}", _unmarked(results))
    terminal.show_list("Files", _files(run))
    if results.is_rough:
        terminal.show_rough(results, earlier)
    terminal.show_looks(results)


def _given_twice(results: Results | None) -> set[str]:
    notes = ((student, note) for student in (results.students if results else ()) for note in student.flags)
    return {
        f"{s.submission}: {note_text(note, ENGLISH)}" for s, note in notes if note.kind == Kind.GIVEN_TWICE
    }


def _unmarked(results: Results) -> list[str]:
    names = [
        student.submission
        for student in results.students
        if any(note.kind in (Kind.UNMARKED, Kind.PARTLY_MARKED) for note in student.flags)
        and not student.is_superseded
    ]
    return names if len(names) <= MOST_UNMARKED else [f"{len(names)} of {len(results.students)} submissions"]


def _files(run: GradingRun) -> Iterator[str]:
    out, marks = run.out, run.decisions.marks
    yield f"Class page: {out / 'index.html'}"
    yield f"Grades: {out / 'grades.csv'} and grades.xlsx"
    for file in platform_files(run.results, run.decisions, ENGLISH):
        place = f"{out / file.name}. " if file.text else ""
        yield f"For {file.platform}: {place}{file.remark}"
    yield f"Feedback: {out / 'feedback'}"
    for name in run.started_files:
        yield f"For you to fill in: {name}"
    if run.history:
        yield f"Earlier results: {run.history}"
    if marks.ignored:
        yield f"Not read in {marks.file}: {', '.join(marks.ignored)}"
    for name, encoding in ((marks.file, marks.encoding), ("The roster", run.decisions.roster.encoding)):
        if encoding:
            yield f"{name} was read as {encoding}."
