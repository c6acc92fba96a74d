"""A student's code as the pages show it: file by file, with its own line numbers."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape

from grader.core.records.program import Excerpt, Passage, SourceLine


@dataclass(frozen=True)
class Listing:
    """The lines that are shown of one file, or of one cell of a notebook."""

    source: str
    is_adapter: bool
    html: str  # an <li> for each line


@dataclass(frozen=True)
class Row:
    """A line of code or a block of an answer, which may match a classmate's."""

    source: str  # the file or cell, or the question
    html: str
    size: int  # in lines or words
    matching: int


def listings(excerpts: Iterable[Excerpt]) -> list[Listing]:
    """The code of these excerpts, each part once."""
    return [_listing(passages) for passages in _by_source(excerpts)]


def code_rows(excerpts: Iterable[Excerpt], matching: Collection[SourceLine]) -> list[Row]:
    """An <li> for each line of the student's own code, with the `matching` ones highlighted."""
    rows = []
    for passages in (each for each in _by_source(excerpts) if not each[0].is_adapter):
        for number, line in _lines(passages):
            matches = (passages[0].source, number) in matching
            html = f'<li value="{number}">' + (f"<mark>{line}</mark>" if matches else line)
            rows.append(Row(passages[0].source, html, 1, matches))
    return rows


def _by_source(excerpts: Iterable[Excerpt]) -> list[list[Passage]]:
    own: dict[str, dict[Passage, None]] = {}  # by source
    adapters: dict[tuple[Passage, ...], None] = {}  # each agent may have its own, under the same source
    for excerpt in excerpts:
        for passage in excerpt.passages or [Passage(excerpt.function, 1, "\n\n".join(excerpt.statements))]:
            if not passage.is_adapter:
                own.setdefault(passage.source, {})[passage] = None
        adapters[tuple(passage for passage in excerpt.passages if passage.is_adapter)] = None
    return [list(passages) for passages in (*own.values(), *adapters) if passages]


def only_its_definition(excerpt: Excerpt) -> Excerpt:
    """The excerpt without what its function needs. An adapter keeps the student's code."""
    source, _, line = excerpt.place.rpartition(":")
    before = [p for p in excerpt.passages if p.source == source and p.line <= int(line)]
    own = sorted(before, key=lambda passage: passage.line)[-1:]
    return replace(excerpt, passages=tuple(own)) if own and not own[0].is_adapter else excerpt


def holds_any(excerpt: Excerpt, lines: set[SourceLine]) -> bool:
    """Whether one of these lines is in the excerpt."""
    return any(
        (passage.source, passage.line + offset) in lines
        for passage in excerpt.passages
        for offset in range(passage.text.count("\n") + 1)
    )


def _listing(passages: Sequence[Passage]) -> Listing:
    items, following = [], 0
    for number, line in _lines(passages):
        items.append(f"<li>{line}" if number == following else f'<li value="{number}">{line}')
        following = number + 1
    return Listing(passages[0].source, passages[0].is_adapter, "".join(items))


def _lines(passages: Sequence[Passage]) -> Iterator[tuple[int, str]]:
    for passage in sorted(passages, key=lambda passage: passage.line):
        yield from enumerate(escape(passage.text, quote=False).split("\n"), passage.line)
