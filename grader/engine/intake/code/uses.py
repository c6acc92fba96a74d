"""The few ways to mention a value that are sure to leave it as it is. Any other way may change it."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

# fmt: off
GIVE_A_NEW_VALUE = {
    "print", "display", "len", "range", "str", "repr", "format", "int", "float", "round", "abs", "bool",
    "mean", "std", "argmax", "count", "index", "sqrt", "exp", "arange", "info", "debug", "DataFrame",
    "plot", "bar", "scatter", "imshow", "hist", "axhline", "axvline", "set_title", "text",
}
GIVE_ITS_PARTS = {
    "get", "keys", "values", "items", "copy", "tolist", "array", "choice", "sample",
    "sum", "min", "max", "sorted", "list", "tuple", "enumerate", "zip",
}
# fmt: on
GO_THROUGH_IT = {"sum", "min", "max", "sorted", "list", "tuple"}  # which uses up a generator
CONSUMERS = (ast.FormattedValue, ast.Compare, ast.Expr, ast.If, ast.While, ast.Assert, ast.Subscript)


class Use(IntEnum):
    """What a mention can do to a value, from the least to the most."""

    READS = 0  # `print(table[0])`
    PLAYS = 1  # `player.act`, where that method takes `env_info`
    TAKES_A_PART = 2  # `row = table[0]`, which changes nothing if no part can be changed
    ANYTHING = 3


@dataclass(frozen=True)
class Vocabulary:
    """What some names mean in one submission."""

    own: frozenset[str] = frozenset()  # its functions and methods, which could do anything
    drawing: frozenset[str] = frozenset()  # its names for plotting libraries
    playing: frozenset[str] = frozenset()  # its methods that take `env_info`


def use_of(name: ast.Name, parents: Mapping[ast.AST, ast.AST], vocabulary: Vocabulary) -> Use:
    """Follows a name outwards through its expression, until its value is used up or escapes."""
    node: ast.AST = name
    escapes = Use.TAKES_A_PART
    while True:
        parent = parents[node]
        call, function = _call_around(node, parents)
        if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return Use.ANYTHING
        if isinstance(parent, ast.Attribute) and parent.attr in vocabulary.playing:
            return Use.PLAYS
        if call and function not in vocabulary.own:
            if function in GIVE_A_NEW_VALUE or root_name(call.func) in vocabulary.drawing:
                return Use.READS
            if function in GO_THROUGH_IT and node is name and parent is call:
                return escapes
            if function in GIVE_ITS_PARTS:
                node = call
                continue
        if call and parent is call.func:  # a method of its own
            return Use.ANYTHING
        if isinstance(parent, ast.Attribute | ast.BinOp | ast.UnaryOp) or (
            isinstance(parent, ast.Subscript) and parent.value is node
        ):
            node = parent
        elif isinstance(parent, ast.List | ast.Tuple | ast.Dict):
            escapes = Use.ANYTHING if node is name else escapes
            node = parent
        elif isinstance(parent, CONSUMERS):
            return Use.READS
        elif node is not name or node is getattr(parent, "iter", None):
            return escapes
        else:
            return Use.ANYTHING


def root_name(node: ast.AST) -> str:
    """The name that an expression starts with: `table` in table[0].get(1). Empty if there is none."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "id", "")


def called_name(node: ast.AST | None) -> str:
    """What a call is to: `mean` in np.mean(x). Empty if the node is no call."""
    function = getattr(node, "func", None)
    return getattr(function, "attr", getattr(function, "id", ""))


def _call_around(node: ast.AST, parents: Mapping[ast.AST, ast.AST]) -> tuple[ast.Call | None, str]:
    """The call that has `node` as an argument or as the owner of its method, and the name called."""
    parent = parents[node]
    if (isinstance(parent, ast.Attribute) and getattr(parents[parent], "func", None) is parent) or (
        isinstance(parent, ast.keyword) and parent.arg not in ("out", "key")
    ):
        parent = parents[parent]
    if isinstance(parent, ast.Call) and parent.func is not node:
        return parent, called_name(parent)
    return None, ""
