"""Runs a program's statements one at a time, each in its own module."""

import __future__

import ast
import sys
from collections.abc import Callable, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import FrozenImporter, ModuleSpec, PathFinder
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from grader.core.records.program import Program, Statement

Agent = Callable[[dict[str, Any]], object]
Runner = Callable[[int, ModuleType], None]  # runs the statement of that number in that module
PACKAGE = "submission"  # what a relative import in the agent's own file is relative to


def run_program(program: Program, folder: Path, run: Runner, as_main: bool) -> dict[str, Any]:
    """Gives each statement to `run`, in order, and returns the global names that they leave."""
    importer = _OwnModules(program, folder, run)
    sys.meta_path.insert(sys.meta_path.index(FrozenImporter) + 1, importer)
    package = sys.modules[PACKAGE] = ModuleType(PACKAGE)
    package.__path__ = [str((folder / program.file).parent)]
    module = ModuleType("__main__" if as_main else "agent")
    sys.modules["__main__"] = sys.modules[module.__name__] = module  # where pickle and dataclasses look
    module.__file__, module.__package__ = str(folder / program.file), PACKAGE
    importer.exec_module(module)
    return vars(module)


def compiled(statement: Statement) -> CodeType:
    """With the file name and line numbers that its author would see."""
    try:
        tree = ast.increment_lineno(ast.parse(statement.text, statement.source), statement.line - 1)
    except SyntaxError as error:
        error.lineno = (error.lineno or 1) + statement.line - 1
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
        elsewhere = [] if name in sys.stdlib_module_names else self.elsewhere  # they may have used sys.path
        spec = PathFinder.find_spec(name, path or self.search + elsewhere)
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
