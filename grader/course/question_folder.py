"""Writing a course's questions/ folder, and keeping it true to the rules that its questions quote."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from grader.assignment import Question
from grader.core.errors import UsageError
from grader.core.files import write_atomically
from grader.core.own_assignment import is_own
from grader.core.records.entries import Topic
from grader.core.settings import Settings
from grader.course.database import Database
from grader.course.editions import keeping_edition, newest_edition
from grader.course.folder import Course
from grader.course.questions import QUESTIONS_FOLDER, question_files, shipped_questions
from grader.course.rubric_edits import with_rubric_edits

WRITTEN_FOR = f"{QUESTIONS_FOLDER}/.written_for.json"


class WrittenFor(BaseModel):
    """The settings at the time when questions/ was written."""

    assignment: str
    language: str
    games: dict[str, Any]
    edition: int = 1


def questions_as_marked(course: Course) -> dict[str, Question]:
    """The course's questions, with any changes made to their rubrics on the marking pages."""
    return with_rubric_edits(course.questions, Database.of(course).latest())


def write_questions(course: Course) -> bool:
    """Make the questions/ folder, and say so. If it is there, none of its questions is touched."""
    folder, questions = course.folder / QUESTIONS_FOLDER, questions_as_marked(course)
    if folder.exists():
        if not (course.folder / WRITTEN_FOR).exists():  # it was made by hand
            write_atomically(course.folder / WRITTEN_FOR, _record(course.settings, course.edition))
        return False
    # In one step, since half of the files would read as a course with fewer questions.
    with tempfile.TemporaryDirectory(dir=course.private) as draft:
        for name, content in _folder_files(questions, course.settings, course.edition).items():
            write_atomically(Path(draft, name), content)
        Path(draft, QUESTIONS_FOLDER).rename(folder)
    return True


def carried_over(old: Course) -> dict[str, bytes]:
    """The questions/ folder of a course made from `old`; nothing if its questions are the assignment's."""
    questions = questions_as_marked(old)
    if not (old.folder / QUESTIONS_FOLDER).exists() and questions == old.questions:
        return {}
    return _folder_files(questions, *_written_for(old))


def outdated(course: Course) -> str:
    """A message that names the settings that have changed since questions/ was written; empty if none."""
    then, now = _quoted(_written_for(course)[0]), _quoted(course.settings)
    changes = [
        f"{name} was {json.dumps(then[name])} and is now {json.dumps(now[name])}"
        for name in now
        if then.get(name, now[name]) != now[name]
    ]
    if not changes:
        return ""
    return (
        f"{QUESTIONS_FOLDER}/ was written for other settings: {'; '.join(changes)}.\n"
        "To rewrite what you have not edited, and list what you have, run: grader questions --update"
    )


def newer_edition(course: Course) -> str:
    """A message that says how to take up the assignment's newest questions; empty if the course has them."""
    edition, newest = _written_for(course)[1], newest_edition(course.settings.load_assignment())
    if edition == newest:
        return ""
    return (
        f"This course keeps edition {edition} of the questions and rubrics. If your students have the "
        f"newest, or have not begun, run: grader questions --edition {newest}"
    )


def record_edition(course: Course, edition: int) -> None:
    """Make it the edition that the course keeps."""
    if not 1 <= edition <= (newest := newest_edition(course.settings.load_assignment())):
        raise UsageError(f"There is no edition {edition} of these questions. The newest is {newest}.")
    database = Database.of(course)
    database.require()
    database.add(keeping_edition(edition, database.latest(topics=[Topic.EDITION])))


def update_questions(course: Course, edition: int | None = None) -> dict[str, list[str]]:
    """Rewrite each part of questions/ that is still as it was written, for the settings as they are now.

    It stays of the same edition, unless one is given. Returns the parts that were kept, by question, for
    the instructor to check.
    """
    settings_then, edition_then = _written_for(course)
    edition = edition or edition_then
    then, now = shipped_questions(settings_then, edition_then), shipped_questions(course.settings, edition)
    questions, kept = {}, {}
    for key, question in course.questions.items():
        if key not in now and question == then.get(key):
            continue  # its game is no longer played
        parts = [part.name for part in fields(Question)]
        unedited = []
        if key in then and key in now:
            unedited = [part for part in parts if getattr(question, part) == getattr(then[key], part)]
        questions[key] = replace(question, **{part: getattr(now[key], part) for part in unedited})
        kept[key] = [part for part in parts if part not in (*unedited, "weight", "words", "shows_code")]
    questions |= {key: now[key] for key in now if key not in then and key not in questions}

    for key in course.questions.keys() - questions.keys():
        (course.folder / QUESTIONS_FOLDER / f"{key}.md").unlink()
    for name, content in _folder_files(questions, course.settings, edition).items():
        write_atomically(course.folder / name, content)
    return {key: parts for key, parts in kept.items() if parts}


def rubric_warnings(questions: Mapping[str, Question]) -> list[str]:
    """A line for each rubric whose items do not add up to its `out_of`, as when one was added or removed."""
    warnings = []
    for key, question in questions.items():
        points, out_of = question.rubric.most, question.rubric.out_of
        if question.rubric.items and not points:
            warnings.append(
                f"The rubric of {key} has no item that earns points, so its marks start from 0. "
                f'To take points off from full marks, add an item such as "- answered ({out_of:g}): Answers".'
            )
        elif question.rubric.items and abs(points - out_of) > 1e-9:
            warnings.append(
                f"The rubric of {key} gives {points:g} points in all, but is marked out of {out_of:g}. "
                f"If you did not mean that, delete its out_of line in {QUESTIONS_FOLDER}/{key}.md."
            )
    return warnings


def _folder_files(questions: Mapping[str, Question], settings: Settings, edition: int) -> dict[str, bytes]:
    return question_files(questions, settings.language) | {WRITTEN_FOR: _record(settings, edition)}


def _record(settings: Settings, edition: int) -> bytes:
    quoted = settings.model_dump(mode="json", include=set(WrittenFor.model_fields))
    return WrittenFor(**quoted, edition=edition).model_dump_json().encode()


def _quoted(settings: Settings) -> dict[str, object]:
    """The settings that a question's words may depend on."""
    return {"assignment": settings.assignment, "language": settings.language, **settings.games.model_dump()}


def _written_for(course: Course) -> tuple[Settings, int]:
    """The settings and the edition."""
    path = course.folder / WRITTEN_FOR
    if not path.is_file():
        return course.settings, course.edition
    try:
        stored = WrittenFor.model_validate_json(path.read_bytes())
        if course.settings.own and is_own(stored.assignment):  # it may have been renamed, or have lost a rule
            stored.assignment = course.settings.assignment
            rules = type(course.settings.games).model_fields
            stored.games = {name: value for name, value in stored.games.items() if name in rules}
        return Settings.model_validate(stored.model_dump(exclude={"edition"})), stored.edition
    except ValidationError:
        raise UsageError(
            f"{WRITTEN_FOR} cannot be read. Check that the questions fit assignment.toml, and delete it."
        ) from None
