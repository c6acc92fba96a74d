"""Suspected copies, as notes on the two submissions of each pair."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from grader.core.records.matches import AnswerMatch, Match, Pair
from grader.core.records.notes import Kind, Note, translated
from grader.core.records.results import Results, SubmissionResult
from grader.core.text import MOST_NAMED
from grader.messages import say


def between_strangers(
    matches: Iterable[Match | AnswerMatch], students: Sequence[SubmissionResult]
) -> tuple[Match | AnswerMatch, ...]:
    """The matches whose two submissions have no student in common."""
    ids = {student.submission: set(student.ids) for student in students}
    return tuple(m for m in matches if ids[m.first.submission].isdisjoint(ids[m.second.submission]))


def copy_notes(results: Results) -> dict[str, list[Note]]:
    """By submission, a note for each of its pairs with no side set aside, and one for what was decided."""
    notes: dict[str, list[Note]] = {}
    for pair in results.pairs:
        for name, other in () if pair.is_set_aside else (pair.names, pair.names[::-1]):
            values = translated("evidence", partial(_all_evidence, name, other, pair)) | {"pair": pair.key}
            notes.setdefault(name, []).append(Note(Kind.COPY, values, settled=name not in pair.waiting))
            if pair.state == "reviewed":
                notes[name].append(Note(Kind.COMPARED, {"other": other, "decision": pair.decision}))
    return notes


def evidence(match: Match, language: str) -> str:
    """What two agents have in common, as words that follow their names."""
    text = _say("code", language, overlap=match.overlap)
    if match.same_games:
        text += _say("play", language, same=match.same_games, games=match.games)
    if match.constants:
        text += _say("constants", language, constants=_some(match.constants, ", ", language))
    return text


def _all_evidence(submission: str, partner: str, pair: Pair, language: str) -> str:
    return "; ".join(_clauses(submission, partner, pair, language))


def _clauses(submission: str, partner: str, pair: Pair, language: str) -> Iterator[str]:
    if match := pair.code:
        is_first = match.first.submission == submission
        own, other = (match.first, match.second) if is_first else (match.second, match.first)
        names = {"own": own.function, "other": other.function, "submission": partner}
        whose = _say("one_agent" if own.place else "all_agents", language, **names)
        yield f"{whose} {evidence(match, language)}"
    if pair.answers:
        yield _say("answers", language, submission=partner, words=pair.answers.words)
    if pair.texts:
        yield _say("not_given", language, submission=partner)


def _some(items: Sequence[str], separator: str, language: str) -> str:
    more = _say("more", language, count=len(items) - MOST_NAMED) if len(items) > MOST_NAMED else ""
    return separator.join(items[:MOST_NAMED]) + more


def _say(key: str, language: str, /, **values: object) -> str:
    return say(f"instructor/copies.{key}", language, **values)
