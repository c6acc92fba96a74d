"""Agents that look like copies of each other, by their source and by their play.

Everyone plays the same games with the same random numbers, so two right versions of a textbook rule take the
same actions. Equal play therefore counts only beside constants that the authors had to choose.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from grader.core.records.matches import Match, SharedText, Side
from grader.engine.similarity.crowds import CROWD, Common, Hashes, among, how_many, in_common, united
from grader.engine.similarity.fingerprints import Fingerprint

# (share of the shorter code, number of runs): the less of it is shared, the more there must be.
BY_SOURCE = ((0.9, 60), (0.7, 130), (0.5, 250))
BY_SOURCE_AND_PLAY = (0.5, 30)  # with one constant in common; with two, the source may be anything
SAME_PLAY = 0.8  # of the games compared
FEWEST_GAMES = 4
MOST_PARTNERS = 10  # of one submission, by uncommon runs; and as many by games
ALIKE = 0.75  # so that a solution which half the class has is not taken for part of the starter code

WHOLE = "all agents"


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

    def compare(self) -> tuple[list[Match], list[SharedText]]:
        """The strongest suspect match of each two submissions, and the code that many share."""
        if not self._pieces:
            return [], []
        wholes = [pieces[0].runs for pieces in self._pieces]
        many = how_many(wholes, self._students)
        shared = list(in_common(wholes, self._students, min(many, CROWD), BY_SOURCE[0][1], ALIKE))
        self._leave_out(shared)
        identical = self._identical(many)
        self._leave_out(identical)
        names = [pieces[0].side.submission for pieces in self._pieces]
        return self._matches(many), [each.as_text(names, is_code=True) for each in shared + identical]

    def _identical(self, many: int) -> list[Common]:
        """An agent that many have whole. If it is made of idioms, its runs alone do not show that."""
        return [
            Common(np.frombuffer(shape, np.int64), group)
            for shape, group in self._rings().items()
            if len({self._students[member] for member in group}) >= many
        ]

    def _leave_out(self, shared: Sequence[Common]) -> None:
        """Takes away these runs, and the constants that came with them."""
        runs, constants = united([each.pieces for each in shared]), set[str]()
        for each in shared:
            counts = Counter(number for one in each.holders for number in self._pieces[one][0].constants)
            constants |= {number for number, count in counts.items() if 2 * count > len(each.holders)}
        self._pieces = [
            [replace(p, runs=p.runs[~among(p.runs, runs)], constants=p.constants - constants) for p in own]
            for own in self._pieces
        ]

    def _matches(self, many: int) -> list[Match]:
        by_runs, idioms = sharing_pairs([own[0].runs for own in self._pieces], BY_SOURCE_AND_PLAY[1], many)
        by_games, _ = sharing_pairs([own[0].games for own in self._pieces], FEWEST_GAMES, many)
        rings = self._rings()
        pairs = by_runs | by_games | {(group[0], other) for group in rings.values() for other in group[1:]}
        pieces = [[replace(p, uncommon=p.runs[~among(p.runs, idioms)]) for p in own] for own in self._pieces]
        found = []
        for one, other in sorted(pairs):
            if self._students[one] != self._students[other]:
                (whole, *agents), (other_whole, *other_agents) = pieces[one], pieces[other]
                couples = [*product(agents, other_agents), (whole, other_whole)]
                evidence = (_evidence(a, b, a.runs.tobytes() in rings) for a, b in couples)
                if suspect := sorted(filter(_is_suspect, evidence), key=_strength):
                    found.append(suspect[-1])
        return sorted(found, key=_strength, reverse=True)

    def _rings(self) -> dict[bytes, list[int]]:
        """The submissions that have each exact set of runs, however many they are."""
        holders: dict[bytes, list[int]] = {}
        for number, pieces in enumerate(self._pieces):
            for shape in sorted({p.runs.tobytes() for p in pieces if len(p.runs) >= BY_SOURCE[0][1]}):
                holders.setdefault(shape, []).append(number)
        return holders


def _hashes(values: set[int]) -> Hashes:
    return np.array(sorted(values), np.int64)


def sharing_pairs(sets: Sequence[Hashes], fewest: int, many: int) -> tuple[set[tuple[int, int]], Hashes]:
    """The pairs of sets that share `fewest` uncommon values, and the values that `many` have.

    Sorting puts a value's holders side by side, so pairs that share nothing are never looked at.
    """
    values = np.concatenate(sets)
    order = np.argsort(values, kind="stable")
    holders = np.repeat(np.arange(len(sets)), [len(own) for own in sets])[order]
    distinct, crowds = np.unique(values, return_counts=True)
    uncommon = np.repeat(crowds < many, crowds)
    values, holders = values[order][uncommon], holders[uncommon]
    codes = [  # each pair of holders as one number, so that NumPy can count them
        (holders[:-gap] * len(sets) + holders[gap:])[values[gap:] == values[:-gap]]
        for gap in range(1, many - 1)
    ]
    pairs, shared = np.unique(np.concatenate(codes), return_counts=True)
    ranked = pairs[np.argsort(-shared, kind="stable")][: np.count_nonzero(shared >= fewest)]
    partners = _strongest(divmod(code, len(sets)) for code in ranked.tolist())
    return set(partners), distinct[crowds >= many]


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
