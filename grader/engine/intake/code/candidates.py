"""Signs that a definition may be an agent under another name. They lead to a question, never a score."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches

from grader.assignment import Level
from grader.engine.intake.code.names import closure

AGENT_METHODS = re.compile(r"decide|act|choose|select|elegir|decidir|seleccionar|escoger")
PLOTTING = {"plt", "sns"}
Trees = Mapping[str, ast.stmt | None]  # each top-level name's definition
# Written out, since the students' kit holds only one assignment. A test keeps the names true.
AGENTS_BY_HOMEWORK = {
    "bandits": {
        "full_information_agent",
        "partial_information_agent",
        "minimal_information_agent",
        "reward_only_agent",
    },
    "markov": {"problem1_agent", "problem2_agent", "problem3_agent", "problem4_agent"},
    "recommender": {"recommender_agent"},
    "gridworld": {"gridworld_agent"},
    "coverage": {"coverage_agent"},
}


def takes_env_info(tree: ast.AST | None, info_keys: Collection[str], skip_arguments: int = 0) -> bool:
    """Whether it is a function of one argument, which is called `env_info` or is read like it."""
    if not isinstance(tree, ast.FunctionDef):
        return False
    arguments = [*tree.args.posonlyargs, *tree.args.args][skip_arguments:]
    if not arguments or len(arguments) - len(tree.args.defaults) > 1:
        return False
    name = arguments[0].arg
    return name == "env_info" or any(owner == name and key in info_keys for owner, key in _lookups(tree))


def is_agent_class(tree: ast.stmt | None, info_keys: Collection[str]) -> bool:
    """Whether it is a class with a method that chooses, by its name or by its argument."""
    return isinstance(tree, ast.ClassDef) and any(
        AGENT_METHODS.fullmatch(member.name.split("_")[0])
        or any(takes_env_info(member, info_keys, skip) for skip in (0, 1))
        for member in tree.body
        if isinstance(member, ast.FunctionDef)
    )


def is_made_function(tree: ast.stmt | None, trees: Trees) -> bool:
    """Whether an assignment's value can be called: a lambda, an alias, or what a factory gives."""
    match getattr(tree, "value", None):
        case ast.Lambda() | ast.Call(ast.Name("partial") | ast.Attribute(attr="partial")):
            return True
        case ast.Name(name):
            return isinstance(trees.get(name), ast.FunctionDef)
        case ast.Call(ast.Name(name)) if isinstance(maker := trees.get(name), ast.ClassDef):
            return any(getattr(member, "name", "") == "__call__" for member in maker.body)
        case ast.Call(ast.Name(name)) if isinstance(maker := trees.get(name), ast.FunctionDef):
            return any(isinstance(n, ast.FunctionDef | ast.Lambda) for n in ast.walk(maker) if n is not maker)
    return False


def is_named_after(name: str, level: Level, levels: Sequence[Level]) -> bool:
    """Whether a word of the name is close to the level's key, as `parcial` is to `partial`."""
    if number := re.findall(r"\d+", level.key):  # `problem1` and `problem2` are close to each other
        return re.findall(r"\d+", name)[:1] == number
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
    keys = [other.key for other in levels]
    is_close = any(get_close_matches(word, keys, 1, 0.75) == [level.key] for word in words)
    return is_close or bool(get_close_matches(name, level.functions, 1, 0.93))


def harness(trees: Trees, agents: Collection[str]) -> set[str]:
    """What plays or plots agents, or takes nothing, and all that it uses: a simulator or a training loop."""
    code = {name: tree for name, tree in trees.items() if isinstance(tree, ast.FunctionDef | ast.ClassDef)}
    uses = {name: {n.id for n in ast.walk(tree) if isinstance(n, ast.Name)} for name, tree in code.items()}
    found = {name for name in code if uses[name] & {*agents, *PLOTTING} or _is_no_agent(code[name])}
    return closure(lambda name: uses[name] & code.keys(), found)


def _lookups(tree: ast.AST) -> Iterator[tuple[str, object]]:
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(ast.Name(owner), ast.Constant(key)):
                yield owner, key
            case ast.Call(ast.Attribute(ast.Name(owner), "get"), [ast.Constant(key), *_]):
                yield owner, key
            case ast.Attribute(ast.Name(owner), key):
                yield owner, key


def _is_no_agent(tree: ast.AST) -> bool:
    """Whether it calls one of its parameters, or is a function without any."""
    nodes = list(ast.walk(tree))
    given = {node.arg for node in nodes if isinstance(node, ast.arg)}
    called = {getattr(node.func, "id", None) for node in nodes if isinstance(node, ast.Call)}
    return bool(called & given) or (isinstance(tree, ast.FunctionDef) and not given)
