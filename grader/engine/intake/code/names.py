"""The statements that an agent leads to by name. They are shown and compared, and never decide what runs."""

import ast
import builtins
import re
import symtable
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader.core.records.program import Program
from grader.engine.intake.code.sources import Parsed

ANY_NAME = "*"
# In code that does not parse: `ef agent(env_info):`, `CUT = (0.5`.
LIKELY_BINDING = re.compile(r"^\w+ +(\w+) *[(:]|^(\w+)(?: *=|\(.*:$)", re.M)
LIKELY_IMPORT = re.compile(r"[ \t]*(?:import|from)[ \t]+([\w.]+)")
REACH_ANY_NAME = {"exec", "eval", "globals", "locals", "vars", "builtins", "get_ipython"}
IMPORTERS = ("import_module", "__import__")
PLAIN_BUILTINS = vars(builtins).keys() - {"open", "__import__"}
PLAIN_LIBRARIES = {"numpy", "scipy", "math", "random", "statistics", "collections", "itertools", "typing"}


@dataclass
class Names:
    """The global names in one statement."""

    binds: set[str]
    changes: set[str] = field(default_factory=set)  # as in `table[0] = 1`, `table.sort()` or `global table`
    uses: set[str] = field(default_factory=set)
    imported: set[str] = field(default_factory=set)  # those that its imports bind
    modules: dict[str, int] = field(default_factory=dict)  # that it imports, each with the first such line
    attributes: set[str] = field(default_factory=set)  # `TABLE` in helpers.TABLE, or in an import from there


Source = Sequence[tuple[Parsed, Names]]


def names_in(parsed: Parsed) -> Names:
    """The names in a statement. For one that does not parse, those that it seems meant to bind or import."""
    with suppress(SyntaxError, RecursionError), warnings.catch_warnings(action="ignore"):
        if parsed.tree:
            return _from_syntax(parsed.tree, symtable.symtable(parsed.statement.text, "", "exec"))
    lines = enumerate(parsed.statement.text.split("\n"), start=parsed.statement.line)
    modules = {found[1]: number for number, line in lines if (found := LIKELY_IMPORT.match(line))}
    return Names({"".join(found) for found in LIKELY_BINDING.findall(parsed.statement.text)}, modules=modules)


def closure(leads_to: Callable[[str], Iterable[str]], roots: Iterable[str]) -> set[str]:
    """The roots, what they lead to, what that leads to, and so on."""
    found, pending = set[str](), list(roots)
    while pending:
        if (item := pending.pop()) not in found:
            found.add(item)
            pending += leads_to(item)
    return found


class Namespace:
    """A file and the student's modules that it imports, taken as one set of global names."""

    def __init__(self, sources: Mapping[str, Source], file: str) -> None:
        modules = {path: _module_name(path) for path in sources if path.endswith(".py") and path != file}

        def imported_by(importer: str) -> list[str]:
            importing = [names for _, names in sources[importer] if names.modules]
            parts = ".".join(path for names in importing for path in (*names.modules, *names.attributes))
            return [module for module, name in modules.items() if f".{name}." in f".{parts}."]

        helpers = [step for path in sorted(closure(imported_by, [file]) - {file}) for step in sources[path]]
        self.file, self.steps = file, [*helpers, *sources[file]]
        self.functions = {p.tree.name for p, _ in self.steps if isinstance(p.tree, ast.FunctionDef)}
        self.in_helpers = {name for _, names in helpers for name in names.binds - names.imported}
        imported = {name for _, names in self.steps for name in names.imported}
        self.setters: dict[str, list[int]] = defaultdict(list)
        for number, (parsed, names) in enumerate(self.steps):
            if isinstance(parsed.tree, ast.FunctionDef | ast.ClassDef):  # it replaces those of its own file
                earlier = self.setters[parsed.tree.name]
                earlier[:] = [n for n in earlier if self.steps[n][0].statement.file != parsed.statement.file]
            for name in names.binds | (names.changes - imported):
                self.setters[name].append(number)

    def program(self, function: str, line: str, written: Mapping[str, str]) -> Program:
        """The program that gives the agent of that name, which is defined at `line`."""
        names = closure(self._used_by, [function])
        named = sorted({number for name in names for number in self.setters[name]})
        statements = tuple(parsed.statement for parsed, _ in self.steps)
        stands_alone = not self.setters[ANY_NAME] and all(self._is_fixed(name) for name in names)
        return Program(self.file, function, line, statements, tuple(named), stands_alone, written)

    def _used_by(self, name: str) -> Iterable[str]:
        for names in (self.steps[number][1] for number in self.setters[name]):
            yield from names.uses | (names.attributes & self.in_helpers)

    def _is_fixed(self, name: str) -> bool:
        """Whether it is a plain library's, or is set just once: to a constant, or a stateless function."""
        setters = [self.steps[number] for number in self.setters[name]]
        if any(path.split(".")[0] not in PLAIN_LIBRARIES for _, names in setters for path in names.modules):
            return False
        match [parsed.tree for parsed, _ in setters if not parsed.statement.is_import]:
            case []:
                return bool(setters) or name in PLAIN_BUILTINS
            case [ast.Assign([ast.Name()], value) | ast.AnnAssign(ast.Name(), _, value)]:
                return _is_constant(value)
            case [ast.FunctionDef(defined, arguments, decorator_list=[]) as tree] if defined == name:
                # A function that is used other than by a call may keep state in its attributes.
                called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
                held = {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and n not in called}
                defaults = arguments.defaults + arguments.kw_defaults
                return held.isdisjoint(self.functions) and all(map(_is_constant, defaults))
        return False


def _from_syntax(tree: ast.stmt, table: symtable.SymbolTable) -> Names:
    imported = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_imported()}
    found = Names(
        {s.get_name() for s in table.get_symbols() if s.is_assigned()} | imported, imported=imported
    )
    scopes = [table]
    for scope in scopes:
        scopes += scope.get_children()
        symbols = [symbol for symbol in scope.get_symbols() if scope is table or symbol.is_global()]
        found.uses |= {symbol.get_name() for symbol in symbols if symbol.is_referenced()}
        found.changes |= {symbol.get_name() for symbol in symbols if symbol.is_assigned()}
    for node in ast.walk(tree):
        match node:
            case ast.Import(aliases):
                found.modules = dict.fromkeys((alias.name for alias in aliases), node.lineno) | found.modules
            case ast.ImportFrom(module, aliases, level):
                found.modules.setdefault("." * level + (module or ""), node.lineno)
                found.attributes |= {alias.name for alias in aliases}
            case ast.Call(called, [ast.Constant(str(module)), *_]) if ast.unparse(called).endswith(IMPORTERS):
                found.modules.setdefault(module, node.lineno)
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                found.changes |= {_root_name(node)} & found.uses
            case ast.Attribute(ast.Name(), attribute):
                found.attributes.add(attribute)
            case ast.Expr(ast.Call(called)) if node is tree or isinstance(called, ast.Attribute):
                found.changes |= {_root_name(called)} & found.uses
    if ANY_NAME in found.attributes or found.uses & REACH_ANY_NAME:
        found.binds.add(ANY_NAME)
    return found


def _root_name(node: ast.AST) -> str:
    """The name that an expression starts with: `table` in table[0].get(1). Empty if there is none."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "id", "")


def _is_constant(node: ast.expr | None) -> bool:
    kinds = ast.Constant | ast.Tuple | ast.UnaryOp | ast.BinOp | ast.unaryop | ast.operator | ast.Load
    return node is None or all(isinstance(part, kinds) for part in ast.walk(node))


def _module_name(path: str) -> str:
    file = PurePosixPath(path)
    return file.parent.name if file.stem == "__init__" else file.stem
