"""The screens on which looks are settled: one for the class, and one for each submission."""

import ast
from dataclasses import replace

from flask import Blueprint, request
from werkzeug import Response

from grader.core.errors import UsageError
from grader.core.records.decisions import id_decision
from grader.core.records.entries import Topic
from grader.core.records.marks import TOP
from grader.core.records.results import SubmissionResult
from grader.core.text import as_id, unix_newlines
from grader.course.database import ClashError
from grader.engine.intake.downloads.identity import typed_ids
from grader.engine.reporting.remedies import Ask, Remedy
from grader.marking.cells import Cells
from grader.marking.looks import Looks
from grader.marking.offers import Offer
from grader.marking.views.common import (
    asked_student,
    desk,
    go_to,
    marker,
    now,
    render,
    seen_version,
    typed_number,
    typed_text,
    words,
)

routes = Blueprint("settling", __name__)
PATIENCE = 6  # seconds that a page waits for the class to be played again after a decision
MOST_ADAPTER_CHARACTERS = 50_000


@routes.get("/settle")
def show_class() -> Response:
    """Everything that needs a look."""
    _wait_for_play()
    return render("settle", looks=Looks(now()), cells=Cells(now()))


@routes.get("/student")
def show_student() -> Response:
    """One submission: its total, its looks, and all that has been or may be decided about it."""
    _wait_for_play()
    student = now().snapshot.by_address.get(request.args.get("student", ""))
    if not student:  # it has just been joined to another
        return go_to("settle")
    return render(
        "student", student=now().students[student.submission], looks=Looks(now()), cells=Cells(now())
    )


@routes.post("/decide")
def decide() -> Response:
    """Saves the offer that the form names."""
    student = now().students[asked_student().submission] if request.form["student"] else None
    # An offer's name holds the hashes of its work, so one about work that has changed is not found.
    offer = next((o for o in Looks(now()).every_offer(student) if o.name == request.form["offer"]), None)
    if not offer:
        raise UsageError(words("error.settled"))
    _require_nobody_else(offer)
    typed, asks = _typed(offer.remedy, student), offer.remedy.ask
    entries = [replace(e, value=typed) if asks and e.value is not None else e for e in offer.entries]
    desk().live.database.save([replace(entry, version=now().version) for entry in entries], marker())
    if request.form["back"] == "student":
        return go_to("student", student=request.form["student"])
    return go_to("settle", request.form["student"])


@routes.post("/undecide")
def undecide() -> Response:
    """Takes back the marker's last decision."""
    topics = Topic.DECISION, Topic.COPY, Topic.LINK, Topic.KEPT, Topic.BAD_CELL
    if not desk().live.database.undo(marker(), topics, seen_version()):
        raise UsageError(words("mark.nothing_to_undo"))
    return go_to("settle")


def _wait_for_play() -> None:
    if desk().regrader.is_busy:
        desk().regrader.catch_up(PATIENCE)


def _require_nobody_else(offer: Offer) -> None:
    """Raises ClashError if another marker has decided on the same work since the page was drawn."""
    works = {entry.key.work for entry in offer.entries if entry.key.topic == Topic.DECISION}
    keys = {entry.key for entry in offer.entries}
    for key, entry in now().entries.items():
        is_about_it = key in keys or (key.topic == Topic.DECISION and key.work in works)
        if is_about_it and entry.version > seen_version() and entry.marker not in ("", marker()):
            raise ClashError(entry)


def _typed(remedy: Remedy, student: SubmissionResult | None) -> object:
    """The value that the remedy asks for. Raises UsageError if it is missing or wrong."""
    form, snapshot = request.form, now().snapshot
    text = form.get("text", "")
    match remedy.ask:
        case Ask.ID:
            digits = snapshot.results.settings.course.id_digits
            typed = typed_ids([text]) or [""]
            # "012 345" is a slip, and not two students.
            ids = [as_id(each, digits) if len(typed) == 1 or len(each) == digits else None for each in typed]
            return id_decision([each or _refuse("id", text=text[:40], digits=digits) for each in ids])
        case Ask.NAME:
            return typed_text(text) or _refuse("empty")
        case Ask.REVIEW:
            return typed_text(text) or words("offer.seen_by", marker=marker())
        case Ask.SCORE:
            return typed_number(form["score"], 0, TOP), typed_text(text) or _refuse("reason")
        case Ask.SUBMISSION:
            whole = snapshot.works.get(text)
            return (
                whole.key
                if whole and student and text != student.submission
                else _refuse("submission", text=text[:80])
            )
        case Ask.ADAPTER:
            choice = {"adapter": _adapter(unix_newlines(text))}
            return choice | {"file": remedy.option.file} if remedy.option else choice
    return None


def _adapter(source: str) -> str:
    if len(source) > MOST_ADAPTER_CHARACTERS:
        _refuse("too_long", most=MOST_ADAPTER_CHARACTERS)
    try:
        return source if ast.parse(source, "adapter").body else _refuse("empty")
    except (SyntaxError, ValueError) as error:
        return _refuse("adapter", cause=error)


def _refuse(key: str, /, **values: object) -> str:
    raise UsageError(words(f"error.{key}", **values))
