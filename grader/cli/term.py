"""`grader term`: works out the term in the current folder, and prints where it stands."""

from pathlib import Path

from grader.cli.grade import grade_with_progress
from grader.core.text import some
from grader.course.folder import Course
from grader.course.lock import locked
from grader.course.term import TERM_FILE, homeworks_of, naming, start_term
from grader.engine.pipeline.earlier_runs import RESULTS
from grader.engine.pipeline.term import read_term
from grader.engine.reporting import terminal
from grader.engine.reporting.changes import changed_grades, changed_rules
from grader.engine.reporting.term import Term, publish_term
from grader.engine.reporting.term_canvas import term_canvas
from grader.engine.reporting.wording import ENGLISH
from grader.engine.scoring.term import Homework
from grader.marking.regrading import first_request
from grader.messages import say


def show_term(grades_again: bool, no_sandbox: bool) -> None:
    """Publishes the term. With `grades_again`, first grades each homework that has changed."""
    folder = Path()
    if start_term(folder):
        print(_say("started", file=TERM_FILE))
    if not (courses := homeworks_of(folder)):
        print(_say("empty"))
        return
    with locked(courses[0], name="term"):
        term = read_term(folder, courses)
        if grades_again:
            for course in (
                c for c, homework in zip(courses, term.homeworks, strict=True) if homework.changed
            ):
                _grade_again(course, no_sandbox)
            term = read_term(folder, courses)
        canvas, remarks = term_canvas(term)
        history = publish_term(term, canvas, folder / RESULTS)

    with_total = sum(standing.total is not None for standing in term.standings)
    terminal.show_list(_say("homeworks"), (_line(term, homework) for homework in term.homeworks))
    print(_say("summary", totals=with_total, all=len(term.standings), behind=len(term.behind)))
    files = [_say("files.page"), _say("files.grades")]
    terminal.show_list(
        _say("files.title"), files + ([_say("files.edited", folder=history)] if history else [])
    )
    terminal.show_list(_say("files.canvas" if canvas else "files.no_canvas"), remarks)
    terminal.show_list(_say("roster"), term.roster.problems)


def _grade_again(course: Course, no_sandbox: bool) -> None:
    with naming(course.folder):
        run = grade_with_progress(course, first_request(course, no_sandbox))
    earlier, results = run.earlier or run.results, run.results
    lines = [*changed_rules(earlier, results), *(changed_grades(earlier, results) or [_say("no_change")])]
    terminal.show_list(_say("graded_again", name=course.folder.name), [*lines, *results.problems])


def _line(term: Term, homework: Homework) -> str:
    step = " " + _say("grade_again", files=some(homework.changed)) if homework.changed else ""
    return f"{homework.name}: {term.state(homework, ENGLISH)}.{step}"


def _say(key: str, /, **values: object) -> str:
    return say(f"instructor/term.{key}", ENGLISH, **values)
