"""Which earlier statements each statement depends on, through the values that they share."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from grader.core.records.program import DRAWING_PACKAGES
from grader.engine.intake.code.mentions import Mentions

SHOW_ONLY = {"print", "display", "len", "round", "range", "str", "repr", "type"}
GENERATORS = {"default_rng", "Random", "RandomState"}


@dataclass(eq=False)
class _Value:
    """What a name stands for. Those that one statement could change become one: they may be aliases."""

    last: int  # the statement that made it, or last could have changed it
    code: set[int]  # the statements whose functions it may hold
    changeable: bool
    agents: set["_Value"] = field(default_factory=set)  # that it may hold, and so play
    became: "_Value | None" = None

    def current(self) -> "_Value":
        value = self
        while value.became:
            value = value.became
        self.became = value if value is not self else None
        return value


@dataclass
class Reach:
    """All that some names lead to, through the code that their values hold."""

    names: set[str] = field(default_factory=set)
    code: set[int] = field(default_factory=set)
    values: set[_Value] = field(default_factory=set)
    plays: bool = False  # an agent is among them


class Dependencies:
    """Goes through a program once. What is changed only by playing one of `agents` does not count."""

    def __init__(self, mentions: Sequence[Mentions], agents: Collection[str]) -> None:
        self.mentions, self.agents = mentions, agents
        self.owners = {name for own in mentions for name in own.owners}
        self.values: dict[str, set[_Value]] = {}  # several, where a statement may or may not have bound it
        self.drawing: set[str] = set()  # names of plotting libraries, and of the figures that they made
        self.needs: list[set[int]] = [set() for _ in mentions]
        self.reached: dict[int, Reach] = {}  # by the statements that do more than define or show

    def run(self, number: int, always_binds: set[str]) -> None:
        """Takes in the next statement."""
        own = self.mentions[number]
        agents = {value for name in own.now if name in self.agents for value in self._lookup(name)}
        others = {value for name in own.now if name not in self.agents for value in self._lookup(name)}
        made = _Value(number, {number} if own.later else set(), False, agents.copy())
        for value in others:
            made.code |= value.code
            made.agents |= value.agents
        self.needs[number] |= {value.last for value in agents | others}

        binds, only_shows = own.binds, own.called - self.drawing <= SHOW_ONLY - self.values.keys()
        if own.only_defines and not any(value.changeable for value in agents | others):
            # A function or class can keep state in its attributes.
            made.changeable = bool((binds - own.imports.keys()) & self.owners) or "cls" in own.stored_into
        elif binds or own.stored_into or not only_shows:
            binds = binds | self._change(own, made)
        for name in binds:
            self.values[name] = {made} | (set() if name in always_binds else self._lookup(name))

        draws = own.called and own.called <= self.drawing and not own.later
        self.drawing -= binds
        self.drawing |= {n for n in binds if own.imports.get(n, "").split(".")[0] in DRAWING_PACKAGES}
        self.drawing |= own.always_binds if draws else set()

    def reach(self, names: Iterable[str], past_agents: bool = True) -> Reach:
        found, names, values = Reach(), set(names), set[_Value]()
        while names or values:
            found.names |= names
            values |= {
                v for name in names if past_agents or name not in self.agents for v in self._lookup(name)
            }
            values -= found.values
            found.values |= values
            code = {number for value in values for number in value.code} - found.code
            found.code |= code
            names = {name for number in code for name in self.mentions[number].later} - found.names
            values = {agent.current() for value in values if past_agents for agent in value.agents}
        return found

    def _change(self, own: Mentions, made: _Value) -> set[str]:
        """All that the statement could change becomes `made`. Returns what its calls may bind."""
        whole = self.reached[made.last] = self.reach(own.now | own.later)
        self.needs[made.last] |= {value.last for value in whole.values}
        reach = self.reach(own.now | own.later, past_agents=False)
        whole.plays = whole.values != reach.values
        agents_attributes = {a for other in whole.code - reach.code for a in self.mentions[other].attributes}
        for part in (own, *(self.mentions[other] for other in reach.code)):
            if not part.owners.isdisjoint(self.agents) or part.attributes_set & agents_attributes:
                reach = whole  # it may do more to an agent than play it
        parts = [own, *(self.mentions[other] for other in reach.code)]

        # Drawing from a generator is like playing: for the most part, one stream is as good as another.
        made.changeable = not (
            self.agents and len(own.called) == 1 and (own.attributes | own.called) & GENERATORS
        )
        for value in reach.values:
            if value.changeable:
                value.became, made.changeable = made, True
                made.code |= value.code
                made.agents |= value.agents
        for name in reach.names & {name for part in parts for name in part.stored_into}:
            for value in self._lookup(name):
                value.last = made.last
        for name in reach.names:
            if name.startswith("/"):  # a file, which it may write
                self.values[name] = {_Value(made.last, set(), changeable=False)}
        return {name for part in parts for name in part.binds_later}

    def _lookup(self, name: str) -> set[_Value]:
        return {value.current() for value in self.values.get(name, ())}
