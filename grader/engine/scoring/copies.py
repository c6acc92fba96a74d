"""Suspected copies, as a note for each submission."""

from collections.abc import Iterable, Sequence
from functools import partial

from grader.core.records.matches import AnswerMatch, Match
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


def copy_notes(results: Results) -> dict[str, Note]:
    """The note for each submission that is in a suspected copy with no side set aside, by its name."""
    set_aside = {student.submission for student in results.students if student.is_superseded}
    by_submission: dict[str, list[Match | AnswerMatch]] = {}
    for match in results.matches:
        pair = match.first.submission, match.second.submission
        if not any(name in set_aside for name in pair):
            for name in pair:
                by_submission.setdefault(name, []).append(match)
    return {
        name: Note(Kind.COPY, translated("evidence", partial(_all_evidence, name, matches)))
        for name, matches in by_submission.items()
    }


def evidence(match: Match, language: str) -> str:
    """What two agents have in common, as words that follow their names."""
    text = _say("code", language, overlap=match.overlap)
    if match.same_games:
        text += _say("play", language, same=match.same_games, games=match.games)
    if match.constants:
        text += _say("constants", language, constants=_some(match.constants, ", ", language))
    return text


def _all_evidence(submission: str, matches: Sequence[Match | AnswerMatch], language: str) -> str:
    return _some([_clause(submission, match, language) for match in matches], "; ", language)


def _clause(submission: str, match: Match | AnswerMatch, language: str) -> str:
    """What `submission` has in common with the other side of the match."""
    is_first = match.first.submission == submission
    partner = (match.second if is_first else match.first).submission
    if isinstance(match, AnswerMatch):
        return _say("answers", language, submission=partner, words=match.words)
    own, other = (match.first, match.second) if is_first else (match.second, match.first)
    names = {"own": own.function, "other": other.function, "submission": partner}
    whose = _say("one_agent" if own.place else "all_agents", language, **names)
    return f"{whose} {evidence(match, language)}"


def _some(items: Sequence[str], separator: str, language: str) -> str:
    more = _say("more", language, count=len(items) - MOST_NAMED) if len(items) > MOST_NAMED else ""
    return separator.join(items[:MOST_NAMED]) + more


def _say(key: str, language: str, /, **values: object) -> str:
    return say(f"instructor/copies.{key}", language, **values)
