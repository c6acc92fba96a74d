"""Runs a program's statements one at a time, going on past a failure, and returns its agent."""

import __future__

import ast
import sys
from collections.abc import Callable, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from grader.core.records.program import Program, Statement

Agent = Callable[[dict[str, Any]], object]
Runner = Callable[[int, ModuleType], None]  # runs the statement of that number in that module, or does not
PACKAGE = "submission"  # what a relative import in the agent's own file is relative to


def load_agent(program: Program, folder: Path, run: Runner, as_main: bool = True) -> Agent:
    """Offers each statement to `run`, and gives the agent. Raises NameError if it is not defined."""
    importer = _OwnModules(program, folder, run)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), importer)
    package = sys.modules[PACKAGE] = ModuleType(PACKAGE)
    package.__path__ = [str((folder / program.file).parent)]
    module = ModuleType("__main__" if as_main else "agent")
    sys.modules["__main__"] = sys.modules[module.__name__] = module  # where pickle and dataclasses look
    module.__file__, module.__package__ = str(folder / program.file), PACKAGE
    importer.exec_module(module)
    if program.function not in vars(module):
        raise NameError(f"name {program.function!r} is not defined")
    agent: Agent = vars(module)[program.function]
    return agent


def compiled(statement: Statement) -> CodeType:
    """With the file name and line numbers that its author would see."""
    shift = statement.line - 1 - statement.under_main
    try:
        tree = ast.increment_lineno(ast.parse(statement.code, statement.source), max(shift, 0))
    except SyntaxError as error:
        error.lineno = (error.lineno or 1) + shift
        raise
    # An annotation may name a package that is not here, and the agent does not need it.
    flags = __future__.annotations.compiler_flag
    code: CodeType = compile(tree, statement.source, "exec", flags, dont_inherit=True)
    return code


class _OwnModules(MetaPathFinder, Loader):
    """The student's helper modules load by the same rules as the agent's file."""

    def __init__(self, program: Program, folder: Path, run: Runner) -> None:
        self.run = run
        self.statements: dict[str, list[int]] = {str(folder / program.file): []}
        for number, statement in enumerate(program.statements):
            file = statement.file if statement.is_helper_of(program.file) else program.file
            self.statements.setdefault(str(folder / file), []).append(number)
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
        for number in self.statements[str(module.__file__)]:
            self.run(number, module)
