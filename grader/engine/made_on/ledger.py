"""What each judgement was made on. A judgement is a mark or a decision, with its value, named by a string.

Nothing here knows where judgements come from or how the ledger is stored.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain

SHORT = 8  # characters of a hash that the instructor pastes


def digest(*values: object) -> str:
    """A hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class JudgedWork:
    """The part of a submission that a judgement is about."""

    subject: str  # its hash
    # The hash of the files that it was drawn from. While they stay, a new `subject` is the grader's doing.
    source: str = ""
    others: tuple[str, ...] = ()  # what else was taken into account. Any may go, but none may come

    def covers(self, now: "JudgedWork") -> bool:
        """Whether a judgement that was made on this work holds for `now` too."""
        same_source = self.source != "" and self.source == now.source
        return (same_source or self.subject == now.subject) and set(now.others) <= set(self.others)


@dataclass
class Ledger:
    """The work that each judgement holds for. None is taken out, so work may go away and come back."""

    made_on: dict[str, list[JudgedWork]] = field(default_factory=dict)  # by judgement
    offers: dict[str, dict[str, JudgedWork]] = field(default_factory=dict)  # what each short hash confirms
    unseen: set[str] = field(default_factory=set)  # judgements on work that no run had shown

    def knows(self, judgement: str) -> bool:
        """Whether the judgement has been bound, even if to nothing."""
        return judgement in self.made_on

    def bind(self, judgement: str, works: Iterable[JudgedWork]) -> None:
        """Adds to what the judgement holds for. Bound to nothing, it needs a look until it is confirmed."""
        self.made_on[judgement] = list(dict.fromkeys([*self.made_on.get(judgement, ()), *works]))

    def bind_as_shown(self, judgement: str, now: JudgedWork, shown: Sequence[Sequence[JudgedWork]]) -> None:
        """Binds a new judgement to the work on which all results folders agree, since any may have been read.

        `shown` has what each folder showed of this work. With no folder, the judgement is about `now`.
        """
        agreed = [now, *chain(*shown)]
        for folder in shown:
            agreed = [work for work in agreed if any(seen.covers(work) for seen in folder)]
        self.bind(judgement, [now] if now in agreed else agreed)

    def holds(self, judgement: str, now: JudgedWork) -> bool:
        """Whether a judgement that the ledger knows holds for the work as it is now."""
        return any(work.covers(now) for work in self.made_on[judgement])

    def offer(self, doubted: Mapping[str, JudgedWork]) -> str:
        """A short hash, with which `confirm` binds each of these judgements to its work."""
        short = digest({judgement: asdict(work) for judgement, work in doubted.items()})[:SHORT]
        self.offers[short] = dict(doubted)
        return short

    def confirm(self, short: str) -> None:
        """Accepts the offer that has this hash. An unknown hash does nothing."""
        for judgement, work in self.offers.get(short, {}).items():
            self.bind(judgement, [work])
            self.unseen.discard(judgement)
