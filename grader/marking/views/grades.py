"""The table of lateness, adjustments, exams and absent students."""

from flask import Blueprint, abort, request
from werkzeug import Response

from grader.core.errors import UsageError
from grader.core.records.entries import (
    ABSENCE,
    ABSENT,
    ADJUSTMENT,
    COMMENT,
    DAYS_LATE,
    EXAM,
    EXCUSED,
    EXTRAS,
    Entry,
    Extra,
    Key,
    Topic,
)
from grader.core.records.marks import TOP
from grader.course.database import ClashError
from grader.engine.intake.sheets.marks import MOST_DAYS, meaning
from grader.marking.cells import Cells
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
RANGES = {DAYS_LATE: (0, MOST_DAYS), ADJUSTMENT: (-TOP, TOP), EXAM: (0, TOP)}


@routes.get("/grades")
def show() -> Response:
    """A row for each student."""
    return render("grades", cells=Cells(now()))


@routes.post("/cell")
def save() -> tuple[dict[str, object], int]:
    """Saves one box. In a clash, the reply has the version with which to overwrite the other's value."""
    form, snapshot, database = request.form, now().snapshot, desk().live.database
    owner, name = form["owner"], form["name"]
    value = _value(name, form["value"].strip())
    if name in EXTRAS:
        student = snapshot.by_address.get(owner)
        if not student or student.sha256 != form["source"]:
            raise UsageError(words("error.class_changed"))
        key, stored = (
            Key(Topic.EXTRA, student.submission, name),
            Extra(value, student.sha256, student.student_id),
        )
        entry = Entry(key, stored, form["in_sheet"], seen_version())
    else:
        entry = Entry(Key(Topic.STUDENT, owner, name), value, form["in_sheet"], seen_version())
    try:
        database.save([entry], marker())
    except ClashError as clash:
        theirs = clash.theirs
        message = words("grades.clash", marker=theirs.marker, value=described(theirs))
        return {"error": message, "seen": theirs.version}, 409
    return {"seen": max((saved.version for saved in database.history(entry.key)[:1]), default=0)}, 200


def _value(name: str, text: str) -> float | str | None:
    if name not in (*RANGES, COMMENT, ABSENCE):
        abort(400)
    if not text:
        return None
    if name == COMMENT:
        return typed_text(text)
    if name == ABSENCE:
        return text if text in (ABSENT, EXCUSED) else abort(400)
    if name == EXAM and meaning(EXAM, text) in (0.0, EXCUSED):
        return meaning(EXAM, text)
    return typed_number(text, *RANGES[name])
