"""The words of a typeset answer, which are the same whether it was typed in LaTeX or in Markdown.

The HTML is well formed, and is only ever cut between its tags and words, so it is not built into a tree.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from html import unescape
from itertools import count, groupby

from grader.core.text import fold

TAG = r"""<(?:[^>"']|"[^"]*"|'[^']*')*+>"""
PIECE = re.compile(
    rf"(?P<formula><math\b[^<]*+(?:<(?!/?math\b)[^<]*+)*+</math>)|(?P<tag>{TAG})|(?P<text>[^<]+)"
)
EMPTY_TAG = re.compile(r"<(?:br|col|hr|img|input|wbr)\b.*|<!.*|.*/>", re.S)
STYLE_TAG = re.compile(r"</?(?:b|br|code|em|i|span|strong|u)\b")
LAYOUT_TAG = re.compile(r"</?(?:blockquote|div|h[1-6]|li|ol|p|ul)\b")
FORMULA_WRAPPING = re.compile(rf"<annotation\b.*?</annotation>|(?=</?(?:math|semantics)\b){TAG}", re.S)
FORMULA_SHAPE = re.compile(r"<(?!/|m(?:i|n|o|row|space|text)\b)|mathvariant")  # more than a row of signs

WORD = re.compile(r"&#?\w+;|([^\W_][\w\u0300-\u036f]*)")  # an entity is passed over
SIGN = re.compile(r"[0-9]+(?:[.,][0-9]+)*|\w+|\S")
SENTENCE_END = re.compile(r"[.:](?!\S)|(?<=\?)")
TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2212\u2013\u2014", "''\"\"---")


@dataclass(frozen=True)
class Block:
    """A paragraph, heading, list, table or figure at the top level of an answer."""

    start: int  # in the HTML
    end: int
    wording: str  # a sentence a line. It keeps every word, sign and figure, and drops spacing and style
    words: list[str]  # without case, accents or punctuation. A formula is one word


def blocks_of(html: str) -> list[Block]:
    """The answer's blocks in order. Only whitespace lies between them."""
    blocks: list[Block] = []
    pieces: list[re.Match[str]] = []
    depth = 0
    for piece in PIECE.finditer(html):
        if depth or not piece[0].isspace():
            pieces.append(piece)
        if piece["tag"] and not EMPTY_TAG.fullmatch(piece[0]):
            depth += -1 if piece[0].startswith("</") else 1
        # Loose text stays with what follows it, so that half a sentence is never a block.
        if not depth and piece["tag"] and not STYLE_TAG.match(piece[0]):
            blocks.append(_block(pieces))
            pieces = []
    return [*blocks, _block(pieces)] if pieces else blocks


def highlighted(
    parts: Sequence[str], shared: Collection[int], tag: str = '<mark class="shared">'
) -> list[str]:
    """The parts of an answer with some words in a <mark>. Words count on from part to part."""
    if not shared:
        return list(parts)
    numbers, marked = count(), []
    for html in parts:
        cuts, done = [], 0
        for piece in PIECE.finditer(html):
            for is_shared, group in groupby(_word_spans(piece), lambda _: next(numbers) in shared):
                if is_shared:
                    spans = list(group)
                    start, end = spans[0][0], spans[-1][1]
                    cuts += [html[done:start], tag, html[start:end], "</mark>"]
                    done = end
        marked.append("".join(cuts) + html[done:])
    return marked


def opening(html: str, words: int) -> str:
    """The first words as HTML with no markup but their formulas, and an ellipsis if more follow."""
    parts: list[str] = []
    for piece in PIECE.finditer(html):
        spans = list(_word_spans(piece))
        if len(spans) > words:
            return "".join([*parts, html[piece.start() : spans[words][0]]]).strip() + "…"
        words -= len(spans)
        if not piece["tag"]:
            parts.append(piece[0].replace(' display="block"', "", 1) if piece["formula"] else piece[0])
        elif not STYLE_TAG.match(piece[0]):
            parts.append(" ")
    return "".join(parts).strip()


def _word_spans(piece: re.Match[str]) -> Iterator[tuple[int, int]]:
    if piece["formula"]:
        yield piece.span()
    elif piece["text"]:
        yield from (word.span() for word in WORD.finditer(piece.string, *piece.span()) if word[1])


def _block(pieces: list[re.Match[str]]) -> Block:
    wording, words = [], []
    for piece in pieces:
        if piece["formula"]:
            exact, word = _formula(piece[0])
            wording.append(exact)
            words.append(word)
        elif piece["text"]:
            wording.append("\n".join(map(_signs, SENTENCE_END.split(unescape(piece[0])))))
            words += map(_plain, filter(None, WORD.findall(piece[0])))
        elif not STYLE_TAG.match(piece[0]):
            wording.append("\n" if LAYOUT_TAG.match(piece[0]) else piece[0])
    start, end = pieces[0].start(), pieces[-1].end()
    html = pieces[0].string[start:end]
    if "<pre" in html:  # in code, spacing has a meaning
        return Block(start, end, html, words)
    sentences = (" ".join(line.split()) for line in " ".join(wording).split("\n"))
    return Block(start, end, "\n".join(filter(None, sentences)), words)


def _signs(text: str) -> str:
    return " ".join(SIGN.findall(unicodedata.normalize("NFC", text).translate(TYPOGRAPHY)))


@lru_cache(maxsize=1024)
def _formula(mathml: str) -> tuple[str, str]:
    """Its exact wording, and its word. `$T = 100$` is worded as if it had no dollars."""
    mathml = FORMULA_WRAPPING.sub("", mathml)
    text = unescape(re.sub(TAG, " ", mathml))
    return " ".join(mathml.split()) if FORMULA_SHAPE.search(mathml) else _signs(text), _plain(text)


@lru_cache(maxsize=16384)
def _plain(word: str) -> str:
    return fold(word).replace("_", "") or word  # a formula may be all signs
