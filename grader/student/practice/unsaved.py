"""What a notebook has run and not saved. A check or a report would take the older code without a word."""

import ast
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from grader.engine.intake.code.dependencies import closure
from grader.engine.intake.code.mentions import mentions_of
from grader.engine.intake.code.sources import read_sources, statements_in
from grader.engine.intake.code.uses import Vocabulary


def unsaved_names(cells_run: Sequence[str], files: Mapping[str, bytes], agents: Collection[str]) -> list[str]:
    """The agents, and the names that they use, which were last set by a statement that no file holds."""
    set_by: dict[str, str] = {}
    uses: dict[str, set[str]] = defaultdict(set)
    for number, cell in enumerate(cells_run):
        for parsed in statements_in("", number, cell):
            if parsed.tree:  # a cell that does not parse never ran
                mentions = mentions_of(parsed, Vocabulary())
                set_by |= dict.fromkeys(mentions.binds, ast.dump(parsed.tree))
                uses |= dict.fromkeys(mentions.binds, mentions.now | mentions.later)
    statements = read_sources(files).statements.values()
    saved = {ast.dump(parsed.tree) for file in statements for parsed in file if parsed.tree}
    return sorted(name for name in closure(uses, agents) & set_by.keys() if set_by[name] not in saved)
