"""Finds a quotation in an answer as it was typed, and shows it in the answer as it is typeset."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher

from grader.core.text import fold, normalised
from grader.engine.similarity.prose import blocks_of, highlighted

SHORTEST = 8  # characters, without blanks. Less can be found in any answer
TYPED_WORD = re.compile(r"\\[a-zA-Z]+|([^\W_]+)")  # a command is passed over
FOLD = '<details class="folded"'


def place_of(quotation: str, typed: str) -> re.Match[str] | None:
    """Where the answer has it, sign for sign. Only blanks may differ."""
    signs = "".join(normalised(quotation).split())
    return re.search(r"\s*".join(map(re.escape, signs)), typed) if len(signs) >= SHORTEST else None


def words_of(quotation: str, typed: str, html: str) -> range:
    """The numbers of the words of `html` that show it. There are none if typesetting has left it out."""
    place = place_of(quotation, typed)
    if not place:
        return range(0)
    words = [word for word in TYPED_WORD.finditer(typed) if word[1]]
    quoted = {n for n, word in enumerate(words) if word.end() > place.start() and word.start() < place.end()}
    shown = [word for block in blocks_of(html) for word in block.words]
    alignment = SequenceMatcher(None, [fold(word[1]) for word in words], shown)
    found: list[int] = []
    for kind, first, last, start, end in alignment.get_opcodes():
        for number in quoted.intersection(range(first, last)):
            # What differs is mostly a formula, which is one word once it is typeset.
            found += [start + number - first] if kind == "equal" else range(start, end)
    return range(min(found), max(found) + 1) if found else range(0)


def with_passages(html: str, passages: Mapping[int, range]) -> str:
    """The answer with each passage highlighted, after its item's number. None is left folded away."""
    for number, words in passages.items():
        tag = f'<mark class="quoted item-{number}"'
        html = highlighted([html], words, f"{tag}>")[0].replace(tag, f'{tag} data-item="{number}"', 1)
    before, *folds = html.split(FOLD)
    opened = (" open" * ('<mark class="quoted' in each.partition("</details>")[0]) + each for each in folds)
    return FOLD.join([before, *opened])
