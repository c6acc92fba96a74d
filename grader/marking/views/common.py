"""What every screen needs: the class, the marker's name, and ways to read a form and draw a page."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlencode, urlunsplit

from flask import Response, abort, current_app, g, redirect, request
from werkzeug import Response as AnyResponse

from grader.core.errors import UsageError
from grader.core.records.entries import Entry, Topic, quoted
from grader.core.records.results import SubmissionResult
from grader.engine.decisions.marked import State
from grader.engine.intake.sheets.marks import meaning
from grader.engine.reporting.templates import environment
from grader.marking.claims import Claims
from grader.marking.live_class import LiveClass, Moment
from grader.marking.regrading import Regrader
from grader.marking.snapshot import address_of
from grader.marking.suggestions.asking import Asking
from grader.marking.suggestions.model import Model
from grader.messages import say

TEMPLATES = Path(__file__).parent.parent / "templates"
WITHOUT_GRADES = ("mark", "answers", "rubric", "suggest", "name", "refusal")  # screens
NAME_COOKIE = "marker"
MOST_CHARACTERS = 5000  # of a comment, a reason or a rubric item


@dataclass(frozen=True)
class Desk:
    """What all requests share."""

    live: LiveClass
    regrader: Regrader
    claims: Claims
    model: Model = field(default_factory=Model)
    askings: list[Asking] = field(default_factory=list)  # those agreed to since the start


def desk() -> Desk:
    """The desk of the running application."""
    shared: Desk = current_app.config["DESK"]
    return shared


def now() -> Moment:
    """The class as it was when this request began."""
    if "now" not in g:
        g.now = desk().live.now()
    moment: Moment = g.now
    return moment


def marker() -> str:
    """The name that this browser works under; empty until one is given."""
    return unquote(request.cookies.get(NAME_COOKIE, ""))


def words(key: str, /, **values: object) -> str:
    """A message of the marking pages, in the course's language."""
    return say(f"instructor/marking.{key}", desk().live.snapshot.results.settings.language, **values)


def described(entry: Entry) -> str:
    """What someone has entered, in a few words."""
    value = entry.value
    if value is None or entry.key.topic in (Topic.MARK, Topic.RUBRIC, Topic.REGRADE):
        return words("nothing" if value is None else "something_else")
    return quoted(value)


def render(template: str, status: int = 200, **values: Any) -> Response:
    """The page that a template makes of these values and of the class."""
    snapshot = now().snapshot
    page = snapshot.page if template in WITHOUT_GRADES else now().page
    shared = {"now": now(), "page": page, "results": page.results, "regrader": desk().regrader}
    shared |= {"screen": template, "marker": marker(), "root": request.script_root}
    shared |= {"m": words, "address_of": address_of, "State": State}
    templates = environment(snapshot.results.settings.language, TEMPLATES)
    html = templates.get_template(f"marking/{template}.html.j2").render(shared | values)
    return Response(html.encode(errors="replace"), status, mimetype="text/html")


def go_to(screen: str, anchor: str = "", /, **query: str) -> AnyResponse:
    """Sends the browser on to a screen, or to a part of it."""
    return redirect(urlunsplit(("", "", f"{request.script_root}/{screen}", urlencode(query), anchor)), 303)


def asked_question() -> str:
    """The key of the question that the request names."""
    key = request.values.get("question", "")
    return key if key in now().questions else abort(404)


def asked_student() -> SubmissionResult:
    """The submission that the request names."""
    return now().snapshot.by_address.get(request.values.get("student", "")) or abort(404)


def seen_version() -> int:
    """The latest entry that was in the database when the form was drawn."""
    return request.form.get("seen", 0, type=int)


def typed_text(text: str) -> str:
    """A typed text without the blanks around it. Raises UsageError if it is too long."""
    if len(text) > MOST_CHARACTERS:
        raise UsageError(words("error.too_long", most=MOST_CHARACTERS))
    return text.strip().replace("\r\n", "\n")


def typed_number(text: str, low: float, high: float) -> float:
    """A typed number, with a decimal point or comma. Raises UsageError if it is none, or is out of range."""
    value = meaning("", text.strip())
    if isinstance(value, str) or not low <= value <= high:
        raise UsageError(words("error.number", text=text[:40], low=low, high=high))
    return value
