"""Passages that two students' answers share, beyond what was handed out and what many would write."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from grader.engine.similarity.comparison import MOST_HOLDERS, Hashes, sharing_pairs

PHRASE = 5  # words in a row. Texts are compared by their phrases
MOST_CHANGED = 4  # words in a row that may differ within one passage
MOST_SKIPPED = 12  # the same, with figures and the handout's words, which do not count
ROW = 4  # figures in a row end a passage, since a table of results is nobody's prose
FEWEST_WORDS = 15  # of a passage, without its stock phrases
LONG = 40  # words of a passage that is a suspected copy, even if many have it
LONG_FOR_MOST = 100  # the same, if most of the class has it: a shorter one was probably dictated
SCATTERED = (80, 0.25)  # shorter passages are a suspected copy with so many words, and such a share of all
MOST_LINKS = 5  # from one submission to earlier ones, in a chain

Words = NDArray[np.uint32]  # the hash of each word, in order
Flags = NDArray[np.bool_]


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


def shared_passages(
    submissions: Sequence[Sequence[Words]], students: Sequence[str], given: Words
) -> Iterator[tuple[int, int, Sharing, Sharing]]:
    """The indices of each two submissions that share a passage, and what each has of the other.

    There is at least one submission, given as its texts. Two of the same student are not compared.
    `given` was handed out.
    """
    handed_out = np.unique(phrases_of(given))
    writings = [_Writing(texts, handed_out) for texts in submissions]
    phrases, holders = _held_by_several(writings)
    crowd = max(MOST_HOLDERS, len(set(students)) // 2)
    stock, of_most = phrases[holders > MOST_HOLDERS], phrases[holders > crowd]
    for writing in writings:
        writing.keep_only(phrases)
    pairs, _ = sharing_pairs([writing.distinct for writing in writings], FEWEST_WORDS // PHRASE)
    for one, other in sorted(pairs | set(_chained_pairs(writings, phrases))):
        if students[one] != students[other]:
            first = writings[one].shared_with(writings[other], stock, of_most)
            if first.passages:
                second = writings[other].shared_with(writings[one], stock, of_most)
                if second.passages:
                    yield one, other, first, second


def _held_by_several(writings: Sequence["_Writing"]) -> tuple[Hashes, NDArray[np.intp]]:
    """The phrases that more than one submission has, and how many have each."""
    phrases = np.concatenate([writing.distinct for writing in writings])
    phrases.sort()  # in place, since these are most of the memory that a comparison takes
    repeated, repeats = np.unique(phrases[1:][phrases[1:] == phrases[:-1]], return_counts=True)
    return repeated, repeats + 1


def _chained_pairs(writings: Sequence["_Writing"], phrases: Hashes) -> Iterator[tuple[int, int]]:
    """Each submission with the earlier ones that were the last to have both ends of a stretch of its text.

    This finds a passage however many have it, and a ring is compared as a chain and not in all its pairs.
    """
    apart = FEWEST_WORDS - PHRASE
    last_holder = np.full(len(phrases), -1)
    for number, writing in enumerate(writings):
        own = phrases.searchsorted(writing.phrases)
        first, last = last_holder[own[:-apart]], last_holder[own[apart:]]
        is_near = writing.places[apart:] - writing.places[:-apart] <= 2 * apart
        holders = Counter(first[is_near & (first == last) & (first >= 0)].tolist())
        yield from ((holder, number) for holder, _ in holders.most_common(MOST_LINKS))
        last_holder[own] = number


class _Writing:
    """One submission's phrases, with the place of each among the words of all its texts."""

    def __init__(self, texts: Sequence[Words], handed_out: Hashes) -> None:
        # Zeros are in no phrase and make a row of figures, so no passage runs from one text into the next.
        blanks = np.zeros(PHRASE, np.uint32)
        words = np.concatenate([blanks, *(part for text in texts for part in (text, blanks))])
        self.starts = np.cumsum([len(blanks), *(len(text) + len(blanks) for text in texts)])
        self.places = np.flatnonzero(sliding_window_view(words, PHRASE).all(axis=1)).astype(np.int32)
        phrases = phrases_of(words)[self.places]
        is_given = _among(phrases, handed_out)
        is_figure = words % 2 == 0
        self.is_given = self._covered(is_given)
        self.is_own = ~self.is_given & ~is_figure
        self.rows = np.flatnonzero(sliding_window_view(is_figure, ROW).all(axis=1))
        self.phrases, self.places = phrases[~is_given], self.places[~is_given]
        self.distinct = np.unique(self.phrases)
        self.length = len(self.distinct)

    def keep_only(self, phrases: Hashes) -> None:
        """Forgets all other phrases."""
        kept = _among(self.phrases, phrases)
        self.phrases, self.places = self.phrases[kept], self.places[kept]
        self.distinct, first = np.unique(self.phrases, return_index=True)
        self.first_places = self.places[first]  # of each distinct phrase

    def shared_with(self, other: "_Writing", stock: Hashes, of_most: Hashes) -> Sharing:
        """Its passages that the other has too."""
        in_both = _among(self.phrases, other.distinct)
        is_alike = self._covered(in_both) | self.is_given
        is_shared = is_alike & self.is_own
        is_unusual = is_shared & ~self._covered(in_both & _among(self.phrases, stock))
        is_of_few = is_shared & ~self._covered(in_both & _among(self.phrases, of_most))
        is_new = is_shared & self._covered(in_both & np.isin(self.places, self.first_places))
        passages, words, is_long = [], 0, False
        for start, end in self._stretches(is_shared):
            long = end - start >= LONG
            if long:  # stock phrases count only if both have them in the same order
                in_order = self._in_order(other, in_both & (start <= self.places) & (self.places < end))
                counted = (is_unusual | is_shared & in_order)[start:end]
                long = (counted & is_of_few[start:end]).sum() >= LONG or counted.sum() >= LONG_FOR_MOST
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

    def _in_order(self, other: "_Writing", chosen: Flags) -> Flags:
        """For each word, whether it is in a chosen phrase that the other has in line with most of them."""
        theirs = other.first_places.take(other.distinct.searchsorted(self.phrases), mode="clip")
        shifts = theirs - self.places
        usual = median_low(shifts[chosen].tolist())
        return self._covered(chosen & (abs(shifts - usual) <= MOST_SKIPPED))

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


def _among(values: Hashes, others: Hashes) -> Flags:
    """For each value, whether the sorted `others` have it. Unlike np.isin, it does not sort them again."""
    if not len(others):
        return np.zeros(len(values), bool)
    found: Flags = others.take(others.searchsorted(values), mode="clip") == values
    return found
