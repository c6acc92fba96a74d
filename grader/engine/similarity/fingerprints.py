"""What is left of an agent when its names, comments, texts and layout are taken away."""

import ast
import hashlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeGuard

from grader.assignment import Record
from grader.engine.intake.code.parsing import parse

RUN = 10  # tokens
MOST_RUNS = 16_000  # some 2,000 lines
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


class Token(NamedTuple):
    """One piece of code, as it is compared."""

    text: str
    line: int  # in its statement
    number: float | None = None  # its value as a fingerprint's constants round it, if it is a number


def fingerprint(function: str, place: str, statements: Iterable[str], record: Record = ()) -> Fingerprint:
    """The fingerprint of an agent's recorded games, and of those of its statements that parse."""
    modules = _modules(statements).values()
    nodes = [node for module in modules for node in ast.walk(module)]
    own = _own_names(nodes)
    runs = {run for module in modules for run in runs_of(list(_tokens(module, own)))}
    tuned = sorted({n.value for n in nodes if isinstance(n, ast.Constant) and _is_unusual(n.value)})
    games = [
        zlib.crc32(repr((number, *actions)).encode())
        for number, actions in enumerate(record[:MOST_GAMES])
        if len(actions) >= FEWEST_ACTIONS and len(set(actions)) > 1
    ]
    constants = tuple(f"{number:g}" for number in tuned[:50])
    return Fingerprint(function, place, tuple(sorted(runs)[:MOST_RUNS]), constants, tuple(games))


def tokens_of(statements: Iterable[str]) -> dict[str, list[Token]]:
    """The tokens of each of an agent's statements that parses, as `fingerprint` takes them."""
    modules = _modules(statements)
    own = _own_names([node for module in modules.values() for node in ast.walk(module)])
    return {code: list(_tokens(module, own)) for code, module in modules.items()}


def runs_of(tokens: Sequence[Token]) -> Iterator[int]:
    """A hash of each run of RUN tokens. Names are numbered as they appear, so renaming changes nothing."""
    texts = [token.text for token in tokens]
    for start in range(len(tokens) - RUN + 1):
        names: dict[str, int] = {}
        run = [names.setdefault(t, len(names)) if t[0] == NAME else t for t in texts[start : start + RUN]]
        yield int.from_bytes(hashlib.blake2b(repr(run).encode(), digest_size=5).digest())


def _modules(statements: Iterable[str]) -> dict[str, ast.Module]:
    return {code: tree for code in statements if isinstance(tree := parse(code), ast.Module)}


def _own_names(nodes: Sequence[ast.AST]) -> set[str]:
    """The functions, classes and attributes that the student named."""
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    return defined | {n.attr for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store)}


def _is_unusual(value: object) -> TypeGuard[float]:
    """Whether it is a number that not everyone would choose."""
    return isinstance(value, int | float) and 1e-4 < value < 1000 and value not in PLAIN_NUMBERS


def _tokens(tree: ast.AST, own: set[str]) -> Iterator[Token]:
    """The code as tokens, without prints, imports and docstrings. Attributes in `own` count as names."""
    pending = [(tree, 1)]
    while pending:
        node, line = pending.pop()
        line = getattr(node, "lineno", line)  # an operator has none
        children = list(ast.iter_child_nodes(node))
        match node:
            case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))) | ast.Import() | ast.ImportFrom():
                continue
            case ast.expr_context() | ast.Pass() | ast.arg() | ast.Global():
                continue
            case ast.Name(name):
                yield Token(NAME + name, line)
            case ast.Attribute(ast.Name("self"), name):
                yield Token(f"{NAME}.{name}", line)
                continue
            case ast.Attribute(_, name):
                yield Token(f"{NAME}.{name}" if name in own else f".{name}", line)
            case ast.Constant(str(text)):
                yield Token(f"{NAME}'{text}", line)
            case ast.Constant(value):
                word = str(int(value)) if value in (0, 1) else "constant"  # type: ignore[arg-type]
                yield Token(word, line, float(f"{value:g}") if _is_unusual(value) else None)
            case ast.List(items) | ast.Tuple(items) if len(items) > LONG_LITERAL:
                yield Token("table", line)
                continue
            case ast.AnnAssign(target, _, value):
                yield Token("Assign", line)
                children = [target, value] if value else []
            case ast.FunctionDef(_, _, body):
                yield Token("def", line)
                children = list(body)
            case ast.Module() | ast.Expr() | ast.BinOp() | ast.Compare() | ast.UnaryOp():
                pass  # their operators stand for them
            case _:
                yield Token(type(node).__name__, line)
        pending += ((child, line) for child in reversed(children))
