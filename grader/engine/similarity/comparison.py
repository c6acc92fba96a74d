"""Agents that look like copies of each other, by their source and by their play.

Everyone plays the same games with the same random numbers, so two right versions of a textbook rule take the
same actions. Equal play therefore counts only beside constants that the authors had to choose.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from grader.core.records.matches import Match, Side
from grader.engine.similarity.fingerprints import Fingerprint

MOST_HOLDERS = 8  # what more students have in common is an idiom, or came from class
# (share of the shorter code, number of runs): the less of it is shared, the more there must be.
BY_SOURCE = ((0.9, 60), (0.7, 130), (0.5, 250))
BY_SOURCE_AND_PLAY = (0.5, 30)  # with one constant in common; with two, the source may be anything
SAME_PLAY = 0.8  # of the games compared
FEWEST_GAMES = 4
MOST_PARTNERS = 10  # of one submission, by uncommon runs; and as many by games

WHOLE = "all agents"

Hashes = NDArray[np.int64]  # sorted, each once


@dataclass(frozen=True)
class _Piece:
    """One agent, or all of a submission's together."""

    side: Side
    runs: Hashes
    games: Hashes
    constants: frozenset[str]
    uncommon: Hashes  # of its runs


class Comparison:
    """Collects a class's fingerprints and finds the suspected copies. What `template` holds is ignored."""

    def __init__(self, template: Sequence[Fingerprint] = ()) -> None:
        self._template = {run for given in template for run in given.runs}
        self._given_constants = {constant for given in template for constant in given.constants}
        self._pieces: list[list[_Piece]] = []  # for each submission; the whole comes first
        self._students: list[str] = []

    def add(self, submission: str, student: str, prints: Sequence[Fingerprint]) -> None:
        """Add the fingerprints of a submission's agents. Two submissions of one `student` never match."""
        whole = Fingerprint(
            WHOLE,
            "",
            tuple(run for own in prints for run in own.runs),
            tuple(constant for own in prints for constant in own.constants),
            tuple(game for own in prints for game in own.games),
        )
        pieces = []
        for own in (whole, *prints):
            runs, side = _hashes(set(own.runs) - self._template), Side(submission, own.function, own.place)
            constants = frozenset(own.constants) - self._given_constants
            pieces.append(_Piece(side, runs, _hashes(set(own.games)), constants, runs))
        self._pieces.append(pieces)
        self._students.append(student)

    def matches(self) -> list[Match]:
        """The strongest suspect match of each two submissions, strongest first."""
        if not self._pieces:
            return []
        by_runs, common = sharing_pairs([pieces[0].runs for pieces in self._pieces], BY_SOURCE_AND_PLAY[1])
        by_games, _ = sharing_pairs([pieces[0].games for pieces in self._pieces], FEWEST_GAMES)
        holders = self._holders()
        crowd = max(MOST_HOLDERS, len(set(self._students)) // 2)  # most of the class: it was handed out
        # A ring is a group with identical code. Each member is compared with the first.
        rings = {shape: group for shape, group in holders.items() if 1 < len(group) <= crowd}
        pairs = by_runs | by_games | {(group[0], other) for group in rings.values() for other in group[1:]}
        pieces = [[replace(p, uncommon=_without(p.runs, common)) for p in own] for own in self._pieces]
        found = []
        for one, other in sorted(pairs):
            if self._students[one] != self._students[other]:
                (whole, *agents), (other_whole, *other_agents) = pieces[one], pieces[other]
                couples = [*product(agents, other_agents), (whole, other_whole)]
                evidence = (_evidence(a, b, a.runs.tobytes() in rings) for a, b in couples)
                if suspect := sorted(filter(_is_suspect, evidence), key=_strength):
                    found.append(suspect[-1])
        return sorted(found, key=_strength, reverse=True)

    def _holders(self) -> dict[bytes, list[int]]:
        """The submissions that have each exact set of runs, however many they are."""
        holders: dict[bytes, list[int]] = {}
        for number, pieces in enumerate(self._pieces):
            for shape in {piece.runs.tobytes() for piece in pieces if len(piece.runs) >= BY_SOURCE[0][1]}:
                holders.setdefault(shape, []).append(number)
        return holders


def _hashes(values: set[int]) -> Hashes:
    return np.array(sorted(values), np.int64)


def _without(values: Hashes, common: Hashes) -> Hashes:
    """The `values` that are not in `common`."""
    return np.compress(common.searchsorted(values, "left") == common.searchsorted(values, "right"), values)


def sharing_pairs(sets: Sequence[Hashes], fewest: int) -> tuple[set[tuple[int, int]], Hashes]:
    """The pairs of sets that share `fewest` uncommon values, and the values that are common.

    Sorting puts a value's holders side by side, so pairs that share nothing are never looked at.
    """
    values = np.concatenate(sets)
    order = np.argsort(values, kind="stable")
    holders = np.repeat(np.arange(len(sets)), [len(own) for own in sets])[order]
    distinct, crowds = np.unique(values, return_counts=True)
    uncommon = np.repeat(crowds <= MOST_HOLDERS, crowds)
    values, holders = values[order][uncommon], holders[uncommon]
    codes = [  # each pair of holders as one number, so that NumPy can count them
        (holders[:-gap] * len(sets) + holders[gap:])[values[gap:] == values[:-gap]]
        for gap in range(1, MOST_HOLDERS)
    ]
    pairs, shared = np.unique(np.concatenate(codes), return_counts=True)
    ranked = pairs[np.argsort(-shared, kind="stable")][: np.count_nonzero(shared >= fewest)]
    partners = _strongest(divmod(code, len(sets)) for code in ranked.tolist())
    return set(partners), distinct[crowds > MOST_HOLDERS]


def _strongest(ranked: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """The pairs that are among the first MOST_PARTNERS of at least one of their members."""
    seen = Counter[int]()
    for pair in ranked:
        seen.update(pair)
        if min(seen[member] for member in pair) <= MOST_PARTNERS:
            yield pair


def _evidence(first: _Piece, second: _Piece, first_is_in_ring: bool) -> Match:
    if first_is_in_ring and np.array_equal(first.runs, second.runs):
        size = len(first.runs)
    else:
        size = _shared(first.uncommon, second.uncommon)
    # Idioms are in the share, since a copy has them too, but not in the size, since they prove nothing.
    overlap = _shared(first.runs, second.runs) / max(min(len(first.runs), len(second.runs)), 1)
    games = max(len(first.games), len(second.games))
    constants = tuple(sorted(first.constants & second.constants, key=float))
    return Match(first.side, second.side, overlap, size, _shared(first.games, second.games), games, constants)


def _shared(one: Hashes, other: Hashes) -> int:
    return len(np.intersect1d(one, other, assume_unique=True))


def _is_suspect(match: Match) -> bool:
    def shares(overlap: float, size: int) -> bool:
        return match.overlap >= overlap and match.size >= size

    same_play = match.same_games >= max(FEWEST_GAMES, SAME_PLAY * match.games)
    needed = 1 if shares(*BY_SOURCE_AND_PLAY) else 2
    return any(shares(*least) for least in BY_SOURCE) or (same_play and len(match.constants) >= needed)


def _strength(match: Match) -> float:
    return match.overlap * match.size + match.same_games
