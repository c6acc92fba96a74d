"""A student's code as the pages show it: file by file, with its own line numbers."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from html import escape

from grader.core.records.program import Excerpt, Passage, SourceLine


@dataclass(frozen=True)
class Listing:
    """The lines that are shown of one file, or of one cell of a notebook."""

    source: str
    is_adapter: bool
    html: str  # an <li> for each line
    lines: int
    matching: int  # how many of them are highlighted


def listings(excerpts: Iterable[Excerpt], matching: Collection[SourceLine] = ()) -> list[Listing]:
    """The code of these excerpts, each part once, with the `matching` lines highlighted."""
    own: dict[str, dict[Passage, None]] = {}  # by source
    adapters: dict[tuple[Passage, ...], None] = {}  # each agent may have its own, under the same source
    for excerpt in excerpts:
        for passage in excerpt.passages or [Passage(excerpt.function, 1, "\n\n".join(excerpt.statements))]:
            if not passage.is_adapter:
                own.setdefault(passage.source, {})[passage] = None
        adapters[tuple(passage for passage in excerpt.passages if passage.is_adapter)] = None
    lines = set(matching)
    return [_listing(list(passages), lines) for passages in (*own.values(), *adapters) if passages]


def holds_any(excerpt: Excerpt, lines: set[SourceLine]) -> bool:
    """Whether one of these lines is in the excerpt."""
    return any(
        (passage.source, passage.line + offset) in lines
        for passage in excerpt.passages
        for offset in range(passage.text.count("\n") + 1)
    )


def _listing(passages: Sequence[Passage], matching: set[SourceLine]) -> Listing:
    source, items, highlighted, following = passages[0].source, [], 0, 0
    for passage in sorted(passages, key=lambda passage: passage.line):
        for number, line in enumerate(escape(passage.text, quote=False).split("\n"), passage.line):
            if (source, number) in matching:
                line, highlighted = f"<mark>{line}</mark>", highlighted + 1
            items.append(f"<li>{line}" if number == following else f'<li value="{number}">{line}')
            following = number + 1
    return Listing(source, passages[0].is_adapter, "".join(items), len(items), highlighted)
