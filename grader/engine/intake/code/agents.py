"""Finding each agent in a submission, by content. Where it is unclear, nothing is guessed."""

import ast
import copy
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial

from grader.assignment import Assignment, Level
from grader.core.records.notes import Kind, Note
from grader.core.records.program import (
    ADAPTER_CELL,
    Candidate,
    Excerpt,
    FoundAgent,
    Passage,
    Program,
)
from grader.core.records.submission import Choice
from grader.engine.intake.code.candidates import (
    AGENTS_BY_HOMEWORK,
    harness,
    is_agent_class,
    is_made_function,
    is_named_after,
    takes_env_info,
)
from grader.engine.intake.code.names import ANY_NAME, Names, Namespace, names_in
from grader.engine.intake.code.shapes import ANY_LEVEL, THE_CLASS, shape_of
from grader.engine.intake.code.sources import Parsed, read_sources
from grader.engine.intake.code.untouched import is_coin_flip, is_short_rule_under_todo, is_untouched

MOST_CANDIDATES = 10
MOST_PLAYED = 4  # of the candidates for one agent
ADAPTER_FILE = "instructor_adapter.py"


@dataclass(frozen=True, eq=False)
class _Definition:
    file: str
    name: str
    parsed: Parsed


def find_agents(files: Mapping[str, bytes], assignment: Assignment) -> dict[str, FoundAgent]:
    """What was found for each level's agent in a submission's files."""
    code = Code(files, assignment)
    return {level.key: code.find(level) for level in assignment.levels()}


class Code:
    """A submission's Python, read once, in which each level's agent can be looked for."""

    def __init__(self, files: Mapping[str, bytes], assignment: Assignment) -> None:
        self.files, self.read = files, read_sources(files)
        self.sources = {
            path: [(parsed, names_in(parsed)) for parsed in statements]
            for path, statements in self.read.statements.items()
        }
        self.info_keys, self.levels = assignment.info_keys, assignment.levels()
        self.required = {name for level in self.levels for name in level.functions}
        self.definitions = self._last_definitions()
        # The files with the agents of another homework, and with no sign of any work on this one.
        self.of_other_homework = {d.file for d in self.definitions if self._homework_of(d.name)}
        self.of_other_homework -= {d.file for d in self.definitions if self._is_work_on_this(d)}
        self._namespace = cache(partial(Namespace, self.sources))  # by file

    def find(self, level: Level, choice: Choice | None = None) -> FoundAgent:
        """The level's agent. With a `choice`, the one that the instructor named."""
        found = self._search(level)
        if choice:
            chosen = self._chosen(level, choice)
            found = replace(chosen, confirmed=chosen.program == found.program or bool(choice.reading))
        compared = (_excerpt(found.program),) if found.program else found.excerpts
        # Every candidate's code is shown, though only the likely ones are compared.
        places = {(excerpt.function, excerpt.place) for excerpt in compared}
        others = [p for c in found.candidates if (p := c.program) and (p.function, p.line) not in places]
        return replace(found, excerpts=(*compared, *(replace(_excerpt(p), statements=()) for p in others)))

    def _chosen(self, level: Level, choice: Choice) -> FoundAgent:
        files = [file for file in self.sources if file == choice.file] or [
            file for file in self.sources if not choice.file or file.endswith(f"/{choice.file}")
        ]
        names = (choice.function,) if choice.function else level.functions
        code, matches = self, [d for d in self.definitions if d.file in files and d.name in names]
        if choice.adapter is not None and (not choice.file or len(files) == 1):
            code = self._adapted(files[0] if choice.file else ADAPTER_FILE, choice)
            own = [d for d in code.definitions if d.parsed.statement.cell == ADAPTER_CELL]
            matches = [d for d in own if d.name in names] or [d for d in own if d.name == ANY_LEVEL]
        if len({d.file for d in matches}) != 1 or (choice.adapter is not None and code is self):
            values = {"function": names[0], "file": choice.file or "", "files": ", ".join(self.sources)[:300]}
            return FoundAgent(None, (Note(Kind.UNMATCHED, values),))
        if isinstance(matches[0].parsed.tree, ast.ClassDef):
            return self._undecided(Kind.UNIDENTIFIED, level, matches)
        found = code._choose(level, matches)
        kept = [note for note in found.notes if note.kind != Kind.RENAMED and note not in self.read.notes]
        values = {"function": matches[0].name, "file": matches[0].file}
        return replace(found, notes=(Note(Kind.CHOSEN if code is self else Kind.ADAPTED, values), *kept))

    def _adapted(self, file: str, choice: Choice) -> "Code":
        texts = [
            f"{THE_CLASS} = {choice.student_class}" if choice.student_class else "",
            choice.adapter or "",
        ]
        # Apart, so that the adapter's lines keep their numbers.
        read = (read_sources({ADAPTER_FILE: text.encode()}) for text in texts)
        own = [parsed for each in read for parsed in each.statements.get(ADAPTER_FILE, [])]
        cell = [Parsed(replace(p.statement, file=file, cell=ADAPTER_CELL), p.tree) for p in own]
        code = copy.copy(self)
        code.sources = self.sources | {file: self.sources.get(file, []) + [(p, names_in(p)) for p in cell]}
        code.definitions, code._namespace = code._last_definitions(), cache(partial(Namespace, code.sources))
        return code

    def _search(self, level: Level) -> FoundAgent:
        named = [d for d in self.definitions if d.name in level.functions]
        written = [d for d in named if not is_untouched(d.parsed)]
        doubtful = [d for d in written if is_short_rule_under_todo(d.parsed)]
        similar = [
            d
            for d in self.definitions
            if self._is_version_of(d, level.functions) and not is_untouched(d.parsed)
        ]
        if sure := [d for d in written if d not in doubtful]:
            return self._choose(level, sure)
        if similar:  # a rule under a leftover TODO may still be the student's agent
            found = self._choose(level, similar)
            rivals = [self._candidate(d) for d in doubtful if not is_coin_flip(d.parsed)]
            return replace(found, candidates=(*found.candidates, *rivals[-1:]))
        if doubtful:
            program = self._program(doubtful[-1])
            return FoundAgent(program, (Note(Kind.MAY_BE_THE_STUB, {"place": program.line}),))
        if self.read.notes:
            return FoundAgent(None, tuple(self.read.notes))
        theirs = [d for d in self.definitions if self._homework_of(d.name)]
        if theirs and not any(map(self._is_work_on_this, self.definitions)):
            functions = ", ".join(sorted({d.name for d in theirs}))
            values = {"homework": self._homework_of(theirs[0].name), "functions": functions}
            return FoundAgent(None, (Note(Kind.OTHER_HOMEWORK, values),), self._excerpts(theirs))
        if candidates := self._candidates(level, has_stub=bool(named)):
            return self._undecided(Kind.UNIDENTIFIED, level, candidates)
        if not any(self.sources.values()):
            return FoundAgent(None, (Note(Kind.NO_CODE),))
        function = {"function": level.functions[0]}
        if file := self._written_elsewhere(level, has_stub=bool(named)):
            return FoundAgent(None, (Note(Kind.NOT_IN_EFFECT, function | {"file": file}),))
        return FoundAgent(None, (Note(Kind.STUB if named else Kind.MISSING, function),))

    def _is_version_of(self, d: _Definition, names: Collection[str]) -> bool:
        """Whether it is a function such as `improved_NAME`."""
        is_agent = not d.parsed.tree or takes_env_info(d.parsed.tree, self.info_keys)
        return is_agent and d.name not in self.required and any(name in d.name.lower() for name in names)

    def _homework_of(self, name: str) -> str:
        """The other homework that asks for an agent of that name, if any."""
        return next((key for key, names in AGENTS_BY_HOMEWORK.items() if name in names - self.required), "")

    def _is_work_on_this(self, d: _Definition) -> bool:
        """Whether it is no stub, and is named after one of this homework's agents."""
        is_named = any(name in d.name.lower() for name in self.required) or (
            any(is_named_after(d.name, level, self.levels) for level in self.levels) and self._is_likely(d)
        )
        return is_named and not is_untouched(d.parsed)

    def _written_elsewhere(self, level: Level, has_stub: bool) -> str | None:
        """A file that may hold the agent where it does not run: in a comment, a raw cell, above a stub."""
        names = "|".join(level.functions)
        if not has_stub:
            in_code = [file for file, text in self.read.texts.items() if re.search(rf"\b({names})\b", text)]
            others = [file for file, text in self.files.items() if re.search(f"def ({names})".encode(), text)]
            return next(iter(in_code + others), None)
        for file, text in self.read.texts.items():
            stubs = [p for p, own in self.sources[file] if own.binds & {*level.functions} and is_untouched(p)]
            if len(re.findall(rf"\bdef +({names})\b|\b({names}) *=(?!=)", text)) > len(stubs):
                return file
        return None

    def _choose(self, level: Level, definitions: list[_Definition]) -> FoundAgent:
        programs = [self._program(definition) for definition in definitions]
        # `reward_only_agent = minimal_information_agent`, or a file that imports the agent and wraps it
        outermost = [
            program
            for program, definition in zip(programs, definitions, strict=True)
            if not any(definition.parsed.statement in p.agents_code for p in programs if p is not program)
        ] or programs
        if len(outermost) > 1 and len({self._essence(program) for program in outermost}) > 1:
            return self._undecided(Kind.AMBIGUOUS, level, definitions)
        program = outermost[0]
        notes = list(self.read.notes)
        if program.function not in level.functions:
            notes.append(Note(Kind.RENAMED, {"function": program.function, "required": level.functions[0]}))
        return FoundAgent(program, tuple(notes))

    def _undecided(self, kind: Kind, level: Level, definitions: list[_Definition]) -> FoundAgent:
        definitions = definitions[:MOST_CANDIDATES]
        listed = ", ".join(f"{d.name} ({d.parsed.statement.place})" for d in definitions)
        note = Note(kind, {"required": level.functions[0], "candidates": listed})
        candidates = [self._candidate(d) for d in definitions[:MOST_PLAYED]]
        candidates += [Candidate(d.file, d.name) for d in definitions[MOST_PLAYED:]]
        return FoundAgent(None, (note,), self._excerpts(definitions), tuple(candidates))

    def _excerpts(self, definitions: list[_Definition]) -> tuple[Excerpt, ...]:
        return tuple(_excerpt(self._program(d)) for d in definitions if self._is_likely(d))

    def _candidate(self, definition: _Definition) -> Candidate:
        if isinstance(definition.parsed.tree, ast.ClassDef):
            return Candidate(
                definition.file, definition.name, is_class=True, shape=shape_of(definition.parsed.tree)
            )
        return Candidate(definition.file, definition.name, self._program(definition))

    def _program(self, definition: _Definition) -> Program:
        place = definition.parsed.statement.place
        return self._namespace(definition.file).program(definition.name, place, self.read.written)

    def _essence(self, program: Program) -> tuple[str, ...]:
        """All the code that could affect the agent, without comments or layout."""
        steps = self._namespace(program.file).steps
        steps = [steps[number] for number in program.named] if program.stands_alone else steps
        code = [ast.dump(parsed.tree) if parsed.tree else parsed.statement.text for parsed, _ in steps]
        return program.function, *code

    def _last_definitions(self) -> list[_Definition]:
        last: dict[tuple[str, str], _Definition] = {}
        for file, source in self.sources.items():
            for parsed, names in source:
                for name in sorted(_defined_names(parsed, names)):
                    earlier = last.get((file, name))
                    # A definition that does not parse counts only beside a stub, or by itself.
                    is_broken_work = earlier and not earlier.parsed.tree and is_untouched(parsed)
                    if (parsed.tree and not is_broken_work) or not earlier or is_untouched(earlier.parsed):
                        last[file, name] = _Definition(file, name, parsed)
        # A notebook that another one runs is a part of that one.
        run = {d.parsed.statement.file for d in last.values() if d.parsed.statement.file != d.file}
        return [d for d in last.values() if d.file not in run] or list(last.values())

    def _candidates(self, level: Level, has_stub: bool) -> list[_Definition]:
        """What might be the agent, the likeliest first. A 0 is certain only if there is nothing."""
        own = [d for d in self.definitions if d.file not in self.of_other_homework]
        trees = {d.name: d.parsed.tree for d in own}
        agents = {d for d in own if d.name in self.required or self._is_version_of(d, self.required)}
        others = [d for d in own if d not in agents]
        likely = [d for d in others if self._is_likely(d) or is_made_function(d.parsed.tree, trees)]
        code = [d for d in others if isinstance(d.parsed.tree, ast.FunctionDef | ast.ClassDef)]
        simulator = harness(trees, self.required)
        unexplained = [d for d in code if d.name not in simulator]
        programs = map(self._program, agents if likely or unexplained else ())
        helpers = {statement for program in programs for statement in program.agents_code}

        def is_unused(d: _Definition) -> bool:
            return d.parsed.statement not in helpers

        # One agent may call another. But whoever left the stub in place has not renamed it.
        named = [d for d in likely if is_named_after(d.name, level, self.levels)]
        found = [*named, *filter(is_unused, likely), *([] if has_stub else likely)]
        found = list(dict.fromkeys(found)) or list(filter(is_unused, unexplained))
        return found if found or agents else code

    def _is_likely(self, definition: _Definition) -> bool:
        if not (tree := definition.parsed.tree):
            return f"{definition.name}(env_info" in definition.parsed.statement.text
        return takes_env_info(tree, self.info_keys) or is_agent_class(tree, self.info_keys)


def _excerpt(program: Program) -> Excerpt:
    own = [s.text for s in program.agents_code if not s.is_import and s.cell != ADAPTER_CELL]
    adapter = [s for s in program.statements if s.cell == ADAPTER_CELL]
    shown = [
        Passage(s.source, s.line, s.text, is_adapter=s.cell == ADAPTER_CELL)
        for s in dict.fromkeys(program.agents_code + adapter)
    ]
    return Excerpt(program.function, program.line, tuple(own), tuple(shown))


def _defined_names(parsed: Parsed, names: Names) -> set[str]:
    if isinstance(parsed.tree, ast.ImportFrom):  # importing an agent under its own name defines nothing new
        return {alias.asname for alias in parsed.tree.names if alias.asname not in (None, alias.name)}
    return names.binds - {ANY_NAME, *names.imported}
