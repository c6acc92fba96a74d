"""Finding each agent in a submission, by content. Where it is unclear, nothing is guessed."""

import ast
import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace

from grader.assignment import Assignment, Level
from grader.intake.candidates import harness, is_agent_class, is_made_function, is_named_after, takes_env_info
from grader.intake.planning import Source, plan
from grader.intake.sources import Parsed, read_sources
from grader.intake.submission import ADAPTER_CELL, Choice, Excerpt, Finding, Program
from grader.intake.untouched import is_short_rule_under_todo, is_untouched
from grader.intake.usage import Effect, effect_of
from grader.notes import Kind, Note

MOST_CANDIDATES = 10
ADAPTER_FILE = "instructor_adapter.py"


@dataclass(frozen=True, eq=False)
class _Definition:
    file: str
    name: str
    parsed: Parsed


def find_agents(files: Mapping[str, bytes], homework: Assignment) -> dict[str, Finding]:
    """A finding for each level."""
    code = Code(files, homework)
    return {level.key: code.find(level) for level in homework.levels()}


class Code:
    """A submission's Python."""

    def __init__(self, files: Mapping[str, bytes], homework: Assignment) -> None:
        parsed_files, self.unreadable = read_sources(files)
        self.sources: dict[str, Source] = {
            path: [(parsed, effect_of(parsed)) for parsed in statements]
            for path, statements in parsed_files.items()
        }
        self.info_keys, self.levels = homework.info_keys, homework.levels()
        self.required = {name for level in homework.levels() for name in level.functions}
        self.definitions = self._last_definitions()
        self.lookalikes = [d for d in self.definitions if takes_env_info(d.parsed.tree, self.info_keys)]

    def find(self, level: Level, choice: Choice | None = None) -> Finding:
        found = self._search(level)
        if choice:
            chosen = self._chosen(level, choice)
            found = replace(chosen, chosen=True, confirmed=chosen.program == found.program)
        return replace(found, excerpts=(_excerpt(found.program),)) if found.program else found

    def _chosen(self, level: Level, choice: Choice) -> Finding:
        files = [file for file in self.sources if file == choice.file] or [
            file for file in self.sources if not choice.file or file.endswith(f"/{choice.file}")
        ]
        names = (choice.function,) if choice.function else level.functions
        code, matches = self, [d for d in self.definitions if d.file in files and d.name in names]
        if choice.adapter is not None and (not choice.file or len(files) == 1):
            code = self._adapted(files[0] if choice.file else ADAPTER_FILE, choice.adapter)
            matches = [
                d for d in code.definitions if d.parsed.statement.cell == ADAPTER_CELL and d.name in names
            ]
        if len({d.file for d in matches}) != 1 or (choice.adapter is not None and code is self):
            values = {"function": names[0], "file": choice.file or "", "files": ", ".join(self.sources)[:300]}
            return Finding(None, (Note(Kind.UNMATCHED, values),))
        if isinstance(matches[0].parsed.tree, ast.ClassDef):
            return self._undecided(Kind.UNIDENTIFIED, level, matches)
        found = code._choose(level, matches)
        kept = [note for note in found.notes if note.kind != Kind.RENAMED and note not in self.unreadable]
        values = {"function": matches[0].name, "file": matches[0].file}
        return replace(found, notes=(Note(Kind.CHOSEN if code is self else Kind.ADAPTED, values), *kept))

    def _adapted(self, file: str, adapter: str) -> "Code":
        own = read_sources({ADAPTER_FILE: adapter.encode()})[0].get(ADAPTER_FILE, [])
        cell = [Parsed(replace(p.statement, file=file, cell=ADAPTER_CELL), p.tree) for p in own]
        code = copy.copy(self)
        code.sources = self.sources | {file: self.sources.get(file, []) + [(p, effect_of(p)) for p in cell]}
        code.definitions = code._last_definitions()
        return code

    def _search(self, level: Level) -> Finding:
        named = [d for d in self.definitions if d.name in level.functions]
        written = [d for d in named if not is_untouched(d.parsed)]
        doubtful = [d for d in written if is_short_rule_under_todo(d.parsed)]
        similar = [
            d
            for d in self.lookalikes
            if d.name not in self.required
            and any(name in d.name.lower() for name in level.functions)
            and not is_untouched(d.parsed)
        ]
        if sure := [d for d in written if d not in doubtful]:
            return self._choose(level, sure)
        if similar:
            return self._choose(level, similar)
        if doubtful:
            program = self._plan(doubtful[-1])
            return Finding(program, (Note(Kind.TODO, {"place": program.line}),))
        if self.unreadable:
            return Finding(None, tuple(self.unreadable))
        if candidates := self._candidates(level):
            return self._undecided(Kind.UNIDENTIFIED, level, candidates)
        if not any(self.sources.values()):
            return Finding(None, (Note(Kind.NO_CODE),))
        return Finding(None, (Note(Kind.STUB if named else Kind.MISSING, {"function": level.functions[0]}),))

    def _choose(self, level: Level, definitions: list[_Definition]) -> Finding:
        programs = [self._plan(definition) for definition in definitions]
        # `reward_only_agent = minimal_information_agent`, or a file that imports the agent and wraps it
        outermost = [
            program
            for program, definition in zip(programs, definitions, strict=True)
            if not any(_builds_on(other, definition) for other in programs if other is not program)
        ] or programs
        if len(outermost) > 1 and len({self._essence(program) for program in outermost}) > 1:
            return self._undecided(Kind.AMBIGUOUS, level, definitions)
        program = outermost[0]
        notes = list(self.unreadable)
        if program.function not in level.functions:
            notes.append(Note(Kind.RENAMED, {"function": program.function, "required": level.functions[0]}))
        lacking = [statement for statement in program.statements if statement.needed and statement.skip]
        notes += [Note(Kind.NEEDS_SKIPPED, {"place": statement.place}) for statement in lacking[:1]]
        return Finding(program, tuple(notes))

    def _undecided(self, kind: Kind, level: Level, candidates: list[_Definition]) -> Finding:
        candidates = candidates[:MOST_CANDIDATES]
        values = {
            "required": level.functions[0],
            "candidates": ", ".join(f"{d.name} ({d.parsed.statement.place})" for d in candidates),
        }
        for number, d in enumerate(candidates):  # for the lines to paste into overrides.toml
            what = "class" if isinstance(d.parsed.tree, ast.ClassDef) else "function"
            values |= {f"file {number}": d.file, f"{what} {number}": d.name}
        likely = [d for d in candidates if self._is_likely(d)]
        excerpts = tuple(_excerpt(self._plan(d)) for d in likely)
        return Finding(None, (Note(kind, values),), excerpts=excerpts)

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
                    if parsed.tree or not earlier or is_untouched(earlier.parsed):
                        last[file, name] = _Definition(file, name, parsed)
        return list(last.values())

    def _candidates(self, level: Level) -> list[_Definition]:
        """What might be the agent, the likeliest first. A 0 is certain only if there is nothing."""
        trees = {d.name: d.parsed.tree for d in self.definitions}
        agents = {d for d in self.definitions if d.name in self.required}
        agents |= {d for d in self.lookalikes if any(name in d.name.lower() for name in self.required)}
        others = [d for d in self.definitions if d not in agents]
        likely = [d for d in others if self._is_likely(d) or is_made_function(d.parsed.tree, trees)]
        code = [d for d in others if isinstance(d.parsed.tree, ast.FunctionDef | ast.ClassDef)]
        simulator = harness(trees, self.required)
        unexplained = [d for d in code if d.name not in simulator]
        programs = map(self._plan, agents if likely or unexplained else ())
        helpers = {(s.source, s.line) for program in programs for s in program.statements if s.needed}

        def is_unused(d: _Definition) -> bool:
            return (d.parsed.statement.source, d.parsed.statement.line) not in helpers

        named = [
            d for d in likely if is_named_after(d.name, level, self.levels)
        ]  # one agent may call another
        found = list(dict.fromkeys([*named, *filter(is_unused, likely)])) or list(
            filter(is_unused, unexplained)
        )
        return found if found or agents else code

    def _is_likely(self, definition: _Definition) -> bool:
        tree = definition.parsed.tree
        return takes_env_info(tree, self.info_keys) or is_agent_class(tree, self.info_keys)


def _excerpt(program: Program) -> Excerpt:
    own = [s.text for s in program.statements if s.needed and not s.is_import and s.cell != ADAPTER_CELL]
    return Excerpt(program.function, program.line, tuple(own))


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
