"""What is typed beside a remedy's button, as the value that is saved."""

import ast
from typing import NoReturn

from flask import request

from grader.core.errors import UsageError
from grader.core.records.decisions import id_decision
from grader.core.records.marks import TOP
from grader.core.records.results import SubmissionResult
from grader.core.text import as_id, unix_newlines
from grader.engine.intake.downloads.identity import typed_ids
from grader.engine.reporting.remedies import Ask, Remedy
from grader.marking.views.common import marker, now, typed_number, typed_text, words

MOST_ADAPTER_CHARACTERS = 50_000
MOST_ANSWER_CHARACTERS = 1500  # with its title and closing, it fits in one message


def typed_for(remedy: Remedy, student: SubmissionResult | None) -> object:
    """The value that the remedy asks for, if any. Raises UsageError if it is missing or wrong."""
    text = request.form.get("text", "")
    match remedy.ask:
        case Ask.ID:
            return id_decision([_id(each) for each in typed_ids([text]) or [""]])
        case Ask.NAME:
            return typed_text(text) or _refuse("empty")
        case Ask.REVIEW:
            return typed_text(text) or words("offer.seen_by", marker=marker())
        case Ask.SCORE:
            return typed_number(request.form["score"], 0, TOP), typed_text(text) or _refuse("reason")
        case Ask.SUBMISSION:
            whole = now().snapshot.works.get(text)
            is_another = student and text != student.submission
            return whole.key if whole and is_another else _refuse("submission", text=text[:80])
        case Ask.ANSWER:
            if len(answer := typed_text(text)) > MOST_ANSWER_CHARACTERS:
                _refuse("too_long", most=MOST_ANSWER_CHARACTERS)
            return answer or _refuse("empty")
        case Ask.ADAPTER:
            return _adapter(unix_newlines(text))
    return None


def _id(text: str) -> str:
    """A short one may have lost its zeros or another digit, and only the instructor knows which."""
    digits = now().results.settings.course.id_digits
    student_id = as_id(text, digits)
    return student_id if student_id and len(text) >= digits else _refuse("id", text=text[:40], digits=digits)


def _adapter(source: str) -> str:
    if len(source) > MOST_ADAPTER_CHARACTERS:
        _refuse("too_long", most=MOST_ADAPTER_CHARACTERS)
    try:
        return source if ast.parse(source, "adapter").body else _refuse("empty")
    except (SyntaxError, ValueError) as error:
        _refuse("adapter", cause=error)


def _refuse(key: str, /, **values: object) -> NoReturn:
    raise UsageError(words(f"error.{key}", **values))
