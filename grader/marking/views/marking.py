"""The screen on which one answer is marked. Each key sends its whole form, and gets the screen back."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from flask import Blueprint, abort, request
from werkzeug import Response

from grader.assignment import Rubric
from grader.core.errors import UsageError
from grader.core.records.entries import Entry, Topic
from grader.course.database import ClashError
from grader.engine.decisions.copies import answered
from grader.engine.decisions.wordings import given_under
from grader.engine.intake.answers.finding import ANY_QUESTION
from grader.engine.reporting.difference import answer_difference
from grader.engine.scoring.totals import rubric_mark
from grader.marking.answers import DONE, TO_MARK, Answer, Answers, Judgement, answers_at
from grader.marking.snapshot import address_of
from grader.marking.suggestions.advice import Suggested
from grader.marking.views.common import (
    asked_question,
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

routes = Blueprint("marking", __name__)
STEP = 0.5  # points that + and - add and take
CONFIRMING = ("keep", "confirm", "all", "none", "overrule", "group")  # they give even the mark that is shown
ON_POINTS = ("confirm", "tick", "all", "none", "more", "less")
MOVING_ON = ("next", "forward", "back", "ask")


@routes.get("/mark")
def show() -> Response:
    """An answer, or with none named the first that is free to mark."""
    answers = answers_at(now(), asked_question())
    if "student" not in request.args:
        return _to_first_free(answers, answers.in_state(*TO_MARK))
    answer = answers.of(asked_student()) or abort(404)
    desk().claims.take_first(marker(), [(answers.key, answer.group)])
    return _screen(answers, answer)


@routes.post("/mark")
def act() -> Response:
    """Saves what the form's action makes of the mark, and shows the same answer or another."""
    action, _, argument = request.form["do"].partition(":")
    if action == "undo":
        return _undo()
    answers = answers_at(now(), asked_question())
    answer = answers.of(asked_student()) or abort(404)
    if request.form["rubric"] != answers.rubric_hash:  # the keys have other meanings now
        return _screen(answers, answer, 409, notice=words("mark.other_rubric"))
    shown = _shown_judgement()
    judgement = _with_typed(_with_offered(shown, action), answer.rubric)
    judgement = _after(action, argument, judgement, answer.rubric)
    judgement = replace(judgement, draft=_is_draft(action, shown, judgement))
    if answer.marked.in_sheet is not None and _adjusts_no_mark(answers, action, shown, judgement):
        raise UsageError(words("mark.adjusts_sheet"))  # + on the sheet's 8 would give 0.5
    if judgement != shown or action in CONFIRMING:
        if request.form["made_on"] != answer.made_on + answer.wording:
            return _screen(answers, answer, 409, notice=words("mark.replaced"))
        try:
            _save(answers, answer, judgement, action)
        except ClashError as clash:
            return _clash_screen(answer, judgement, clash.theirs)
        answers = answers_at(desk().live.now(), answers.key)
        answer = next(other for other in answers.all if other.student.submission == answer.student.submission)

    followers = answers.to_follow(answer)
    is_waited_for = any(other.marked.state in TO_MARK for other in followers)
    if (action in ("next", "confirm") and is_waited_for) or (action == "ask" and followers):
        return go_to("mark", question=answers.key, student=answer.address, group="")
    if action not in ("next", "confirm", "skip", "group", "forward", "back"):
        return go_to("mark", question=answers.key, student=answer.address)
    desk().claims.release(marker(), (answers.key, answer.group))
    others = answers.around(answer)
    if action in ("forward", "back"):
        return _to_first_free(answers, [*(others if action == "forward" else reversed(others)), answer])
    return _to_first_free(answers, [other for other in others if other.marked.state in TO_MARK])


@routes.get("/answers")
def listing() -> Response:
    """All answers to a question with their marks, or only those that earned one rubric item."""
    answers, item = answers_at(now(), asked_question()), request.args.get("item")
    listed = [answer for answer in answers.all if not item or item in (answer.judgement.earned or ())]
    numbers = {answer.address: number for number, answer in enumerate(answers.all, start=1)}
    return render("answers", answers=answers, listed=listed, item=item, numbers=numbers)


def _shown_judgement() -> Judgement:
    form = request.form
    earned = tuple(form.getlist("earned")) if form["given"] else None
    comments = tuple(map(typed_text, form.getlist("comments")))
    adjustment = form.get("shown_adjustment", 0.0, type=float)
    advised, suggested = tuple(form.getlist("advised")), tuple(form.getlist("suggested"))
    return Judgement(
        earned, adjustment, comments, bool(form["later"]), bool(form["draft"]), advised, suggested
    )


def _with_offered(judgement: Judgement, action: str) -> Judgement:
    """Only an action on the points takes suggested ticks up. Passing by, or a comment, gives no mark."""
    advised, ticks = (tuple(request.form.getlist(name)) for name in ("offered", "offered_ticks"))
    is_typed = request.form.get("adjustment", "").strip() != request.form["shown_adjustment"]
    if advised and (action in ON_POINTS or is_typed):
        return replace(judgement, earned=ticks, advised=advised, suggested=ticks)
    return judgement


def _with_typed(judgement: Judgement, rubric: Rubric) -> Judgement:
    """With what stands in the two boxes, which any action saves."""
    comment = typed_text(request.form.get("comment", ""))
    if comment and comment not in judgement.comments:
        judgement = replace(judgement, comments=(*judgement.comments, comment))
    typed = request.form.get("adjustment", "").strip()
    if typed != request.form["shown_adjustment"]:
        adjustment = typed_number(typed or "0", -rubric.out_of, rubric.out_of)
        earned = judgement.earned or (() if typed else None)
        judgement = replace(judgement, earned=earned, adjustment=adjustment)
    return judgement


def _after(action: str, argument: str, judgement: Judgement, rubric: Rubric) -> Judgement:
    earned = judgement.earned or ()
    match action:
        case "tick":
            return _with_points(judgement, tuple(sorted(set(earned) ^ {argument})), judgement.adjustment)
        case "all" if not rubric.items:
            return replace(judgement, earned=(), adjustment=rubric.out_of)
        case "all":
            gains = (item.name for item in rubric.items if item.points > 0)
            return replace(judgement, earned=tuple(sorted(gains)), adjustment=0.0)
        case "none":
            return replace(judgement, earned=(), adjustment=0.0)
        case "more" | "less":
            adjustment = judgement.adjustment + (STEP if action == "more" else -STEP)
            adjustment = min(max(round(adjustment, 6), -rubric.out_of), rubric.out_of)
            return _with_points(judgement, earned, adjustment)
        case "comment":
            text = typed_text(argument)
            others = tuple(comment for comment in judgement.comments if comment != text)
            return replace(judgement, comments=others if text in judgement.comments else (*others, text))
        case "later":
            return replace(judgement, later=not judgement.later)
        case "keep":
            return replace(judgement, later=False)
    return judgement


def _with_points(judgement: Judgement, earned: tuple[str, ...], adjustment: float) -> Judgement:
    """A tick that is taken back leaves no mark. A 0 has to be given, as it is by correcting suggestions."""
    is_given = earned or adjustment or judgement.advised
    return replace(judgement, earned=earned if is_given else None, adjustment=adjustment)


def _is_draft(action: str, shown: Judgement, judgement: Judgement) -> bool:
    """A mark is one from its first tick until its own marker moves on. Passing another's leaves it one."""
    is_own = action == "all" or judgement.points != shown.points or request.form["draft"] == "own"
    is_finished = action in ("none", "keep", "confirm", "group") or (is_own and action in MOVING_ON)
    return judgement.earned is not None and (is_own or shown.draft) and not is_finished


def _adjusts_no_mark(answers: Answers, action: str, shown: Judgement, judgement: Judgement) -> bool:
    """Whether an adjustment is all that there is. Without rubric items, a typed number is the mark itself."""
    is_alone = shown.earned is None and not judgement.earned and judgement.adjustment != 0
    return is_alone and (bool(answers.question.rubric.items) or action in ("more", "less"))


def _save(answers: Answers, answer: Answer, judgement: Judgement, action: str) -> None:
    seen, given, shown = seen_version(), answer.marked.given, _shown_judgement()
    entry = answer.entry(judgement, marker(), seen)
    gives_a_mark = action in CONFIRMING or (judgement.points, judgement.draft) != (shown.points, shown.draft)
    if answer.marked.ticked and judgement.earned is not None and not gives_a_mark:
        # A comment or "come back" is no look at a changed answer, or at new items.
        entry = answer.amended(seen, **vars(judgement))
    entries = [entry]
    if action == "keep" and given and answer.marked.in_sheet is not None:
        kept = answer.work.entry(Topic.NUMBER, answers.key, given.entry.value, source=given.entry.key.source)
        entries.append(replace(given_under(kept, answer.wording), version=seen))
    if action == "group":
        confirmed = request.form.getlist("followers")
        followers = [other for other in answers.identical(answer) if other.address in confirmed]
        entries += [other.entry_unseen(judgement, marker(), seen) for other in followers]
    desk().live.database.save(entries, marker())


def _undo() -> Response:
    overruling: list[Entry] = []
    topics = Topic.MARK, Topic.NUMBER, Topic.RUBRIC
    keys = desk().live.database.undo(marker(), topics, seen_version(), overruling.append)
    past = overruling[0].marker if overruling else ""
    if not keys:
        raise UsageError(words("mark.cannot_undo" if past else "mark.nothing_to_undo", marker=past))
    topic, question, student = keys[0].topic, keys[0].name, request.form["student"]
    if topic == Topic.MARK:
        work = now().record_of(question).holders.get(keys[0].work)
        student = address_of(work.name) if work else ""
    if student and question in now().questions:
        return go_to("mark", question=question, student=student, undone=topic, past=past)
    return go_to("mark", question=request.form["question"], student=request.form["student"], undone="gone")


def _to_first_free(answers: Answers, candidates: Sequence[Answer]) -> Response:
    taken = desk().claims.take_first(marker(), ((answers.key, answer.group) for answer in candidates))
    if not taken:
        return go_to("", after=answers.key)
    first = next(answer for answer in candidates if answer.group == taken[1])
    return go_to("mark", question=answers.key, student=first.address)


def _clash_screen(answer: Answer, mine: Judgement, theirs: Entry) -> Response:
    answers = answers_at(now(), answer.question)
    answer = answers.of(answer.student) or abort(404)
    if theirs.key.work != answer.work.key:
        return _screen(answers, answer, 409, notice=words("mark.group_clash", marker=theirs.marker))
    return _screen(answers, answer, 409, theirs=theirs, mine=answer.entry(mine, marker(), 0).value)


def _screen(answers: Answers, answer: Answer, status: int = 200, **shown: object) -> Response:
    snapshot, student = now().snapshot, answer.student
    details = snapshot.typesetter.files.details(student.details)
    works = answers.record.keys_of(answer.work)
    history = desk().live.database.history((Topic.MARK, Topic.NUMBER), answers.key, works)
    html = partial(snapshot.aid.html, student, common=answered(snapshot.results.shared_texts, now().entries))
    versions = list(zip(details.answers.get(answers.key, []), html(answers.key), strict=True))
    advice = Suggested(now(), answers).advice(answer, versions)
    return render(
        "mark",
        status,
        **{"notice": "", "theirs": None, "mine": None} | shown,
        answers=answers,
        answer=answer,
        details=details,
        versions=versions,
        advice=advice,
        suggested_mark=rubric_mark(answer.rubric, advice.suggested, 0),
        unsorted=list(zip(details.answers.get(ANY_QUESTION, []), html(ANY_QUESTION), strict=True)),
        done=len(answers.in_state(*DONE)),
        followers=answers.to_follow(answer),
        holder=desk().claims.holder((answers.key, answer.group), marker()),
        history=[entry for entry in history if not getattr(entry.value, "draft", False)],
        changes=None if answer.marked.state in DONE else _changes(answers, answer, history),
        query=request.args,
    )


def _changes(answers: Answers, answer: Answer, history: Sequence[Entry]) -> str | None:
    """How the answer differs from the last other one that was marked, if results/ still has that."""
    files, earlier = now().snapshot.typesetter.files, answers.record.earlier_details(answer.work, history)
    if not files.has(earlier):
        return None
    return answer_difference(files.details(earlier), files.details(answer.student.details), answers.key)
