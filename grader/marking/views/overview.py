"""The first screen, the marker's name, and how far the results have followed."""

from urllib.parse import quote

from flask import Blueprint, request
from werkzeug import Response

from grader.core.errors import UsageError
from grader.core.records.entries import Topic
from grader.core.text import printable
from grader.engine.reporting.platforms import platform_files
from grader.marking.answers import Answers
from grader.marking.views.common import NAME_COOKIE, desk, go_to, marker, now, render, words

routes = Blueprint("overview", __name__)
MOST_NAME_CHARACTERS = 40
YEAR = 365 * 24 * 3600  # seconds


@routes.get("/")
def show() -> Response:
    """How far each question's marking has come, and what is left."""
    snapshot = now().snapshot
    own = [e for e in now().entries.values() if e.marker == marker() and e.key.topic == Topic.MARK]
    last = max(own, key=lambda entry: entry.version, default=None)
    return render(
        "overview",
        questions=[Answers(now(), key) for key in now().questions],
        last=last,
        last_work=last and now().record.holders.get(last.key.work),
        has_a_model=bool(desk().model.url or desk().model.name),
        after=request.args.get("after"),
        platform_files=platform_files(now().results, snapshot.in_files, snapshot.results.settings.language),
    )


@routes.get("/name")
def ask_name() -> Response:
    """Asks who is marking."""
    return render("name")


@routes.post("/name")
def set_name() -> Response:
    """Keeps the name in this browser."""
    name = printable(" ".join(request.form["name"].split()))[:MOST_NAME_CHARACTERS]
    if not name:
        raise UsageError(words("error.empty"))
    response = go_to("")
    response.set_cookie(NAME_COOKIE, quote(name), max_age=YEAR, httponly=True, samesite="Lax")
    return response


@routes.post("/status")
def status() -> dict[str, object]:
    """Every open page asks for this now and then. From the marking screen, that keeps the marker's claim."""
    snapshot, question = now().snapshot, request.form.get("question", "")
    if question in now().questions and (student := snapshot.by_address.get(request.form["student"])):
        desk().claims.take_first(marker(), [(question, snapshot.group_of(student, question))])
    regrader = desk().regrader
    return {
        "busy": regrader.is_busy,
        "failure": regrader.failure,
        "published": f"{now().snapshot.number} {now().version}",
    }


@routes.post("/regrade")
def regrade() -> Response:
    """Grades the class again, which takes in new submissions."""
    desk().regrader.ask_for_a_run()
    return go_to("settle")
