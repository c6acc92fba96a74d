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


def passages_of(excerpts: Iterable[Excerpt]) -> list[Passage]:
    """The excerpts' passages, each once."""
    passages: list[Passage] = []
    for excerpt in excerpts:
        passages += excerpt.passages or [Passage("", 1, "\n\n".join(excerpt.statements))]
    return list(dict.fromkeys(passages))


def listings(excerpts: Iterable[Excerpt], matching: Collection[SourceLine] = ()) -> list[Listing]:
    """The code of these excerpts, in which the `matching` lines are highlighted."""
    by_source: dict[str, list[Passage]] = {}
    for passage in passages_of(excerpts):
        by_source.setdefault(passage.source, []).append(passage)
    return [_listing(source, passages, set(matching)) for source, passages in by_source.items()]


def _listing(source: str, passages: Sequence[Passage], matching: set[SourceLine]) -> Listing:
    items, highlighted, following = [], 0, 0
    for passage in sorted(passages, key=lambda passage: passage.line):
        for number, line in enumerate(escape(passage.text, quote=False).split("\n"), passage.line):
            if (source, number) in matching:
                line, highlighted = f"<mark>{line}</mark>", highlighted + 1
            items.append(f"<li>{line}" if number == following else f'<li value="{number}">{line}')
            following = number + 1
    return Listing(source, passages[0].is_adapter, "".join(items), len(items), highlighted)
