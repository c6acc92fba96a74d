"""The screen that says what would go to the model, and asks it after a yes."""

import threading

from flask import Blueprint, request
from werkzeug import Response

from grader.core.errors import UsageError
from grader.marking.suggestions.asking import Asking, requests_due
from grader.marking.views.common import desk, go_to, render, words

routes = Blueprint("suggesting", __name__)
STARTING = threading.Lock()  # or two clicks would send everything twice


@routes.get("/suggest")
def show() -> Response:
    """How the last requests have fared, and the terms for those that are left."""
    return render("suggest", last=desk().askings[-1:], due=_due())


@routes.post("/suggest")
def send() -> Response:
    """Sends what the form's terms described, in the background."""
    with STARTING:
        if due := _due():
            if request.form["terms"] != due.token:
                raise UsageError(words("suggest.other_terms"))
            desk().askings.append(due)
            threading.Thread(target=due.run, args=(desk().live.database,), daemon=True).start()
    return go_to("suggest")


@routes.post("/stop")
def stop() -> Response:
    """Sends no more."""
    for asking in desk().askings:
        asking.stop()
    return go_to("suggest")


def _due() -> Asking | None:
    """What is left to ask; None while requests are under way."""
    if not all(asking.is_over for asking in desk().askings):
        return None
    model, moment = desk().model, desk().live.now()
    language = moment.snapshot.results.settings.language
    model.require(language)
    return Asking(model, requests_due(moment, moment.questions, model), language)
