"""Suspected copies, as a note for each submission."""

from collections.abc import Sequence

from grader.core.records.notes import Kind, Note
from grader.core.records.results import AnswerMatch, Match, Results, Side
from grader.core.text import some


def copy_notes(results: Results) -> dict[str, Note]:
    """The note for each submission that is in a suspected copy, by its name."""
    return {
        submission: Note(Kind.COPY, {"evidence": some(found, "; ")})
        for submission, found in _evidence_by_submission(results.matches).items()
    }


def evidence(match: Match | AnswerMatch) -> str:
    """What two agents, or two students' answers, have in common, as words that follow their names."""
    if isinstance(match, AnswerMatch):
        return f"share passages of {match.words} words in all"
    text = f"share {match.overlap:.0%} of their code"
    if match.same_games:
        text += f", and play alike in {match.same_games} of {match.games} games"
    if match.constants:
        text += f", with the same constants ({some(match.constants)})"
    return text


def _evidence_by_submission(matches: Sequence[Match | AnswerMatch]) -> dict[str, list[str]]:
    copies: dict[str, list[str]] = {}
    for match in matches:
        for own, other in ((match.first, match.second), (match.second, match.first)):
            if isinstance(own, Side) and isinstance(other, Side):
                whose = f"{own.function} and {other.function} of" if own.place else "its agents and those of"
            else:
                whose = "its answers and those of"
            copies.setdefault(own.submission, []).append(f"{whose} {other.submission} {evidence(match)}")
    return copies
