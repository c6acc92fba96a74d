"""Which global names a statement reads and sets, worked out from its syntax alone."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from grader.intake.sources import Parsed

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
# Something handed to a call: the function or ".method", the position or keyword, and the name of what it is.
Given = tuple[str, int | str, str]
RECEIVER = -1  # the position of x in x.method()

FILLERS = frozenset(
    {"copyto", "fill_diagonal", "heappush", "put", "putmask", "shuffle"}
)  # of their first argument
VIEWS = frozenset(
    {"enumerate", "get", "items", "ravel", "reshape", "reversed", "setdefault", "values", "zip"}
)
MUTATORS = frozenset(
    {"add", "append", "appendleft", "clear", "discard", "extend", "fill", "insert", "pop", "popleft", "put"}
    | {"remove", "resize", "reverse", "setdefault", "sort", "update"}
)
ATTRIBUTE_BUILTINS = frozenset({"getattr", "setattr", "hasattr", "delattr"})
LIKELY_BINDING = re.compile(r"^(?:def|class|import|from \S+ import)\s+(\w+)|^(\w+)\s*=|\bas (\w+)$", re.M)


@dataclass
class Usage:
    """What some code does to global names when it runs."""

    reads: set[str] = field(default_factory=set)
    uses: set[str] = field(default_factory=set)  # read in order to be called or passed on
    held: set[str] = field(default_factory=set)  # read other than to be called on the spot
    binds: set[str] = field(default_factory=set)
    mutates: set[str] = field(default_factory=set)
    attributes: set[str] = field(default_factory=set)
    calls: set[Given] = field(default_factory=set)  # of globals
    imports: set[str] = field(default_factory=set)
    makes_calls: bool = False
    parameters: tuple[str, ...] = ()
    mutated_parameters: set[str] = field(default_factory=set)
    passed_parameters: set[Given] = field(default_factory=set)
    aliases: dict[str, str] = field(
        default_factory=dict
    )  # after `row = table[0]`, changing row changes table
    closures: "Usage | None" = None  # the functions that it creates, which may run later

    def absorb(self, other: "Usage") -> None:
        for name in ("reads", "uses", "binds", "mutates", "attributes", "calls", "imports"):
            getattr(self, name).update(getattr(other, name))


@dataclass
class Effect:
    """What running a top-level statement does now, and what the code that it defines will do."""

    now: Usage
    later: Usage | None = None  # a function's body, or a class's special methods
    methods: dict[str, Usage] = field(default_factory=dict)
    modules: dict[str, str] = field(default_factory=dict)  # names that it imports, and where from


def effect_of(parsed: Parsed) -> Effect:
    try:
        return _effect(parsed.tree) if parsed.tree else _guess(parsed.statement.text)
    except RecursionError:
        return _guess(parsed.statement.text)


def _guess(text: str) -> Effect:
    return Effect(Usage(binds={name for match in LIKELY_BINDING.findall(text) for name in match if name}))


def _effect(tree: ast.stmt) -> Effect:
    reader = _Reader(Usage(), frozenset(), top_level=True)
    if isinstance(tree, ast.FunctionDef | ast.AsyncFunctionDef):
        reader.visit_all(_header(tree))
        reader.usage.binds.add(tree.name)
        later = _body_usage(tree, frozenset())
        later.reads |= {node.id for node in tree.decorator_list if isinstance(node, ast.Name)}
        return Effect(reader.usage, later)
    if isinstance(tree, ast.ClassDef):
        special, methods = Usage(), dict[str, Usage]()
        reader.visit_all([*tree.bases, *tree.decorator_list])
        special.absorb(reader.usage)
        inside = _Reader(reader.usage, _bound_in(tree.body))
        for member in tree.body:
            if isinstance(member, ast.FunctionDef | ast.AsyncFunctionDef):
                inside.visit_all(_header(member))
                body = _body_usage(member, frozenset())
                methods[member.name] = body
                if member.name.startswith("__"):
                    special.absorb(body)
            else:
                inside.visit(member)
        reader.usage.binds.add(tree.name)
        return Effect(reader.usage, special, methods)
    reader.visit(tree)
    return Effect(reader.usage, modules=reader.modules)


def _header(function: Function) -> list[ast.expr]:
    """The parts of a definition that run at once. Annotations are never evaluated."""
    defaults = [*function.args.defaults, *filter(None, function.args.kw_defaults)]
    return defaults + getattr(function, "decorator_list", [])


def _body_usage(function: Function, outer: frozenset[str]) -> Usage:
    body = function.body if isinstance(function.body, list) else [function.body]
    signature = function.args
    every = [
        *signature.posonlyargs,
        *signature.args,
        signature.vararg,
        *signature.kwonlyargs,
        signature.kwarg,
    ]
    usage = Usage(parameters=tuple(parameter.arg for parameter in every if parameter))
    declared = {name for node in _own_nodes(body) if isinstance(node, ast.Global) for name in node.names}
    reader = _Reader(usage, (outer | {*usage.parameters} | _bound_in(body)) - declared)
    reader.visit_all(body)
    if reader.usage.closures:
        reader.usage.absorb(reader.usage.closures)
    return reader.usage


def _own_nodes(body: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Every node of a scope, without those of the scopes inside it."""
    pending = list(body)
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, Function | ast.ClassDef | Comprehension):
            pending.extend(ast.iter_child_nodes(node))


def _bound_in(body: Iterable[ast.AST]) -> frozenset[str]:
    names = set()
    for node in _own_nodes(body):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.split(".")[0])
        elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.ExceptHandler) and node.name:
            names.add(node.name)
    return frozenset(names)


def _root(node: ast.expr) -> str | None:
    """`table` in table[i].counts, and in enumerate(table.values())."""
    while True:
        if isinstance(node, ast.Attribute | ast.Subscript | ast.Starred):
            node = node.value
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in VIEWS:
            node = node.func
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") in VIEWS and node.args:
            node = node.args[0]
        else:
            return node.id if isinstance(node, ast.Name) else None


class _Reader(ast.NodeVisitor):
    def __init__(self, usage: Usage, local: frozenset[str], top_level: bool = False) -> None:
        self.usage, self.local, self.top_level = usage, local, top_level
        self.modules: dict[str, str] = {}

    def visit_all(self, nodes: Iterable[ast.AST | None]) -> None:
        for node in filter(None, nodes):
            self.visit(node)

    def read(self, name: str, *also: set[str]) -> None:
        # In `for i in ...: table[i] = 0` the earlier value of i does not matter.
        if name not in self.local and not (self.top_level and name in self.usage.binds):
            for names in (self.usage.reads, *also):
                names.add(name)

    def bind(self, name: str) -> None:
        if name not in self.local:
            self.usage.binds.add(name)

    def alias(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Name | ast.Tuple) and (owner := self.owner(value)):
            self.usage.aliases |= dict.fromkeys(_bound_in([target]) - {owner}, owner)

    def owner(self, node: ast.expr) -> str | None:
        """The global or parameter that changes if `node` does."""
        name = _root(node)
        name = self.usage.aliases.get(name or "", name)
        return name if name in self.usage.parameters or name not in self.local else None

    def mutate(self, target: ast.expr) -> None:
        if name := self.owner(target):
            (self.usage.mutated_parameters if name in self.usage.parameters else self.usage.mutates).add(name)
            if self.top_level:
                self.usage.mutates.add(_root(target) or name)

    def visit_Constant(self, node: ast.Constant) -> None:
        pass  # the inherited method is slow, and tables have many constants

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Load):
            self.read(node.id, self.usage.uses, self.usage.held)
        else:
            self.bind(node.id)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        self.usage.attributes.add(node.attr)
        if not isinstance(node.ctx, ast.Load):
            self.mutate(node)
        self.visit_owner(node.value)

    def visit_owner(self, node: ast.expr) -> None:
        """`agent.counts = []` neither calls the agent nor passes it on."""
        if isinstance(node, ast.Name):
            self.read(node.id, self.usage.held)
        else:
            self.visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> None:
        if not isinstance(node.ctx, ast.Load):
            self.mutate(node)
        self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> None:
        self.usage.makes_calls = True
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        given: dict[int | str, ast.expr] = dict(enumerate(node.args))
        given |= {keyword.arg or "": keyword.value for keyword in node.keywords}
        callee = ""
        if isinstance(node.func, ast.Name):
            callee = node.func.id
            self.read(callee, self.usage.uses)
            if callee in ATTRIBUTE_BUILTINS and arguments:
                self.visit_owner(arguments.pop(0))
        else:
            self.visit(node.func)
            if isinstance(node.func, ast.Attribute):
                callee, given[RECEIVER] = "." + node.func.attr, node.func.value
        plain = callee.removeprefix(".")
        for position, value in given.items():
            fills = position == 0 and plain in {*FILLERS, "setattr"}
            if fills or position == "out" or (position == RECEIVER and plain in MUTATORS):
                self.mutate(value)
            if name := self.owner(value):
                is_parameter = name in self.usage.parameters
                (self.usage.passed_parameters if is_parameter else self.usage.calls).add(
                    (callee, position, name)
                )
        self.visit_all(arguments)

    def visit_Assign(self, node: ast.Assign) -> None:
        self.visit_all([node.value, *node.targets])
        self.alias(node.targets[0], node.value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        self.visit_all([node.value, node.value and node.target])

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Name):
            self.read(node.target.id)
        self.mutate(node.target)
        self.visit_all([node.value, node.target])

    def visit_For(self, node: ast.For) -> None:
        self.alias(node.target, node.iter)
        self.visit_all([node.iter, node.target, *node.body, *node.orelse])

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            self.imported(alias.asname or alias.name.split(".")[0], alias.name)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        for alias in node.names:
            self.imported(alias.asname or alias.name, node.module or alias.name)
            self.usage.imports.add(f"{node.module or alias.name}.{alias.name}")
            self.usage.attributes.add(alias.name)

    def imported(self, name: str, module: str) -> None:
        self.usage.imports.add(module)
        self.modules[name] = module
        self.bind(name)

    def visit_function(self, node: Function) -> None:
        self.visit_all(_header(node))
        self.usage.closures = self.usage.closures or Usage()
        self.usage.closures.absorb(_body_usage(node, self.local))
        if not isinstance(node, ast.Lambda):
            self.bind(node.name)

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self.visit_all(node.bases)
        _Reader(self.usage, self.local | _bound_in(node.body)).visit_all(node.body)
        self.bind(node.name)

    def visit_comprehension_scope(self, node: Comprehension) -> None:
        local = self.local | _bound_in(generator.target for generator in node.generators)
        _Reader(self.usage, local, self.top_level).generic_visit(node)

    visit_FunctionDef = visit_AsyncFunctionDef = visit_Lambda = visit_function  # noqa: N815
    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_comprehension_scope  # noqa: N815
