"""The screen on which a question's rubric is changed."""

from collections.abc import Collection
from urllib.parse import urlencode

from flask import Blueprint, redirect, request
from werkzeug import Response

from grader.assignment import Rubric, RubricItem
from grader.core.errors import UsageError
from grader.core.records.entries import Basis, Entry, Topic, as_text
from grader.course.database import ClashError
from grader.course.rubric_edits import rubric_key
from grader.engine.decisions.marked import State
from grader.marking.answers import Answer, answers_at
from grader.marking.views.common import (
    asked_question,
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

routes = Blueprint("rubric", __name__)
MOST_POINTS = 1000


@routes.get("/rubric")
def show() -> Response:
    """The rubric as a form, with how many answers have each item. After a clash, the query has the form."""
    key = asked_question()
    answers, own = answers_at(now(), key), now().snapshot.own_questions[key].rubric
    earned = [name for answer in answers.all for name in answer.judgement.earned or ()]
    return render(
        "rubric",
        answers=answers,
        earned=earned,
        own=own,
        in_file=as_text(own),
        outdated=answers.in_state(State.NEW_ITEMS),
        history=desk().live.database.history([Topic.RUBRIC], key),
        student=request.args.get("student", ""),
        refused=request.args if "do" in request.args else None,
    )


@routes.post("/rubric")
def save() -> Response:
    """Saves the form's rubric, goes back to the course's own, or lets marks stand that lack new items."""
    key, action, seen = asked_question(), request.form["do"], seen_version()
    answers = answers_at(now(), key)
    if action == "stand":
        entries = [_with_no_new_item(answer) for answer in answers.in_state(State.NEW_ITEMS)]
    elif action == "own":
        entries = [Entry(rubric_key(key), None, version=seen)]
    else:
        entries = [Entry(rubric_key(key), _typed_rubric(key), Basis(request.form["in_file"]), seen)]
    try:
        desk().live.database.save(entries, marker())
    except ClashError:
        if action == "stand":
            raise
        return redirect(f"rubric?{urlencode(list(request.form.items(multi=True)))}", 303)

    student = request.form["student"]
    has_a_choice = action == "save" and answers_at(desk().live.now(), key).in_state(State.NEW_ITEMS)
    return go_to("mark" if student and not has_a_choice else "rubric", question=key, student=student)


def _with_no_new_item(answer: Answer) -> Entry:
    judged = tuple(request.form.getlist("judged"))
    earned = tuple(name for name in answer.judgement.earned or () if name in judged)
    return answer.amended(seen_version(), judged=judged, earned=earned)


def _typed_rubric(key: str) -> Rubric:
    """Raises UsageError for an item that lacks its text or its points."""
    form = request.form
    # A new item must not take the name of an old one, whose ticks it would inherit.
    earlier = desk().live.database.history([Topic.RUBRIC], key)
    rubrics = [entry.value for entry in earlier if entry.value and entry.version <= seen_version()]
    taken = {
        item.name for rubric in (*rubrics, now().snapshot.own_questions[key].rubric) for item in rubric.items
    }
    items = []
    for name, points, text in zip(*map(form.getlist, ("name", "points", "text")), strict=True):
        text = " ".join(typed_text(text).split())
        if name in form.getlist("remove") or not (name or text or points.strip()):
            continue
        if not text:
            raise UsageError(words("rubric.no_text"))
        name = name or _new_name(taken)
        taken.add(name)
        items.append(RubricItem(name, typed_number(points, -MOST_POINTS, MOST_POINTS), text))
    return Rubric(tuple(items), typed_number(form["out_of"], 0.01, MOST_POINTS))


def _new_name(taken: Collection[str]) -> str:
    return next(name for number in range(1, len(taken) + 2) if (name := f"added_{number}") not in taken)
