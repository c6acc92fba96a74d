"""Finding each agent in a submission, by content. Where it is unclear, nothing is guessed."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass

from grader.assignment import Assignment, Level
from grader.intake.planning import Source, plan
from grader.intake.sources import Parsed, read_sources
from grader.intake.submission import Finding, Program
from grader.intake.usage import Effect, effect_of
from grader.notes import Note

RANDOM_CALL = re.compile(
    r"return (int\()?(np\.|numpy\.)?random\.(choice|randint|randrange|getrandbits)\([^()]*\)\)?"
)
PLACEHOLDERS = ("pass", "...", "raise NotImplementedError", "raise NotImplementedError()")
AGENT_METHODS = re.compile(r"decide|act|choose|select|elegir|decidir")
SHORT_RULE = 8  # statements; the playground's own stubs are no longer


@dataclass(frozen=True)
class _Definition:
    file: str
    name: str
    parsed: Parsed


def find_agents(files: Mapping[str, bytes], homework: Assignment) -> dict[str, Finding]:
    """A finding for each level."""
    code = _Code(files, homework)
    return {level.key: code.find(level) for level in homework.levels()}


class _Code:
    def __init__(self, files: Mapping[str, bytes], homework: Assignment) -> None:
        parsed_files, self.unreadable = read_sources(files)
        self.sources: dict[str, Source] = {
            path: [(parsed, effect_of(parsed)) for parsed in statements]
            for path, statements in parsed_files.items()
        }
        self.info_keys = homework.info_keys
        self.required = {name for level in homework.levels() for name in level.functions}
        self.definitions = self._last_definitions()
        self.lookalikes = [d for d in self.definitions if self._takes_env_info(d.parsed.tree)]

    def find(self, level: Level) -> Finding:
        named = [d for d in self.definitions if d.name in level.functions]
        written = [d for d in named if not _is_untouched(d.parsed)]
        doubtful = [d for d in written if _is_short_rule_under_todo(d.parsed)]
        similar = [
            d
            for d in self.lookalikes
            if d.name not in self.required
            and any(name in d.name.lower() for name in level.functions)
            and not _is_untouched(d.parsed)
        ]
        if sure := [d for d in written if d not in doubtful]:
            return self._choose(level, sure)
        if similar:
            return self._choose(level, similar)
        if doubtful:
            program = self._plan(doubtful[-1])
            return Finding(program, (Note("todo", {"place": program.line}, look=True),), certain=False)
        if self.unreadable:
            return Finding(None, tuple(self.unreadable), certain=False)
        if candidates := self._candidates():
            return self._undecided("unidentified", level, candidates)
        if not self.sources:
            return Finding(None, (Note("no_code", look=True),), certain=False)
        return Finding(None, (Note("stub" if named else "missing", {"function": level.functions[0]}),))

    def _choose(self, level: Level, definitions: list[_Definition]) -> Finding:
        programs = [self._plan(definition) for definition in definitions]
        # `reward_only_agent = minimal_information_agent`, or a file that imports the agent and wraps it
        outermost = [
            program
            for program, definition in zip(programs, definitions, strict=True)
            if not any(_builds_on(other, definition) for other in programs if other is not program)
        ] or programs
        if len({self._essence(program) for program in outermost}) > 1:
            return self._undecided("ambiguous", level, definitions)
        program = outermost[0]
        notes = list(self.unreadable)
        if program.function not in level.functions:
            notes.append(Note("renamed", {"function": program.function, "required": level.functions[0]}))
        lacking = [statement for statement in program.statements if statement.needed and statement.skip]
        notes += [Note("needs_skipped", {"place": statement.place}, look=True) for statement in lacking[:1]]
        return Finding(program, tuple(notes), certain=not lacking)

    def _undecided(self, kind: str, level: Level, candidates: list[_Definition]) -> Finding:
        values = {
            "required": level.functions[0],
            "candidates": ", ".join(f"{d.name} ({d.parsed.statement.place})" for d in candidates[:10]),
            "file": candidates[0].file,
            "function": candidates[0].name,
        }
        return Finding(None, (Note(kind, values, look=True),), certain=False)

    def _plan(self, definition: _Definition) -> Program:
        lookalikes = {d.name for d in self.lookalikes}
        return plan(self.sources, definition.file, definition.name, self.required, lookalikes)

    def _essence(self, program: Program) -> frozenset[str]:
        """The code that the agent depends on, without comments, layout or order."""
        needed = {(s.file, s.cell, s.line, s.text) for s in program.statements if s.needed}
        return frozenset(
            ast.dump(parsed.tree) if parsed.tree else parsed.statement.text
            for source in self.sources.values()
            for parsed, _ in source
            if ((s := parsed.statement).file, s.cell, s.line, s.text) in needed
        )

    def _last_definitions(self) -> list[_Definition]:
        last: dict[tuple[str, str], _Definition] = {}
        for file, source in self.sources.items():
            for parsed, effect in source:
                for name in sorted(_defined_names(parsed, effect)):
                    earlier = last.get((file, name))
                    # As in a notebook, a definition that does not parse leaves the one before it standing.
                    if parsed.tree or not earlier or _is_untouched(earlier.parsed):
                        last[file, name] = _Definition(file, name, parsed)
        return list(last.values())

    def _candidates(self) -> list[_Definition]:
        """Functions and classes that might be an agent, and that no recognised agent uses as a helper."""
        recognised = [d for d in self.definitions if any(name in d.name.lower() for name in self.required)]
        unused = [
            d
            for d in self.definitions
            if d not in recognised and (d in self.lookalikes or self._is_agent_class(d.parsed.tree))
        ]
        if not recognised:  # any function at all may be one
            return unused or [
                d for d in self.definitions if isinstance(d.parsed.tree, ast.FunctionDef | ast.ClassDef)
            ]
        agents = [d for d in recognised if d.name in self.required or d in self.lookalikes]
        programs = [self._plan(d) for d in agents] if unused else []
        return [d for d in unused if not any(_builds_on(program, d) for program in programs)]

    def _takes_env_info(self, tree: ast.stmt | None, skip_arguments: int = 0) -> bool:
        if not isinstance(tree, ast.FunctionDef):
            return False
        arguments = [*tree.args.posonlyargs, *tree.args.args][skip_arguments:]
        if not arguments or len(arguments) - len(tree.args.defaults) > 1:
            return False
        name = arguments[0].arg
        keys = "|".join(self.info_keys)
        reads_a_key = re.compile(rf"\b{name}(\[|\.get\()'({keys})'")
        return name == "env_info" or any(
            isinstance(node, ast.Subscript | ast.Call)
            and isinstance(
                node.value if isinstance(node, ast.Subscript) else node.func, ast.Name | ast.Attribute
            )
            and any(
                isinstance(key, ast.Constant) and key.value in self.info_keys
                for key in ast.iter_child_nodes(node)
            )
            and reads_a_key.match(ast.unparse(node))
            for node in ast.walk(tree)
        )

    def _is_agent_class(self, tree: ast.stmt | None) -> bool:
        return isinstance(tree, ast.ClassDef) and any(
            isinstance(member, ast.FunctionDef)
            and (AGENT_METHODS.fullmatch(member.name.split("_")[0]) or self._takes_env_info(member, 1))
            for member in tree.body
        )


def _defined_names(parsed: Parsed, effect: Effect) -> set[str]:
    if isinstance(parsed.tree, ast.ImportFrom):  # importing an agent under its own name defines nothing new
        return {alias.asname for alias in parsed.tree.names if alias.asname not in (None, alias.name)}
    return effect.now.binds - effect.modules.keys()


def _builds_on(program: Program, definition: _Definition) -> bool:
    own = definition.parsed.statement
    return any(
        s.needed and (s.source, s.line, s.text) == (own.source, own.line, own.text)
        for s in program.statements
    )


def _body(parsed: Parsed) -> list[ast.stmt] | None:
    tree = parsed.tree
    if not isinstance(tree, ast.FunctionDef):
        return None
    return tree.body[1:] if ast.get_docstring(tree) is not None else tree.body


def _is_untouched(parsed: Parsed) -> bool:
    """A bare random choice, as in the kit's stubs, or no body at all. Under a TODO it is the playground's."""
    body = _body(parsed)
    if body is None or len(body) > 1 or len(parsed.statement.text) > 10_000:
        return False
    code = ast.unparse(body[0]) if body else "pass"
    constant = not any(
        isinstance(node, ast.Name) and node.id == "env_info" for s in body for node in ast.walk(s)
    )
    return code in PLACEHOLDERS or bool(constant and RANDOM_CALL.fullmatch(code) and not _has_todo(parsed))


def _has_todo(parsed: Parsed) -> bool:
    return bool(re.search(r"#\s*TODO\b", parsed.statement.text))


def _is_short_rule_under_todo(parsed: Parsed) -> bool:
    """Whether it could be the playground's stub: it returns constants or random choices, decided by at
    most one comparison of a value with 0.5."""
    body = _body(parsed)
    if body is None or not _has_todo(parsed):
        return False
    nodes = [node for statement in body for node in ast.walk(statement)]
    comparisons = [node for node in nodes if isinstance(node, ast.Compare)]
    calls = [node.func for node in nodes if isinstance(node, ast.Call)]
    plain_calls = {"get", "choice", "randint", "random", "rand", "int"}
    return (
        sum(isinstance(node, ast.stmt) for node in nodes) <= SHORT_RULE
        and not any(isinstance(node, ast.BinOp | ast.For | ast.While) for node in nodes)
        and all(getattr(call, "attr", getattr(call, "id", "")) in plain_calls for call in calls)
        and all(
            any(getattr(side, "value", 0) == 0.5 for side in [c.left, *c.comparators]) for c in comparisons
        )
    )
