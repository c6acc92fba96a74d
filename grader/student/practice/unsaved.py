"""What a notebook has run and not saved. A check or a report would take the older code without a word."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from grader.engine.intake.code.names import closure, names_in
from grader.engine.intake.code.sources import Parsed, read_sources, statements_in


def unsaved_names(cells: Iterable[str], files: Mapping[str, bytes], agents: Collection[str]) -> list[str]:
    """The agents, and the names that they use, which these cells set by a statement that no file holds."""
    saved = _by_words(parsed for file in read_sources(files).statements.values() for parsed in file)
    run = _by_words(parsed for cell in cells for parsed in statements_in("", 0, cell))
    uses: dict[str, set[str]] = defaultdict(set)
    changed = set()
    for words, parsed in (saved | run).items():
        names = names_in(parsed)
        for name in names.binds | names.changes:
            uses[name] |= names.uses
            if words not in saved:
                changed.add(name)
    return sorted(changed & closure(uses.__getitem__, agents))


def _by_words(statements: Iterable[Parsed]) -> dict[str, Parsed]:
    """Those that parse, since no other can have run."""
    return {" ".join(parsed.statement.text.split()): parsed for parsed in statements if parsed.tree}
