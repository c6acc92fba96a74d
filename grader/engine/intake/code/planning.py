"""Which statements run when an agent is loaded: all but those that are shown not to matter."""

import ast
import builtins
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

from grader.core.records.program import Deed, Program, Role, Statement
from grader.engine.intake.code.dependencies import Dependencies, closure
from grader.engine.intake.code.magics import WAS_MAGIC, magic_of
from grader.engine.intake.code.mentions import ANY_NAME
from grader.engine.intake.code.modules import Flattened
from grader.engine.intake.code.sources import Parsed

KEEP = re.compile(r"#\s*grader:\s*keep\b", re.I)
SETTINGS = {"os", "sys", "warnings", "decimal", "seed", "seterr"}  # by which code can change Python itself
RANDOM = {"random", "rvs"}


class Planner:
    """Gives each statement its role. `agents` names every function that may be one."""

    def __init__(self, code: Flattened, agents: set[str]) -> None:
        self.code, self.agents, self.parsed, self.mentions = code, agents, code.parsed, code.mentions
        self.everything = set(range(len(self.parsed)))
        self.imports = {n for n in self.everything if self.parsed[n].statement.is_import}
        self.imported = {name: path for own in self.mentions for name, path in own.imports.items()}
        self.above_a_rebinding: dict[int, set[int]] = {}  # what could end its cell before it is reached
        self.without_play, self.with_play = self._trace(counts_play=False), self._trace(counts_play=True)
        if any("seed" in own.attributes for own in self.mentions):  # each draw follows from the last
            drawing = [number for number in sorted(self.with_play.reached) if self._words(number) & RANDOM]
            for earlier, number in pairwise(drawing):
                self.with_play.needs[number].add(earlier)

    def plan(self, function: str) -> Program:
        """The program that loads the agent of that name."""
        reach = self.with_play.reach([function])
        is_opaque = any(ANY_NAME in found.names for found in (reach, *self.with_play.reached.values()))
        needed = self._needed(function, is_opaque)
        settings = {number for number in self.with_play.reached if self._words(number) & SETTINGS}
        incidental = closure(self.without_play.needs, filter(self._is_quick, settings))
        incidental |= self.imports if is_opaque else self.imports & self.code.wide_imports
        roots = needed | {value.last for value in reach.values} | (settings - incidental)
        doubtful = self.everything if is_opaque else closure(self.with_play.needs, roots)

        roles = dict.fromkeys(doubtful, Role.DEMONSTRATION) | dict.fromkeys(incidental, Role.INCIDENTAL)
        statements = self._statements(roles | dict.fromkeys(needed, Role.NEEDED))
        defining = [number for number, own in enumerate(self.mentions) if function in own.binds]
        last = max(defining, key=lambda number: (bool(self.parsed[number].tree), number))
        must_finish = is_opaque or self._may_matter_late(function, needed, doubtful - needed - incidental)
        agents = tuple(sorted(self.agents))
        return Program(self.code.file, function, statements[last].place, statements, agents, must_finish)

    def _needed(self, function: str, is_opaque: bool) -> set[int]:
        reach = self.without_play.reach([function])
        roots = {value.last for value in reach.values}
        roots |= {number for number, parsed in enumerate(self.parsed) if _always_matters(parsed)}
        if is_opaque:  # nothing is proved, so only demonstrations may be left
            reached = self.without_play.reached
            roots |= self.everything - self.imports
            roots -= {n for n in reached if reached[n].plays and ANY_NAME not in reached[n].names}
        needed = closure(self.without_play.needs, roots)
        used = reach.names.union(*(self.mentions[number].now for number in needed))
        if any(name.isidentifier() for name in used - {*self.without_play.values, *vars(builtins)}):
            needed |= {number for number in self.imports if "*" in self.mentions[number].imports}
        return needed

    def _may_matter_late(self, function: str, needed: set[int], demonstrations: set[int]) -> bool:
        """Whether one may end a cell that goes on to change the agent, or teach it by a second argument."""
        if any(self.above_a_rebinding.get(number, set()) & demonstrations for number in needed):
            return True
        calls = (self.mentions[number].called for number in demonstrations)
        may_teach = any(called.get(agent, 0) > 1 for called in calls for agent in self.agents)
        return may_teach and self._can_learn(function, needed)

    def _can_learn(self, function: str, needed: set[int]) -> bool:
        """Whether it, or what it needs, gets at anything that a call could change, other than a generator."""
        reached = self.without_play.reached
        reaches = [self.without_play.reach([function]), *(reached[n] for n in needed & reached.keys())]
        written = {name for own in self.mentions for name in own.binds_later | own.stored_into | own.files}
        return any(reach.names & written or any(v.changeable for v in reach.values) for reach in reaches)

    def _trace(self, counts_play: bool) -> Dependencies:
        """Where play counts, so does an error, which ends its cell."""
        found, may_fail = Dependencies(self.mentions, self.agents, counts_play), dict[str, set[int]]()
        # A module may be imported as late as the first game, and then sees all that came before.
        for number in [*range(len(self.parsed)), *self.code.helpers]:
            own, statement = self.mentions[number], self.parsed[number].statement
            above = may_fail.get(statement.source, set())
            if above and (own.binds - own.imports.keys()) & found.values.keys():
                self.above_a_rebinding[number] = above
            if number in self.above_a_rebinding or not own.only_defines:
                found.needs[number] |= above
            found.run(number, set() if above or statement.under_main else own.always_binds - self.code.shared)
            if counts_play and statement.cell and _may_fail(self.parsed[number].tree):
                may_fail[statement.source] = above | {number}
        return found

    def _words(self, number: int) -> set[str]:
        """The attributes and libraries that a statement can reach."""
        reach = self.with_play.reached[number]
        words = {part for name in reach.names for part in self.imported.get(name, "").split(".")}
        for own in (self.mentions[at] for at in {number, *reach.code}):
            words |= own.attributes | {path.split(".")[0] for path in own.imports.values()}
        return words

    def _is_quick(self, number: int) -> bool:
        reach = self.with_play.reached[number]
        loops = any(self.mentions[at].loops for at in {number, *reach.code})
        return not (loops or reach.names & self.agents or any(value.changeable for value in reach.values))

    def _statements(self, roles: Mapping[int, Role]) -> tuple[Statement, ...]:
        """A generator's stream goes by the order of the names that the agent needs. So it is the same
        whatever the names are, and whatever else shares the file."""
        streams: dict[object, int] = {}
        statements = []
        for number, (parsed, own) in enumerate(zip(self.parsed, self.mentions, strict=True)):
            role, stream, deed = roles.get(number, Role.UNUSED), -1 - number, Deed.NOTHING
            if WAS_MAGIC in parsed.statement.text:
                deed = Deed.OUTSIDE
            elif own.called and (reach := self.without_play.reached.get(number)):
                deed = Deed.PLAYS if reach.plays or ANY_NAME in reach.names else Deed.COMPUTES
                if role == Role.NEEDED:
                    key = frozenset(own.binds) if own.binds and not own.stored_into else number
                    stream = streams.setdefault(key, len(streams))
            statements.append(replace(parsed.statement, role=role, stream=stream, deed=deed))
        return tuple(statements)


def _always_matters(parsed: Parsed) -> bool:
    nodes = ast.walk(parsed.tree) if parsed.tree and "get_ipython" in parsed.statement.text else ()
    has_unknown_magic = any(magic.is_unknown for magic in map(magic_of, nodes) if magic)
    return has_unknown_magic or bool(KEEP.search(parsed.statement.text))


def _may_fail(tree: ast.stmt | None) -> bool:
    is_definition = isinstance(tree, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom | ast.Pass)
    return not is_definition and not isinstance(getattr(tree, "value", None), ast.Constant)
