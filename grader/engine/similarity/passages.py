"""Passages that two students' answers share, beyond what was handed out and what many would write."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from grader.engine.similarity.comparison import sharing_pairs
from grader.engine.similarity.crowds import CROWD, Flags, Hashes, among, held_by, how_many, in_common, united

PHRASE = 5  # words in a row. Texts are compared by their phrases
MOST_CHANGED = 4  # words in a row that may differ within one passage
MOST_SKIPPED = 12  # the same, with figures and the handout's words, which do not count
ROW = 4  # figures in a row end a passage, since a table of results is nobody's prose
FEWEST_WORDS = 15  # of a passage, without its stock phrases
LONG = 40  # words of a passage that is a suspected copy, and of a text that is asked about if many have it
SHORTEST_PART = 8  # words in a row, of such a text
ALIKE = 0.5  # so that a worksheet is one text, though each student deletes other parts of it
SCATTERED = (80, 0.25)  # shorter passages are a suspected copy with so many words, and such a share of all

Words = NDArray[np.uint32]  # the hash of each word, in order


@dataclass(frozen=True)
class SharedPassage:
    """Some words in a row, of one of a submission's texts."""

    text: int  # the index of the text
    start: int  # the index of the first word
    end: int
    changed: tuple[int, ...] = ()  # the words within it that the other submission may not have


@dataclass(frozen=True)
class Sharing:
    """What one submission has in common with another."""

    passages: tuple[SharedPassage, ...]
    words: int  # in both. What the student repeats counts once
    is_long: bool

    def words_in(self, text: int) -> set[int]:
        """The indices of that text's words that both have, in a passage."""
        passages = (passage for passage in self.passages if passage.text == text)
        return {word for p in passages for word in set(range(p.start, p.end)).difference(p.changed)}


def hashed(words: Iterable[str]) -> Words:
    """The words as they are compared. The last bit says whether it is all letters, unlike a figure."""
    return np.fromiter((zlib.crc32(word.encode()) & ~1 | word.isalpha() for word in words), np.uint32)


def phrases_of(words: Words, length: int = PHRASE) -> Hashes:
    """A hash of the phrase that starts at each word, as far as there is one."""
    phrases = np.zeros(max(len(words) - length + 1, 0), np.int64)
    for offset in range(length):
        phrases = phrases * 0x5851F42D4C957F2D + words[offset : offset + len(phrases)]
    return phrases


def words_within(words: Words, phrases: Hashes) -> set[int]:
    """The indices of the words that are in one of these phrases."""
    starts = np.flatnonzero(among(phrases_of(words), phrases))
    return set((starts[:, None] + np.arange(PHRASE)).ravel().tolist())


class Writings:
    """A class's texts, by submission; there is at least one. `given` was handed out.

    What many have in `common` is then treated as if it had been handed out too.
    """

    def __init__(self, submissions: Sequence[Sequence[Words]], students: Sequence[str], given: Words) -> None:
        handed_out = np.unique(phrases_of(given))
        self._students, self._writings = students, [_Writing(texts, handed_out) for texts in submissions]
        sets = [writing.distinct for writing in self._writings]
        self._many = how_many(sets, students)
        self._stock = held_by(self._many, sets, students)
        crowd = min(self._many, CROWD)
        popular = held_by(crowd, sets, students)
        parts = [writing.in_a_row(popular) for writing in self._writings]
        self.common = list(in_common(parts, students, crowd, LONG - PHRASE + 1, ALIKE))
        common, of_several = united([each.pieces for each in self.common]), held_by(2, sets, students)
        del sets
        for writing in self._writings:
            writing.leave_out(common)
            writing.keep_only(of_several)

    def passages(self) -> Iterator[tuple[int, int, Sharing, Sharing]]:
        """The indices of each two students' submissions that share a passage, and what each has of it."""
        writings = self._writings
        pairs, _ = sharing_pairs([each.distinct for each in writings], FEWEST_WORDS // PHRASE, self._many)
        for one, other in sorted(pairs):
            if self._students[one] != self._students[other]:
                first = writings[one].shared_with(writings[other], self._stock)
                if first.passages:
                    second = writings[other].shared_with(writings[one], self._stock)
                    if second.passages:
                        yield one, other, first, second


class _Writing:
    """One submission's phrases, with the place of each among the words of all its texts."""

    def __init__(self, texts: Sequence[Words], handed_out: Hashes) -> None:
        # Zeros are in no phrase and make a row of figures, so no passage runs from one text into the next.
        blanks = np.zeros(PHRASE, np.uint32)
        words = np.concatenate([blanks, *(part for text in texts for part in (text, blanks))])
        self.starts = np.cumsum([len(blanks), *(len(text) + len(blanks) for text in texts)])
        self.places = np.flatnonzero(sliding_window_view(words, PHRASE).all(axis=1)).astype(np.int32)
        self.phrases, self.is_figure = phrases_of(words)[self.places], words % 2 == 0
        self.rows = np.flatnonzero(sliding_window_view(self.is_figure, ROW).all(axis=1))
        self.is_given = np.zeros(len(words), bool)
        self.leave_out(handed_out)

    def leave_out(self, given: Hashes) -> None:
        """Makes these phrases nobody's."""
        is_given = among(self.phrases, given)
        self.is_given |= self._covered(is_given)
        self.is_own = ~self.is_given & ~self.is_figure
        self.phrases, self.places = self.phrases[~is_given], self.places[~is_given]
        self.distinct = np.unique(self.phrases)
        self.length = len(self.distinct)

    def in_a_row(self, phrases: Hashes) -> Hashes:
        """Those of these phrases that it has one after another, for SHORTEST_PART words or more."""
        chosen = among(self.phrases, phrases) & ~self.is_given[self.places + PHRASE // 2]
        places = self.places[chosen]
        _, row, lengths = np.unique(places - np.arange(len(places)), return_inverse=True, return_counts=True)
        return np.unique(self.phrases[chosen][lengths[row] > SHORTEST_PART - PHRASE])

    def keep_only(self, phrases: Hashes) -> None:
        """Forgets all other phrases."""
        kept = among(self.phrases, phrases)
        self.phrases, self.places = self.phrases[kept], self.places[kept]
        self.distinct, first = np.unique(self.phrases, return_index=True)
        self.first_places = self.places[first]  # of each distinct phrase

    def shared_with(self, other: "_Writing", stock: Hashes) -> Sharing:
        """Its passages that the other has too."""
        in_both = among(self.phrases, other.distinct)
        is_alike = self._covered(in_both) | self.is_given
        is_shared = is_alike & self.is_own
        is_stock = among(self.phrases, stock)
        is_unusual = is_shared & ~self._covered(in_both & is_stock)
        is_of_few = is_shared & self._covered(in_both & ~is_stock)  # with stock phrases that both go on from
        is_new = is_shared & self._covered(in_both & np.isin(self.places, self.first_places))
        passages, words, is_long = [], 0, False
        for start, end in self._stretches(is_shared):
            long = is_of_few[start:end].sum() >= LONG
            if long or is_unusual[start:end].sum() >= FEWEST_WORDS:
                text = int(self.starts.searchsorted(start, "right")) - 1
                offset = int(self.starts[text])
                changed = np.flatnonzero(~is_alike[start:end]) + start - offset
                passages.append(SharedPassage(text, start - offset, end - offset, tuple(changed.tolist())))
                words += int(is_new[start:end].sum())
                is_long |= bool(long)
        fewest, share = SCATTERED
        is_long |= words >= max(fewest, share * min(self.length, other.length))
        return Sharing(tuple(passages), words, is_long)

    def _covered(self, chosen: Flags) -> Flags:
        """For each word, whether it is in one of the chosen phrases."""
        covered, places = np.zeros(self.starts[-1], bool), self.places[chosen]
        for offset in range(PHRASE):
            covered[places + offset] = True
        return covered

    def _stretches(self, is_shared: Flags) -> list[tuple[int, int]]:
        """The start and end of each stretch of shared words that has enough of them for a passage."""
        places = np.flatnonzero(is_shared)
        is_gap = np.diff(np.cumsum(self.is_own)[places]) - 1 > MOST_CHANGED
        is_gap |= np.diff(places) - 1 > MOST_SKIPPED
        is_gap |= np.diff(self.rows.searchsorted(places)) > 0
        cuts = [0, *np.flatnonzero(is_gap) + 1, len(places)]
        return [(int(places[a]), int(places[b - 1]) + 1) for a, b in pairwise(cuts) if b - a >= FEWEST_WORDS]
