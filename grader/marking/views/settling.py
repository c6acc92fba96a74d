"""The screens on which looks are settled: one question at a time, or all about one submission."""

from dataclasses import replace
from typing import Any

from flask import Blueprint, request
from werkzeug import Response

from grader.core.errors import UsageError
from grader.core.records.entries import Entry, Key, Topic, quoted
from grader.core.records.results import SubmissionResult
from grader.course.database import ClashError
from grader.engine.reporting.remedies import Ask
from grader.marking.cells import Cells
from grader.marking.looks import Look, adapter_look, looks_at
from grader.marking.offers import Offer
from grader.marking.views.common import (
    asked_student,
    desk,
    go_to,
    marker,
    now,
    render,
    seen_version,
    words,
)
from grader.marking.views.typed import typed_for
from grader.messages import SHARED, catalogue

routes = Blueprint("settling", __name__)
PATIENCE = 6  # seconds that a page waits for the class to be played again, if it has nothing else to show
PLACE_COOKIE = "look"
SUMMARY = "summary"  # in place of a look's name


@routes.get("/settle")
def show_look() -> Response:
    """The look that is named, or else the one that this marker was at, or the first. Or else the summary."""
    name, looks = request.args.get("look"), looks_at(desk().live.now())
    if name != SUMMARY and (name not in looks.open if name else not looks.open):
        _wait_for_play()
    looks = looks_at(now())
    first = looks.open.get(request.cookies.get(PLACE_COOKIE, "")) or next(iter(looks.open.values()), None)
    look = None if name == SUMMARY else looks.all.get(name or "", first)
    response = _screen("settle", look=look)
    if look:
        response.set_cookie(PLACE_COOKIE, look.name, path=f"{request.script_root}/", samesite="Strict")
    return response


@routes.get("/student")
def show_student() -> Response:
    """One submission: its total, its looks, and all that has been or may be decided about it."""
    _wait_for_play()
    student = now().snapshot.by_address.get(request.args.get("student", ""))
    if not student:  # it has just been joined to another
        return go_to("settle")
    return _screen("student", student=now().students[student.submission])


@routes.post("/decide")
def decide() -> Response:
    """Saves the offers that the form names, with the words that confirm them, and goes on."""
    form, looks = request.form, looks_at(now())
    student = now().students[asked_student().submission] if form["student"] else None
    own_looks = {each.name: each for each in looks.of(student)} if student else looks.all
    look = own_looks.get(form["look"])
    offered = [offer for some in looks.choices(look) for offer in some] if look else []
    offered += [*looks.at_any_time(student), *looks.offers.withdrawals(student)] if student else []
    offers = _chosen(offered)

    remedy = offers[0].remedy
    typed = typed_for(remedy, student)
    entries = [entry for offer in offers for entry in offer.entries_with(typed)]
    _require_nobody_else(entries)
    goes_to = adapter_look(str(typed)) if remedy.ask == Ask.ADAPTER else ""
    said = Entry(Key(Topic.SAID, form["look"], work=offers[0].name), _in_words(look, student, offers, typed))
    desk().live.database.save([replace(e, version=now().version) for e in (*entries, said)], marker())

    if form["back"] == "student" and not goes_to:
        return go_to("student", student=form["student"])
    still_open = looks_at(desk().live.now()).open
    following = (name for name in (*looks.after(form["look"]), *still_open) if name in still_open)
    return go_to("settle", look=goes_to or next(following, ""))


@routes.post("/undecide")
def undecide() -> Response:
    """Takes back a decision, and puts its question again."""
    version = request.form.get("decision", type=int)
    said = next((entry for entry in _decided() if entry.version == version), None)
    if not said:
        raise UsageError(words("error.settled"))
    desk().live.database.take_back(said, marker())
    place = {"student": request.form["student"]} if request.form["back"] == "student" else {}
    return go_to(
        request.form["back"] if place else "settle", **place, look=said.key.name, undone=said.key.work
    )


def _screen(template: str, **values: Any) -> Response:
    history = desk().live.database.history
    undone = history([Topic.SAID], request.args.get("look", ""), [request.args.get("undone", "")])
    decided = _decided()
    return render(
        template,
        **values,
        looks=looks_at(now()),
        cells=Cells(now()),
        hints=catalogue(SHARED, "instructor/marking")["hint"],
        decided=decided,
        last=next((entry for entry in decided if entry.marker == marker()), None),
        undone=next((entry.value for entry in undone if entry.value), ""),
    )


def _decided() -> list[Entry]:
    """The words of each decision that stands, the latest first."""
    said = (entry for key, entry in now().entries.items() if key.topic == Topic.SAID and entry.value)
    return sorted(said, key=lambda entry: -entry.version)


def _wait_for_play() -> None:
    if desk().regrader.is_busy:
        desk().regrader.catch_up(PATIENCE)


def _chosen(offered: list[Offer]) -> list[Offer]:
    """An offer's name holds the hashes of its work, so one about work that has changed is not found."""
    by_name, names = {offer.name: offer for offer in offered}, dict.fromkeys(request.form.getlist("offer"))
    if not names or names.keys() - by_name.keys():
        raise UsageError(words("error.settled" if names else "error.none_ticked"))
    return [by_name[name] for name in names]


def _require_nobody_else(entries: list[Entry]) -> None:
    """Raises ClashError if another marker has decided on the same work since the page was drawn."""
    works = {entry.key.work for entry in entries if entry.key.topic == Topic.DECISION}
    keys = {entry.key for entry in entries}
    for key, entry in now().entries.items():
        is_about_it = key in keys or (key.topic == Topic.DECISION and key.work in works)
        if is_about_it and entry.version > seen_version() and entry.marker not in ("", marker()):
            raise ClashError(entry)


def _in_words(look: Look | None, student: SubmissionResult | None, offers: list[Offer], typed: object) -> str:
    remedy, pair = offers[0].remedy, look and look.question and look.question.pair
    if look and look.cases:
        return f"{words(f'offer.all.{look.topic}')} ({len(offers)})"
    students = [now().students[name] for name in pair.names] if pair else [student] if student else []
    function = remedy.option.function if remedy.option else ""
    value = quoted(typed) if typed and remedy.ask != Ask.ADAPTER else ""
    parts = [
        " + ".join(map(now().page.name, students)),
        look.title if look else "",
        remedy.about,
        function,
        remedy.label,
        value,
    ]
    return " · ".join(dict.fromkeys(filter(None, parts)))
