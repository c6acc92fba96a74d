"""The marking pages as a web application."""

import mimetypes
from contextlib import suppress

from flask import Flask, Response, request
from werkzeug import Response as AnyResponse
from werkzeug.exceptions import HTTPException

from grader.core.errors import UsageError
from grader.course.database import ClashError
from grader.engine.reporting.templates import SCRIPT_SOURCE
from grader.marking.views import grades, marking, overview, published, rubric, settling, suggesting
from grader.marking.views.common import Desk, described, desk, go_to, marker, render, words
from grader.messages import in_language

MOST_REQUEST_BYTES = 400_000
WITHOUT_A_NAME = ("static", "overview.ask_name", "overview.set_name", "overview.status")


def application(shared: Desk) -> Flask:
    """The application. It trusts every request, so serve it only behind a `Guard`."""
    for suffix, kind in ((".js", "text/javascript"), (".css", "text/css")):
        mimetypes.add_type(kind, suffix)  # Windows takes them from its registry, which may say text/plain
    app = Flask(__name__)
    app.config.update(DESK=shared, MAX_CONTENT_LENGTH=MOST_REQUEST_BYTES)
    for screen in (overview, marking, rubric, suggesting, settling, grades, published):
        app.register_blueprint(screen.routes)
    app.before_request(_require_a_name)
    app.after_request(_with_safe_headers)
    app.register_error_handler(UsageError, _mistake)
    app.register_error_handler(ClashError, _clash)
    app.register_error_handler(404, _not_found)
    return app


def _require_a_name() -> AnyResponse | None:
    if marker() or request.endpoint in WITHOUT_A_NAME:
        return None
    return go_to("name") if request.method == "GET" else _refusal(words("error.no_name"), 400)


def _with_safe_headers(response: Response) -> Response:
    # Not 'self' for scripts, since students' files are served from here too.
    own_scripts = f"{request.host}{request.script_root}/static/ {SCRIPT_SOURCE}"
    response.headers.setdefault(
        "Content-Security-Policy",
        f"default-src 'none'; script-src {own_scripts}; style-src 'self' 'unsafe-inline'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    )
    response.headers["Referrer-Policy"] = "same-origin"  # the address holds the token
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cache-Control"] = "no-store"
    return response


def _mistake(error: UsageError) -> AnyResponse:
    return _refusal(in_language(error, desk().live.snapshot.results.settings.language), 400)


def _clash(error: ClashError) -> AnyResponse:
    theirs = error.theirs
    return _refusal(
        words("error.clash", marker=theirs.marker, name=theirs.key.name, value=described(theirs)), 409
    )


def _not_found(error: HTTPException) -> AnyResponse:
    return _refusal(words("error.not_found"), 404)


def _refusal(message: str, status: int) -> AnyResponse:
    """A page for a browser, and the message alone for our scripts."""
    if not request.headers.get("X-Requested-With"):
        with suppress(UsageError):  # a page needs the database, which may be what is wrong
            return render("refusal", status, message=message)
    return Response(message.encode(errors="replace"), status, mimetype="text/plain")
