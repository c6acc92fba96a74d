"""Runs a program's statements one at a time, going on past a failure, and returns its agent."""

import __future__

import ast
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.intake.submission import Program, Statement

Guard = Callable[[int, Statement], AbstractContextManager[object]]


def load_agent(program: Program, folder: Path, guard: Guard) -> Callable[[dict[str, Any]], object]:
    """Each statement runs inside `guard(its number, it)`, which decides what becomes of a failure."""
    importer = _OwnModules(program, folder, guard)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), importer)
    module = sys.modules["__main__"] = ModuleType("__main__")  # as in a notebook, and where pickle looks
    module.__file__ = str(folder / program.file)
    importer.exec_module(module)
    if program.function not in vars(module):
        raise NameError(f"name {program.function!r} is not defined")
    agent: Callable[[dict[str, Any]], object] = vars(module)[program.function]
    return agent


class _OwnModules(MetaPathFinder, Loader):
    """The student's helper modules load by the same rules as the agent's file."""

    def __init__(self, program: Program, folder: Path, guard: Guard) -> None:
        self.guard = guard
        self.statements: dict[str, list[tuple[int, Statement]]] = {str(folder / program.file): []}
        for number, statement in enumerate(program.statements):
            self.statements.setdefault(str(folder / statement.file), []).append((number, statement))
        above = (folder / program.file).parents[: program.file.count("/") + 1]
        self.search = [str(directory) for directory in above]
        self.elsewhere = list(dict.fromkeys(str(Path(file).parent) for file in self.statements))

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path or self.search)
        if not path and (not spec or not spec.origin) and name not in sys.stdlib_module_names:
            spec = PathFinder.find_spec(name, self.search + self.elsewhere)  # they may have used sys.path
        if spec and spec.origin in self.statements:
            spec.loader = self
            return spec
        holds_own_code = spec and any(
            file.startswith(str(Path(place, "_"))[:-1])
            for place in spec.submodule_search_locations or ()
            for file in self.statements
        )
        return spec if holds_own_code and name not in sys.stdlib_module_names else None

    def exec_module(self, module: ModuleType) -> None:
        for number, statement in self.statements[str(module.__file__)]:
            if not statement.skip:
                with self.guard(number, statement):
                    exec(_compile(statement), vars(module))


def _compile(statement: Statement) -> Any:
    try:
        tree = ast.increment_lineno(ast.parse(statement.text, statement.source), statement.line - 1)
    except SyntaxError as error:
        error.lineno = (error.lineno or 1) + statement.line - 1
        raise
    # An annotation may name a package that is not here, and the agent does not need it.
    return compile(tree, statement.source, "exec", __future__.annotations.compiler_flag, dont_inherit=True)
