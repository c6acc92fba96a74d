"""`grader questions`."""

from grader.core.text import printable
from grader.course.folder import Course
from grader.course.question_folder import (
    newer_edition,
    outdated,
    questions_as_marked,
    record_edition,
    rubric_warnings,
    update_questions,
    write_questions,
)
from grader.course.questions import QUESTIONS_FOLDER, shares
from grader.student.pdf.questions import misprints


def show_questions(update: bool, edition: int | None) -> None:
    """Write questions/ if it is missing, or else check it. Then list the questions as they are read."""
    course = Course.here()
    course.hide_from_git()
    if edition is not None:
        record_edition(course, edition)
        print(f"This course now has edition {edition}. Run `grader release` again, to give it to students.")
        if (course.folder / QUESTIONS_FOLDER).exists():
            _update(course, edition)
    elif write_questions(course):
        print(f"Wrote {QUESTIONS_FOLDER}/. Edit, add or remove its files, then run this again to check them.")
    elif not update:
        print(f"Read {QUESTIONS_FOLDER}/, and changed no question.")
    elif not outdated(course):
        print(f"{QUESTIONS_FOLDER}/ was written for these settings, so nothing was changed.")
    else:
        _update(course, None)

    course = Course.here()  # as its files now stand
    questions = questions_as_marked(course)
    width, share = max(map(len, ["Question", *questions])), shares(questions)
    print(f"\n     {'Question':{width}}  Share  Words  Items  Title")
    for number, (key, question) in enumerate(questions.items(), start=1):
        figures = f"{share[key]:5.1%}  {question.words or '-':>5}  {len(question.rubric.items):5}"
        print(f"{number:3}  {key:{width}}  {figures}  {printable(question.title)}")
    edited = [
        f"The rubric of {key} was changed on the marking pages. That one counts, and not its file's."
        for key, question in questions.items()
        if question != course.questions[key]
    ]
    warnings = [*edited, *rubric_warnings(course.questions), *misprints(course), outdated(course)]
    for warning in filter(None, [*warnings, newer_edition(course)]):
        print(f"\n{warning}")


def _update(course: Course, edition: int | None) -> None:
    kept = update_questions(course, edition)
    print(f"Rewrote {QUESTIONS_FOLDER}/ for the settings as they are now.")
    for key, parts in kept.items():
        print(f"  Check what you wrote in {key}.md: {', '.join(parts).replace('_', ' ')}")
