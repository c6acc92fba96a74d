"""Suspected copies, as a note for each submission."""

from collections.abc import Sequence

from grader.core.records.notes import Kind, Note
from grader.core.records.results import Match, Results
from grader.core.text import some


def copy_notes(results: Results) -> dict[str, Note]:
    """The note for each submission that is in a suspected copy, by its name."""
    return {
        submission: Note(Kind.COPY, {"evidence": some(found, "; ")})
        for submission, found in _evidence_by_submission(results.matches).items()
    }


def evidence(match: Match) -> str:
    """What two agents have in common, as words that follow their names."""
    text = f"share {match.overlap:.0%} of their code"
    if match.same_games:
        text += f", and play alike in {match.same_games} of {match.games} games"
    if match.constants:
        text += f", with the same constants ({some(match.constants)})"
    return text


def _evidence_by_submission(matches: Sequence[Match]) -> dict[str, list[str]]:
    copies: dict[str, list[str]] = {}
    for match in matches:
        for own, other in ((match.first, match.second), (match.second, match.first)):
            whose = f"{own.function} and {other.function} of" if own.place else "its agents and those of"
            copies.setdefault(own.submission, []).append(f"{whose} {other.submission} {evidence(match)}")
    return copies
