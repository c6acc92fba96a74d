"""Which statements run when an agent is loaded: all but those that are shown not to matter."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import PurePosixPath

from grader.core.records.program import Program, Role, Statement
from grader.engine.intake.code.dependencies import Dependencies
from grader.engine.intake.code.magics import WAS_MAGIC, magic_of
from grader.engine.intake.code.mentions import ANY_NAME, Mentions
from grader.engine.intake.code.sources import Parsed

KEEP = re.compile(r"#\s*grader:\s*keep\b", re.I)
SETTINGS = {"os", "sys", "warnings", "decimal", "seed", "seterr"}  # by which code can change Python itself
RANDOM = {"random", "rvs"}

Source = list[tuple[Parsed, Mentions]]


class Planner:
    """Plans the agents of one file. The student's modules are taken to share its global names."""

    def __init__(self, sources: Mapping[str, Source], file: str, agents: set[str]) -> None:
        self.file, self.agents = file, agents
        self.modules = {path: _module_name(path) for path in sources if path.endswith(".py") and path != file}
        steps = list(self._in_order(sources, file, {file}))
        self.parsed = [parsed for parsed, _ in steps]
        self.mentions = self._through_modules([mentions for _, mentions in steps])
        self.helpers = [n for n, p in enumerate(self.parsed) if p.statement.is_helper_of(file)]
        self.imports = {
            n for n, p in enumerate(self.parsed) if isinstance(p.tree, ast.Import | ast.ImportFrom)
        }
        self.imported = {name: path for own in self.mentions for name, path in own.imports.items()}
        self.without_play, self.with_play = self._trace(agents), self._trace(set())
        self._follow_random_numbers()

    def plan(self, function: str) -> Program:
        reaches = [self.with_play.reach([function]), *self.with_play.reached.values()]
        opaque = any(ANY_NAME in reach.names for reach in reaches)
        needed = self._needed(function, opaque)
        settings = {number for number in self.with_play.reached if self._words(number) & SETTINGS}
        incidental = _closure(self.without_play, filter(self._is_quick, settings))
        incidental |= {number for number in self.imports if self._does_more_than_bind(number)}
        played = {value.last for value in reaches[0].values}
        doubtful = _closure(self.with_play, played | needed | (settings - incidental))
        if opaque:
            incidental |= self.imports
            doubtful = set(range(len(self.parsed)))

        roles = dict.fromkeys(doubtful, Role.DEMONSTRATION) | dict.fromkeys(incidental, Role.INCIDENTAL)
        statements = self._statements(roles | dict.fromkeys(needed, Role.NEEDED))
        defining = [number for number, own in enumerate(self.mentions) if function in own.binds]
        last = max(defining, key=lambda number: (bool(self.parsed[number].tree), number))
        return Program(
            self.file, function, statements[last].place, statements, tuple(sorted(self.agents)), opaque
        )

    def _needed(self, function: str, opaque: bool) -> set[int]:
        reach = self.without_play.reach([function])
        roots = {value.last for value in reach.values}
        roots |= {number for number, parsed in enumerate(self.parsed) if _always_matters(parsed)}
        if opaque:  # nothing is proved, so only demonstrations may be left
            demonstrations = {
                number
                for number, found in self.without_play.reached.items()
                if found.plays and ANY_NAME not in found.names
            }
            roots |= set(range(len(self.parsed))) - self.imports - demonstrations
        needed = _closure(self.without_play, roots)
        used = reach.names.union(*(self.mentions[number].now for number in needed))
        if any(name.isidentifier() for name in used - {*self.without_play.values, *vars(builtins)}):
            needed |= {number for number in self.imports if "*" in self.mentions[number].imports}
        return needed

    def _trace(self, agents: set[str]) -> Dependencies:
        """With no agents to except, it also allows for an error, which ends its cell."""
        found = Dependencies(self.mentions, agents)
        shared = {n for at in self.helpers for n in self.mentions[at].binds | self.mentions[at].later}
        shared |= {name for own in self.mentions for name in own.binds_later & own.attributes_set}
        may_fail: dict[str, set[int]] = {}  # by cell
        # A module may be imported as late as the first game, and then sees all that came before.
        for number in [*range(len(self.parsed)), *self.helpers]:
            own, parsed = self.mentions[number], self.parsed[number]
            above = may_fail.get(parsed.statement.source, set())
            if number not in self.imports and (own.binds & found.values.keys() or not own.only_defines):
                found.needs[number] |= above
            found.run(number, set() if above or parsed.statement.under_main else own.always_binds - shared)
            if parsed.statement.cell and not agents and _may_fail(parsed.tree):
                may_fail[parsed.statement.source] = above | {number}
        return found

    def _follow_random_numbers(self) -> None:
        """Under a seed, what a statement draws depends on all that was drawn before."""
        if any("seed" in own.attributes for own in self.mentions):
            drawing = [number for number in sorted(self.with_play.reached) if self._words(number) & RANDOM]
            for earlier, number in pairwise(drawing):
                self.with_play.needs[number].add(earlier)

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

    def _does_more_than_bind(self, number: int) -> bool:
        """Whether an import runs a module of the student's, or binds names that it does not spell."""
        return "*" in self.mentions[number].imports or bool(self._modules_of(self.mentions[number]))

    def _statements(self, roles: Mapping[int, Role]) -> tuple[Statement, ...]:
        """A generator's stream goes by the order of the names that the agent needs. So it is the same
        whatever the names are, and whatever else shares the file."""
        streams: dict[object, int] = {}
        statements = []
        for number, (parsed, own) in enumerate(zip(self.parsed, self.mentions, strict=True)):
            role, stream = roles.get(number, Role.UNUSED), -1 - number
            if role == Role.NEEDED and own.called and number in self.with_play.reached:
                key = frozenset(own.binds) if own.binds and not own.stored_into else number
                stream = streams.setdefault(key, len(streams))
            statements.append(replace(parsed.statement, role=role, stream=stream, deed=self._deed(number)))
        return tuple(statements)

    def _deed(self, number: int) -> str:
        if WAS_MAGIC in self.parsed[number].statement.text:
            return "outside"
        if reach := self.without_play.reached.get(number):
            return "plays" if reach.plays else "unused" if self.mentions[number].called else ""
        return ""

    def _in_order(
        self, sources: Mapping[str, Source], file: str, seen: set[str]
    ) -> Iterator[tuple[Parsed, Mentions]]:
        """Its statements, each after those of the student's modules that it is the first to import."""
        for parsed, own in sources[file]:
            if parsed.statement.under_main and file != self.file:
                continue
            for module in self.modules if ANY_NAME in own.later else self._modules_of(own):
                if module not in seen:
                    seen.add(module)
                    yield from self._in_order(sources, module, seen)
            yield parsed, own

    def _modules_of(self, own: Mentions) -> list[str]:
        parts = {part for path in own.imports.values() for part in path.split(".")}
        return [file for file, name in self.modules.items() if name in parts] if parts else []

    def _through_modules(self, mentions: list[Mentions]) -> list[Mentions]:
        """`helpers.TABLE` mentions TABLE."""
        own_names = set(self.modules.values())
        aliases = {
            n for own in mentions for n, path in own.imports.items() if path.split(".")[-1] in own_names
        }
        widened = []
        for own in mentions:
            imports_now = self._modules_of(own) and not own.binds.isdisjoint(own.imports)
            if own.now & aliases or imports_now:
                own = replace(own, now=own.now | own.attributes)
            if (own.now | own.later) & aliases or (self._modules_of(own) and not imports_now):
                whole = {ANY_NAME} if own.passed & aliases & (own.now | own.later) else set()
                later, binds_later = own.later | own.attributes | whole, own.binds_later | own.attributes_set
                own = replace(own, later=later, binds_later=binds_later)
            widened.append(own)
        return widened


def _closure(dependencies: Dependencies, roots: Iterable[int]) -> set[int]:
    found, pending = set[int](), list(roots)
    while pending:
        if (number := pending.pop()) not in found:
            found.add(number)
            pending += dependencies.needs[number]
    return found


def _always_matters(parsed: Parsed) -> bool:
    nodes = ast.walk(parsed.tree) if parsed.tree and "get_ipython" in parsed.statement.text else ()
    has_unknown_magic = any(magic.is_unknown for magic in map(magic_of, nodes) if magic)
    return has_unknown_magic or bool(KEEP.search(parsed.statement.text))


def _may_fail(tree: ast.stmt | None) -> bool:
    is_definition = isinstance(tree, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom | ast.Pass)
    return not is_definition and not isinstance(getattr(tree, "value", None), ast.Constant)


def _module_name(path: str) -> str:
    file = PurePosixPath(path)
    return file.parent.name if file.stem == "__init__" else file.stem
