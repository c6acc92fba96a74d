"""What many submissions share. Each is a set of pieces: hashes of its phrases, or of its code's runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray

from grader.core.records.matches import SharedText

FEWEST, ALWAYS = 4, 9  # students are many from ALWAYS, and from FEWEST if they are half of the class
CROWD = 5  # students with one long text are asked about once, in any class: they would make ten pairs

Hashes = NDArray[np.int64]  # sorted, each once
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Common:
    """Pieces that much the same students have, such as all the passages of one worksheet."""

    pieces: Hashes
    holders: list[int]  # the submissions, those with most of it first

    def as_text(self, names: Sequence[str], is_code: bool) -> SharedText:
        """As the results keep it. `names` are the submissions'."""
        key = sha256(self.pieces.astype("<i8").tobytes()).hexdigest()[:10]
        return SharedText(key, is_code, tuple(names[n] for n in self.holders), tuple(self.pieces.tolist()))


def how_many(sets: Sequence[Hashes], students: Sequence[str]) -> int:
    """How many students are many. Those who handed in nothing of this kind are not of the class."""
    size = len({student for student, own in zip(students, sets, strict=True) if len(own)})
    return min(ALWAYS, max(FEWEST, (size + 1) // 2))


def held_by(fewest: int, sets: Sequence[Hashes], students: Sequence[str]) -> Hashes:
    """The pieces that at least so many students have. There is at least one set."""
    by_student = defaultdict(list)
    for student, own in zip(students, sets, strict=True):
        by_student[student].append(own)
    pieces = np.concatenate([own[0] if len(own) == 1 else united(own) for own in by_student.values()])
    pieces.sort()  # in place, since these are most of the memory that a comparison takes
    later = pieces[fewest - 1 :]
    return np.unique(later[later == pieces[: len(later)]])


def in_common(
    sets: Sequence[Hashes], students: Sequence[str], many: int, least: int, alike: float
) -> Iterator[Common]:
    """Each lot of `least` pieces or more that many students have together. No piece is in two.

    A piece is of a lot if those who have both are the share `alike` of those who have either.
    """
    popular = held_by(many, sets, students)
    owned = [popular.searchsorted(own[among(own, popular)]) for own in sets]
    everyones = np.concatenate(owned)
    counts = np.bincount(everyones)
    by_piece = np.repeat(np.arange(len(sets)), [len(own) for own in owned])[everyones.argsort(kind="stable")]
    holders = np.split(by_piece, counts.cumsum())
    is_free, was_tried = np.ones(len(popular), bool), np.zeros(len(popular), bool)

    def around(group: NDArray[np.intp], seed: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The pieces that go with the group, and how many each submission has."""
        pieces, inside = np.unique(np.concatenate([owned[each] for each in group]), return_counts=True)
        is_alike = inside >= alike * (len(group) + counts[pieces] - inside)
        pieces = np.union1d(pieces[is_alike & is_free[pieces]], [seed])
        return pieces, np.bincount(np.concatenate([holders[piece] for piece in pieces]))

    for seed in np.argsort(-counts, kind="stable").tolist():
        if not was_tried[seed]:
            # The seed may be an idiom that others have too, so its first lot only shows whom to ask.
            pieces, held = around(holders[seed], seed)
            pieces, held = around(np.flatnonzero(2 * held > held.max()), seed)
            was_tried[pieces] = True
            members = np.argsort(-held, kind="stable")[: np.count_nonzero(2 * held >= least)].tolist()
            if len(pieces) >= least and len({students[member] for member in members}) >= many:
                is_free[pieces] = False
                yield Common(popular[pieces], members)


def united(sets: Sequence[Hashes]) -> Hashes:
    """The pieces that any of them has."""
    return np.unique(np.concatenate([np.zeros(0, np.int64), *sets]))


def among(values: Hashes, others: Hashes) -> Flags:
    """For each value, whether the sorted `others` have it. Unlike np.isin, it does not sort them again."""
    if not len(others):
        return np.zeros(len(values), bool)
    found: Flags = others.take(others.searchsorted(values), mode="clip") == values
    return found
