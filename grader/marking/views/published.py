"""What a run publishes: the class page, the gradebooks, the feedback and the students' documents."""

from io import BytesIO
from urllib.parse import urlencode

from flask import Blueprint, Response, abort, send_file, send_from_directory

from grader.core.errors import UsageError
from grader.engine.reporting.details import PICTURES
from grader.engine.reporting.page import page_html
from grader.engine.reporting.platforms import platform_files
from grader.marking.snapshot import address_of
from grader.marking.views.common import desk, now, words

routes = Blueprint("published", __name__)
PATIENCE = 60  # seconds that a download waits for the results to follow
INERT = "sandbox; default-src 'none'"


@routes.get("/class")
def class_page() -> Response:
    """The class page, with ways back to the other screens."""
    _require_latest()

    def settled_at(submission: str) -> str:
        return "student?" + urlencode({"student": address_of(submission)})

    links = [(words("nav.overview"), "./"), (words("nav.settle"), "settle"), (words("nav.grades"), "grades")]
    html = "".join(page_html(now().page, links, settled_at))
    return Response(html.encode(errors="replace"), mimetype="text/html")


@routes.get("/<any('grades.csv', 'grades.xlsx'):name>")
def gradebook(name: str) -> Response:
    """A gradebook that holds everything entered so far, for the work as it is now."""
    desk().regrader.ask_for_a_run()
    _require_latest()
    return send_from_directory(desk().live.out.resolve(), name, as_attachment=True)


@routes.get("/<any('canvas.csv', 'moodle.csv'):name>")
def platform_file(name: str) -> Response:
    """A file to import. It is made here, since the one in results/ goes as soon as anyone enters more."""
    desk().regrader.ask_for_a_run()
    _require_latest()
    files = platform_files(now().results, now().snapshot.in_files, now().results.settings.language)
    text = next((file.text for file in files if file.name == name), None) or abort(404)
    return send_file(BytesIO(text.encode()), "text/csv", as_attachment=True, download_name=name)


@routes.get("/feedback/<name>")
def feedback(name: str) -> Response:
    """A student's feedback, as text."""
    _require_latest()
    return _inert(send_from_directory(desk().live.out.resolve() / "feedback", name, mimetype="text/plain"))


@routes.get("/files/<name>")
def document(name: str) -> Response:
    """A student's file. All but pictures are downloads, since a PDF can hold script."""
    folder = desk().live.out.resolve() / "files"
    return _inert(send_from_directory(folder, name, as_attachment=not name.endswith(PICTURES)))


def _inert(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = INERT
    return response


def _require_latest() -> None:
    if not desk().regrader.catch_up(PATIENCE):
        raise UsageError(f"{words('error.behind')} {desk().regrader.failure}")
