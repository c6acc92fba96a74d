"""The global names that a statement mentions. To mention a name is to be able to change it."""

import ast
import re
import symtable
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from grader.engine.intake.code.magics import magic_of
from grader.engine.intake.code.sources import Parsed, may_be_newer_python
from grader.engine.intake.code.uses import Use, Vocabulary, called_name, root_name, use_of

WORD = re.compile(r"[^\W\d]\w*")
LIKELY_BINDING = re.compile(r"^(?:def|class|import|from \S+ import)\s+(\w+)|^(\w+)\s*=|\bas (\w+)$", re.M)
# A saved plot links no statements. Pictures are not there in grading, so reading one back needs a look.
FILE_NAME = re.compile(r"[\w-]*\.(?!(?:png|jpg|pdf)\Z)[a-zA-Z]\w{1,6}\Z")
ANY_NAME = "<any name>"  # stands for code that can reach names without spelling them
ENVIRONMENT = "the environment"  # its variables are shared as a file is
ATTRIBUTE_FUNCTIONS = {"getattr", "setattr", "hasattr", "vars"}
REACH_ANY_NAME = {"exec", "eval", "globals", "__import__", "builtins", "runpy", "__main__"}
REACH_ANY_ATTRIBUTE = {"import_module", "__globals__", "f_globals", "user_ns"}
SPELLED_LOOKUP = re.compile(  # these spell the name, so they are plain mentions
    r"""["'](\w+)["'] (?:not )?in (?:globals|locals|vars|dir)\(\)"""
    r"""|globals\(\)(?:\[|\.get\()["'](\w+)["'][],)]"""
)
MODULE_LOOKUP = re.compile(r"\bmodules(\[|\.get\()")
PLAIN_DECORATORS = {"cache", "lru_cache", "dataclass", "staticmethod", "classmethod", "property", "njit"}
CONSTANT_PARTS = (ast.Tuple, ast.Attribute, ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp)
LOOPS = (ast.For, ast.While, ast.comprehension)


@dataclass
class Mentions:
    """What one statement does with global names, as far as its syntax shows."""

    now: set[str] = field(default_factory=set)  # whose earlier value it may use as it runs
    later: set[str] = field(default_factory=set)  # by the functions that it defines
    binds: set[str] = field(default_factory=set)
    binds_later: set[str] = field(default_factory=set)  # under `global`
    always_binds: set[str] = field(default_factory=set)
    only_defines: bool = False  # functions, classes and constants, none of which holds anything changeable
    is_class: bool = False
    is_flat: bool = False  # it makes a list, set, dict or call out of constants
    made_by: str = ""  # `float` in x = float(y)
    # The rest is about all of its code, whenever that runs.
    uses: dict[str, Use] = field(default_factory=dict)  # a name that is not here may be used in any way
    called: dict[str, int] = field(default_factory=dict)  # the most arguments that each is given
    passed: set[str] = field(default_factory=set)  # used whole, other than to be called
    owners: set[str] = field(default_factory=set)  # `agent` in agent.counts, and in hasattr(agent, ...)
    stored_into: set[str] = field(default_factory=set)  # `table` in table[0].count = 1
    attributes: set[str] = field(default_factory=set)
    attributes_set: set[str] = field(default_factory=set)  # on anything but `self`
    local_attributes: set[str] = field(default_factory=set)  # used on a parameter, say, other than `self`
    imports: dict[str, str] = field(default_factory=dict)  # name -> the dotted path of what it stands for
    files: set[str] = field(default_factory=set)  # a name that is computed is only its suffix
    loops: bool = False


def mentions_of(parsed: Parsed, vocabulary: Vocabulary) -> Mentions:
    """The mentions of a statement. One that does not parse is read as a bag of words."""
    code = parsed.statement.code
    with suppress(SyntaxError, RecursionError):
        if parsed.tree:
            return _from_syntax(parsed.tree, code, vocabulary)
    binds = _names_found(LIKELY_BINDING, code)
    # A mistyped cell or definition never ran for its author either. Anything else may have done anything.
    if not may_be_newer_python(code) and (parsed.statement.cell or code.startswith(("def ", "class "))):
        return Mentions(binds=binds, only_defines=True)
    return Mentions(now=set(WORD.findall(code)), binds=binds)


def _names_found(pattern: re.Pattern[str], text: str) -> set[str]:
    """What any of the pattern's groups match in the text."""
    return {name for match in pattern.findall(text) for name in match if name}


def _from_syntax(tree: ast.stmt, code: str, vocabulary: Vocabulary) -> Mentions:
    found = Mentions(always_binds=_always_bound(tree), only_defines=_only_defines(tree))
    value = getattr(tree, "value", None)
    found.made_by, found.is_class = called_name(value), isinstance(tree, ast.ClassDef)
    if isinstance(value, ast.List | ast.Set | ast.Dict | ast.Call):
        parts = [*ast.iter_child_nodes(value), *(keyword.value for keyword in getattr(value, "keywords", ()))]
        found.is_flat = all(_only_defines(part) for part in parts if isinstance(part, ast.expr))
    table = symtable.symtable(code, "statement", "exec")
    found.binds = {s.get_name() for s in table.get_symbols() if s.is_assigned() or s.is_imported()}
    for inner in _inner_scopes(table):
        is_class = isinstance(inner, symtable.Class)
        found.attributes.update(inner.get_identifiers() if is_class else ())
        for symbol in inner.get_symbols():
            if symbol.is_global() or (is_class and symbol.is_referenced()):
                found.later.add(symbol.get_name())
            if symbol.is_declared_global() and (symbol.is_assigned() or symbol.is_imported()):
                found.binds_later.add(symbol.get_name())
    found.now = _used_before_bound([tree], set()) & {*table.get_identifiers(), *found.later}

    spelled = _names_found(SPELLED_LOOKUP, code)
    found.later |= spelled
    if "globals()[" in code:
        found.binds_later |= spelled
    found.uses = dict.fromkeys(spelled, Use.ANYTHING)
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    for node in (tree, *parents):
        _note_node(node, parents.get(node), found)
        if isinstance(node, ast.Name) and (node.id in found.now or node.id in found.later):
            found.uses[node.id] = max(found.uses.get(node.id, Use.READS), use_of(node, parents, vocabulary))

    code = SPELLED_LOOKUP.sub("", code)
    wide = {*found.uses, *found.imports.values()} & REACH_ANY_NAME | found.now & {"locals", "vars"}
    if wide & set(WORD.findall(code)) or found.attributes & REACH_ANY_ATTRIBUTE or MODULE_LOOKUP.search(code):
        found.later.add(ANY_NAME)
    return found


def _note_node(node: ast.AST, parent: ast.AST | None, found: Mentions) -> None:
    found.loops |= isinstance(node, LOOPS)
    if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
        found.stored_into.add(root_name(node))
    match node:
        case ast.Name(name, ast.Load()) if name in found.now or name in found.later:
            owns = isinstance(parent, ast.Attribute) and parent.attr not in ("__name__", "__doc__")
            if owns or called_name(parent) in ATTRIBUTE_FUNCTIONS:
                found.owners.add(name)
            if not isinstance(parent, ast.Attribute) and node is not getattr(parent, "func", None):
                found.passed.add(name)
        case ast.Attribute(owner, attribute, context):
            found.attributes.add(attribute)
            if attribute in ("environ", "getenv"):
                found.files.add(ENVIRONMENT)
            if isinstance(owner, ast.Name) and owner.id not in {"self", *found.now, *found.later}:
                found.local_attributes.add(attribute)
            if isinstance(context, ast.Store) and getattr(owner, "id", "") != "self":
                found.attributes_set.add(attribute)
        case ast.Call(_, arguments, keywords):
            name = called_name(node)
            found.called[name] = max(found.called.get(name, 0), len(arguments) + len(keywords))
            if magic := magic_of(node):  # one that is not run here
                words = set(WORD.findall(magic.text))
                found.now |= words
                found.binds_later |= (
                    words if "global" in words else _names_found(LIKELY_BINDING, magic.text.replace("# ", ""))
                )
                if magic.name == "env":
                    found.files.add(ENVIRONMENT)
        case ast.Import(aliases):
            found.imports |= {a.asname or a.name.split(".")[0]: a.name for a in aliases}
        case ast.ImportFrom(module, aliases):
            found.imports |= {a.asname or a.name: f"{module or ''}.{a.name}" for a in aliases}
            found.attributes.update(alias.name for alias in aliases)
        case ast.Constant(str(text)) if file := FILE_NAME.search(text[-100:]):
            is_computed = isinstance(parent, ast.JoinedStr | ast.BinOp | ast.Attribute)
            found.files.add("." + file[0].rpartition(".")[2] if is_computed else file[0])


def _inner_scopes(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    for child in table.get_children():
        yield child
        yield from _inner_scopes(child)


def _used_before_bound(body: Iterable[ast.AST], bound: set[str]) -> set[str]:
    """In `for i in turns: reward = pull(i); total += reward`, all but `i` and `reward`."""
    used: set[str] = set()
    for node in body:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            used |= {node.id} - bound
        elif isinstance(node, ast.For):
            used |= _used_before_bound([node.iter, node.target, *node.orelse], bound)
            used |= _used_before_bound(node.body, bound | _names_in(node.target))
        elif isinstance(node, ast.If | ast.While):
            used |= _used_before_bound([node.test, *node.body], bound)
            used |= _used_before_bound(node.orelse, bound)
        elif isinstance(node, ast.FunctionDef | ast.Lambda):
            used |= _used_before_bound([node.args, *getattr(node, "decorator_list", [])], bound)
        elif isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
            own = {name for loop in node.generators for name in _names_in(loop.target)}
            used |= _used_before_bound([node.generators[0].iter], bound)
            used |= _used_before_bound(ast.iter_child_nodes(node), bound | own)
        elif not isinstance(node, ast.Constant):
            for child in ast.iter_child_nodes(node):
                used |= _used_before_bound([child], bound)
        if isinstance(node, ast.AugAssign):
            used |= _names_in(node.target) - bound
        if isinstance(node, ast.stmt):
            bound = bound | _always_bound(node)
    return used


def _names_in(target: ast.AST) -> set[str]:
    return {n.id for n in ast.walk(target) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}


def _always_bound(node: ast.stmt) -> set[str]:
    match node:
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return {name}
        case ast.Assign(targets):
            return {name for target in targets for name in _names_in(target)}
        case ast.AnnAssign(target, _, ast.expr()):
            return _names_in(target)
        case ast.Import(aliases) | ast.ImportFrom(_, aliases):  # `import a.b` adds to an earlier `import a.c`
            return {a.asname or a.name for a in aliases if a.asname or "." not in a.name}
    return set()


def _only_defines(node: ast.AST | None) -> bool:
    match node:
        case ast.FunctionDef() | ast.ClassDef() if any(
            ast.unparse(d).split("(")[0].split(".")[-1] not in PLAIN_DECORATORS for d in node.decorator_list
        ):
            return False
        case ast.FunctionDef(args=arguments) | ast.Lambda(args=arguments):
            return all(map(_only_defines, [*arguments.defaults, *arguments.kw_defaults]))
        case ast.ClassDef(bases=bases, body=body):
            changes_itself = re.search(r"__class__|\btype\(self\)\.|\bcls\b(?!\(|,|\))", ast.unparse(node))
            return not changes_itself and all(map(_only_defines, [*bases, *body]))
        case ast.Assign([ast.Name() | ast.Tuple() as target], value) | ast.AnnAssign(target, _, value):
            is_plain = all(isinstance(part, ast.Name) for part in getattr(target, "elts", [target]))
            return is_plain and _only_defines(value)
        case ast.Expr(ast.Constant()) | ast.Import() | ast.ImportFrom() | ast.Pass():
            return True
        case None | ast.Constant() | ast.Name():
            return True
    parts = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
    return isinstance(node, CONSTANT_PARTS) and all(map(_only_defines, parts))
