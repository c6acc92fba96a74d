"""The table of lateness, adjustments, exams and absent students."""

from dataclasses import replace

from flask import Blueprint, abort, request
from werkzeug import Response

from grader.core.errors import UsageError
from grader.core.records.entries import (
    ABSENCE,
    ABSENT,
    ADJUSTMENT,
    COMMENT,
    DAYS_LATE,
    DEADLINE,
    EXAM,
    EXCUSED,
    EXTRAS,
    Topic,
)
from grader.core.records.marks import TOP
from grader.core.records.work import Work
from grader.course.database import ClashError
from grader.engine.intake.sheets.marks import MOST_DAYS, as_deadline, meaning
from grader.marking.cells import Cells, as_shown
from grader.marking.views.common import (
    described,
    desk,
    marker,
    now,
    render,
    seen_version,
    typed_number,
    typed_text,
    words,
)

routes = Blueprint("grades", __name__)
FIRST_ROWS = 60  # more than a screen holds, and few enough to open at once
RANGES = {DAYS_LATE: (0, MOST_DAYS), ADJUSTMENT: (-TOP, TOP), EXAM: (0, TOP)}


@routes.get("/grades")
def show() -> Response:
    """The first rows of those whom `find` finds, or `only` the one whose box has just been saved."""
    return render(
        "grades",
        cells=Cells(now()),
        only=request.args.get("only"),
        find=request.args.get("find", ""),
        most=request.args.get("most", FIRST_ROWS, type=int),
    )


@routes.post("/cell")
def save() -> tuple[dict[str, object], int]:
    """Saves one box. In a clash, the reply has the version with which to overwrite the other's value."""
    form, snapshot = request.form, now().snapshot
    name, student = form["name"], snapshot.by_address.get(form["owner"])
    work = snapshot.works[student.submission] if student else Work({}, (form["owner"],))
    if as_shown(work) != form["shown"] or form["member"] not in ("", *work.ids):
        raise UsageError(words("error.class_changed"))
    value, members = _value(name, form["value"].strip()), [form["member"]] if form["member"] else work.ids
    entries = [work.entry(Topic.EXTRA, name, value, member) for member in members or [""]]
    try:
        version = desk().live.database.save([replace(e, version=seen_version()) for e in entries], marker())
    except ClashError as clash:
        theirs = clash.theirs
        message = words("grades.clash", marker=theirs.marker, value=described(theirs))
        return {"error": message, "seen": now().version}, 409
    return {"seen": version}, 200


def _value(name: str, text: str) -> float | str | None:
    if name not in (*EXTRAS, ABSENCE):
        abort(400)
    if not text:
        return None
    if name == COMMENT:
        return typed_text(text)
    if name == DEADLINE:
        if not (deadline := as_deadline(text)):
            raise UsageError(words("error.date", text=text[:40]))
        return deadline
    if name == ABSENCE:
        return text if text in (ABSENT, EXCUSED) else abort(400)
    if name == EXAM and meaning(EXAM, text) in (ABSENT, EXCUSED):
        return meaning(EXAM, text)
    return typed_number(text, *RANGES[name])
