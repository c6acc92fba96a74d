"""What is left of an agent when its names, comments, texts and layout are taken away."""

import ast
import hashlib
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from grader.assignment import Record
from grader.engine.intake.code.parsing import parse

RUN = 10  # tokens
MOST_RUNS = 4000
MOST_GAMES = 48
FEWEST_ACTIONS = 10  # in shorter games, unrelated agents agree by chance
LONG_LITERAL = 12
NAME = "$"
PLAIN_NUMBERS = {0, 1, 2, 3, 5, 10, 20, 100, 300, 0.5, 0.1, 0.9, 0.2, 0.05, 0.95, 0.01, 0.99}


@dataclass(frozen=True)
class Fingerprint:
    """What is compared of one agent: hashes of its code and its play, and its unusual numbers."""

    function: str
    place: str
    runs: tuple[int, ...]  # a hash of each distinct run of tokens
    constants: tuple[str, ...]  # the numbers in it that not everyone would choose
    games: tuple[int, ...] = ()  # a hash of the actions in each of the first games


def fingerprint(function: str, place: str, statements: Iterable[str], record: Record = ()) -> Fingerprint:
    """The fingerprint of an agent's recorded games, and of those of its statements that parse."""
    modules = [tree for tree in map(parse, statements) if isinstance(tree, ast.Module)]
    nodes = [node for module in modules for node in ast.walk(module)]
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    own |= {
        node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    }
    runs = {run for module in modules for run in _runs(list(_tokens(module, own)))}
    numbers = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, int | float)}
    tuned = sorted(number for number in numbers - PLAIN_NUMBERS if 1e-4 < number < 1000)
    games = [
        zlib.crc32(repr((number, *actions)).encode())
        for number, actions in enumerate(record[:MOST_GAMES])
        if len(actions) >= FEWEST_ACTIONS and len(set(actions)) > 1
    ]
    constants = tuple(f"{number:g}" for number in tuned[:50])
    return Fingerprint(function, place, tuple(sorted(runs)[:MOST_RUNS]), constants, tuple(games))


def _runs(tokens: list[str]) -> Iterator[int]:
    """A hash of each run of RUN tokens. Names are numbered as they appear, so renaming changes nothing."""
    for start in range(len(tokens) - RUN + 1):
        names: dict[str, int] = {}
        run = [names.setdefault(t, len(names)) if t[0] == NAME else t for t in tokens[start : start + RUN]]
        yield int.from_bytes(hashlib.blake2b(repr(run).encode(), digest_size=5).digest())


def _tokens(tree: ast.AST, own: set[str]) -> Iterator[str]:
    """The code as tokens, without prints, imports and docstrings. Attributes in `own` count as names."""
    pending = [tree]
    while pending:
        node = pending.pop()
        children = list(ast.iter_child_nodes(node))
        match node:
            case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))) | ast.Import() | ast.ImportFrom():
                continue
            case ast.expr_context() | ast.Pass() | ast.arg() | ast.Global():
                continue
            case ast.Name(name):
                yield NAME + name
            case ast.Attribute(ast.Name("self"), name):
                yield f"{NAME}.{name}"
                continue
            case ast.Attribute(_, name):
                yield f"{NAME}.{name}" if name in own else f".{name}"
            case ast.Constant(str(text)):
                yield f"{NAME}'{text}"
            case ast.Constant(value):
                yield str(int(value)) if value in (0, 1) else "constant"  # type: ignore[arg-type]
            case ast.List(items) | ast.Tuple(items) if len(items) > LONG_LITERAL:
                yield "table"
                continue
            case ast.AnnAssign(target, _, value):
                yield "Assign"
                children = [target, value] if value else []
            case ast.FunctionDef(_, _, body):
                yield "def"
                children = list(body)
            case ast.Module() | ast.Expr() | ast.BinOp() | ast.Compare() | ast.UnaryOp():
                pass  # their operators stand for them
            case _:
                yield type(node).__name__
        pending += reversed(children)
