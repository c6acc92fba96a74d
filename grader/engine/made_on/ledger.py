"""What each judgement was made on. A judgement is a mark or a decision, with its value, named by a string.

Nothing here knows where judgements come from or how the ledger is stored.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field

SHORT = 8  # characters of a hash that the instructor pastes


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Content:
    """The work that a judgement is about."""

    subject: str  # its hash
    # The hash of the files that it was drawn from. While they stay, a new `subject` is the grader's doing.
    source: str = ""
    others: tuple[str, ...] = ()  # what else was taken into account. Any may go, but none may come

    def covers(self, now: "Content") -> bool:
        same_source = self.source != "" and self.source == now.source
        return (same_source or self.subject == now.subject) and set(now.others) <= set(self.others)


@dataclass
class Ledger:
    """Nothing is ever taken out, so work that goes away and comes back is judged as before."""

    made_on: dict[str, list[Content]] = field(default_factory=dict)  # by judgement
    offers: dict[str, dict[str, Content]] = field(default_factory=dict)  # what each short hash confirms
    unseen: set[str] = field(default_factory=set)  # judgements on work that no run had shown

    def knows(self, judgement: str) -> bool:
        return judgement in self.made_on

    def bind(self, judgement: str, contents: Iterable[Content]) -> None:
        """It was made on these too. If it is bound to none, it holds for nothing until it is confirmed."""
        self.made_on[judgement] = list(dict.fromkeys([*self.made_on.get(judgement, ()), *contents]))

    def holds(self, judgement: str, now: Content) -> bool:
        return any(content.covers(now) for content in self.made_on[judgement])

    def offer(self, doubted: Mapping[str, Content]) -> str:
        """A short hash, with which `confirm` binds each of these judgements to that content."""
        short = digest({judgement: asdict(content) for judgement, content in doubted.items()})[:SHORT]
        self.offers[short] = dict(doubted)
        return short

    def confirm(self, short: str) -> None:
        for judgement, content in self.offers.get(short, {}).items():
            self.bind(judgement, [content])
            self.unseen.discard(judgement)
