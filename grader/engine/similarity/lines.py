"""Which lines of a suspected copy match, for the class page to highlight."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from grader.core.records.matches import Match
from grader.core.records.program import Excerpt, SourceLine
from grader.engine.similarity.fingerprints import RUN, Token, runs_of, tokens_of


class TokenLines:
    """The code of some excerpts as it is compared, with the line that each token comes from."""

    def __init__(self, excerpts: Sequence[Excerpt]) -> None:
        statements = {(source, tuple(tokens)) for e in excerpts for source, tokens in _statements(e)}
        self._statements = [(source, tokens, list(runs_of(tokens))) for source, tokens in statements]
        self.runs = {run for _, _, runs in self._statements for run in runs}

    def matching(self, runs: Collection[int], constants: Collection[str]) -> tuple[SourceLine, ...]:
        """The lines that lie mostly within these runs, or that hold one of these constants."""
        numbers, lines = set(map(float, constants)), set()
        for source, tokens, own in self._statements:
            covered = {at for start, run in enumerate(own) if run in runs for at in range(start, start + RUN)}
            balance: dict[int, int] = {}  # by line, the tokens that are covered less those that are not
            for at, token in enumerate(tokens):
                balance[token.line] = balance.get(token.line, 0) + (1 if at in covered else -1)
            lines |= {(source, line) for line, surplus in balance.items() if surplus > 0}
            lines |= {(source, token.line) for token in tokens if token.number in numbers}
        return tuple(sorted(lines))


def with_lines(match: Match, first: TokenLines, second: TokenLines, given: Collection[int]) -> Match:
    """The match with each side's matching lines. The runs that the students were `given` do not count."""
    shared = (first.runs & second.runs).difference(given)
    return replace(
        match,
        first=replace(match.first, lines=first.matching(shared, match.constants)),
        second=replace(match.second, lines=second.matching(shared, match.constants)),
    )


def _statements(excerpt: Excerpt) -> Iterator[tuple[str, list[Token]]]:
    """The file or cell of each statement that is compared, and its tokens, numbered by that file's lines."""
    shown = {passage.text: passage for passage in excerpt.passages}
    for code, tokens in tokens_of(excerpt.statements).items():
        if passage := shown.get(code):
            shift = passage.line - 1
            yield passage.source, [t._replace(line=t.line + shift) for t in tokens]
