"""Which earlier statements each statement depends on, through the values that they share."""

import builtins
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from grader.engine.intake.code.mentions import Mentions
from grader.engine.intake.code.uses import Use

CONSTANTS = {"int", "float", "len", "str", "bool", "getLogger"}  # what these give never changes an agent
GENERATORS = {"default_rng", "Random", "RandomState"}
CACHES = {"cache", "lru_cache"}

Item = TypeVar("Item")


@dataclass(eq=False)
class _Value:
    """What a name stands for. Those that one statement could change become one: they may be aliases."""

    last: int  # the statement that made it, or last could have changed it
    code: set[int] = field(default_factory=set)  # the statements whose functions it may hold
    agents: set["_Value"] = field(default_factory=set)  # that it may hold, and so play
    changeable: bool = False
    is_flat: bool = False  # its parts are all constants, or functions and classes that keep no state
    became: "_Value | None" = None

    def current(self) -> "_Value":
        value = self
        while value.became:
            value = value.became
        return value


@dataclass
class Reach:
    """All that some names lead to, through the code that their values hold."""

    names: set[str] = field(default_factory=set)
    code: set[int] = field(default_factory=set)
    values: set[_Value] = field(default_factory=set)
    plays: bool = False  # it is sure to lead to an agent


class Dependencies:
    """Goes through a program once. Unless `counts_play`, playing or drawing a number changes nothing."""

    def __init__(self, mentions: Sequence[Mentions], agents: Collection[str], counts_play: bool) -> None:
        self.mentions, self.counts_play = mentions, counts_play
        self.agents = set() if counts_play else set(agents)
        self.values: dict[str, set[_Value]] = {}  # several, where a statement may or may not have bound it
        self.needs: dict[int, set[int]] = {number: set() for number in range(len(mentions))}
        self.reached: dict[int, Reach] = {}  # by each statement that does more than define
        self._owners = {name for own in mentions for name in own.owners}
        # A function may get attributes under another name too: `me = agent`, and then `me.count = 0`.
        for own in mentions:
            sets_on_a_local = own.attributes_set & own.local_attributes
            self._owners |= own.passed if sets_on_a_local else own.passed & own.binds & own.later
        self._attributes_set = {name for own in mentions for name in own.attributes_set}
        # What these make of constants holds only constants.
        plain = (own for own in mentions if own.is_class and own.only_defines and not own.stored_into)
        self._records = {"", "dict"}.union(
            *(own.binds for own in plain if own.later <= vars(builtins).keys())
        )
        self._may_set_any = any("setattr" in own.called for own in mentions)

    def run(self, number: int, always_binds: set[str]) -> None:
        """Takes in the next statement. The names in `always_binds` lose their earlier values."""
        own = self.mentions[number]
        made = _Value(number, {number} if own.later or own.only_defines or own.is_class else set())
        mentioned = {value for name in own.now for value in self._lookup(name)}
        self.needs[number] |= {value.last for value in mentioned}
        for name in own.now:
            for value in self._lookup(name):
                if self._is_played(own, name):
                    made.agents.add(value)
                elif own.only_defines or self._may_run(own, name, value):
                    made.code |= value.code
                    made.agents |= value.agents
        binds = own.binds
        if own.only_defines and not any(value.changeable for value in mentioned):
            made.changeable = self._can_keep_state(own)
        else:
            binds = binds | self._change(own, made)
            if own.made_by in CONSTANTS or (own.made_by in GENERATORS and not self.counts_play):
                self.values |= {name: {_Value(number)} for name in own.always_binds & always_binds}
                binds -= always_binds
        for name in binds:
            self.values[name] = {made} | (set() if name in always_binds else self._lookup(name))

    def reach(self, names: Iterable[str]) -> Reach:
        """Everything that code can get at by these names, as they stand now."""
        found, names, values = Reach(), set(names), set[_Value]()
        while names or values:
            found.names |= names
            found.plays |= bool(values or names & self.agents)
            values = (values | {value for name in names for value in self._lookup(name)}) - found.values
            code = {number for value in values for number in value.code} - found.code
            found.values |= values
            found.code |= code
            names = {name for number in code for name in self.mentions[number].later} - found.names
            values = {agent.current() for value in values for agent in value.agents}
        return found

    def _change(self, own: Mentions, made: _Value) -> set[str]:
        """All that the statement could change becomes `made`. Returns what its calls may bind."""
        whole = self.reached[made.last] = self.reach(own.now | own.later)
        self.needs[made.last] |= {value.last for value in whole.values}
        changed, code = self._changed_by(own)
        parts = [own, *(self.mentions[number] for number in code)]
        whole.plays |= any(Use.PLAYS in part.uses.values() for part in parts)
        if self._handles_an_agent(own, parts, whole.code - code):
            changed, parts = whole.values, [own, *(self.mentions[number] for number in whole.code)]
        merged = {value for value in changed if value.changeable}
        made.changeable, made.is_flat = True, own.is_flat and not merged
        made.is_flat &= own.made_by in self._records and not own.later and not made.agents
        made.is_flat &= own.now <= {own.made_by} if own.called else all(map(self._is_definition, own.now))
        for value in merged:
            value.became = made
            made.code |= value.code
            made.agents |= value.agents
        for name in whole.names & {name for part in parts for name in part.stored_into}:
            for value in self._lookup(name):  # a library, say
                value.last = made.last
        for file in {file for part in parts for file in part.files}:
            self.values[file] = {_Value(made.last)}
        return {name for part in parts for name in part.binds_later}

    def _changed_by(self, own: Mentions) -> tuple[set[_Value], set[int]]:
        """The values that a statement could change, and the code that it could run to do so."""
        values, code, pending = set[_Value](), set[int](), [(own, own.now | own.later)]
        while pending:
            part, names = pending.pop()
            for name in names:
                for value in self._lookup(name) - values:
                    if not self._is_played(part, name) and self._may_run(part, name, value):
                        if not (part.uses.get(name) == Use.TAKES_A_PART and value.is_flat):
                            values.add(value)
                        pending += [(self.mentions[n], self.mentions[n].later) for n in value.code - code]
                        code |= value.code
        return values, code

    def _is_played(self, own: Mentions, name: str) -> bool:
        is_method = own.uses.get(name) == Use.PLAYS and not self.counts_play
        return is_method or name in self.agents

    def _may_run(self, own: Mentions, name: str, value: _Value) -> bool:
        """Whether the mention may lead to the value's code, or do more than read it."""
        if own.uses.get(name) == Use.READS:  # but a function that is given to a library may be called
            return name in own.passed and not value.changeable
        return True

    def _is_definition(self, name: str) -> bool:
        """Whether it stands for a constant, or a function or class of the student's that keeps no state."""
        values = self._lookup(name)
        parts = [self.mentions[value.last] for value in values]
        is_defined = all(
            own.only_defines and (own.is_class or not own.now) and not own.imports for own in parts
        )
        return bool(values) and is_defined and not any(value.changeable for value in values)

    def _handles_an_agent(self, own: Mentions, parts: list[Mentions], agents_code: set[int]) -> bool:
        """Whether it may do more to an agent than play it, through the agent's attributes."""
        if any(part.uses.get(name) != Use.READS for part in parts for name in part.owners & self.agents):
            return True
        used = {name for part in parts for name in part.attributes_set}
        for name in own.called if own.passed & self.agents else ():  # these are handed the agent
            code = {number for value in self._lookup(name) for number in value.code}
            used |= {attribute for number in code for attribute in self.mentions[number].local_attributes}
        return any(used & self.mentions[number].attributes for number in agents_code)

    def _can_keep_state(self, own: Mentions) -> bool:
        """Whether a function or class that holds only constants can be made to hold more."""
        names = own.binds - own.imports.keys()
        if self.counts_play and CACHES & (own.now | own.attributes):
            return True
        if own.is_class:
            is_stored_into = any(names & other.stored_into for other in self.mentions)
            return is_stored_into or self._may_set_any or bool(own.attributes & self._attributes_set)
        return bool(names & self._owners)

    def _lookup(self, name: str) -> set[_Value]:
        return {value.current() for value in self.values.get(name, ())}


def closure(needs: Mapping[Item, Iterable[Item]], roots: Iterable[Item]) -> set[Item]:
    """The roots, what they need, what that needs, and so on."""
    found, pending = set[Item](), list(roots)
    while pending:
        if (item := pending.pop()) not in found:
            found.add(item)
            pending += needs[item]
    return found
