"""Telling a stub from an agent that its student wrote."""

import ast
import re

from grader.engine.intake.code.sources import Parsed

RANDOM_CALL = re.compile(
    r"return (int\()?(np\.|numpy\.)?random\.(choice|randint|randrange|getrandbits)\([^()]*\)\)?"
)
PLACEHOLDERS = ("pass", "...", "raise NotImplementedError", "raise NotImplementedError()")
RANDOM_POLICY = "return lambda observation: env.action_space.sample()"
PLAIN_CALLS = {"get", "choice", "randint", "random", "rand", "int"}
SHORT_RULE = 8  # statements; the playground's own stubs are no longer


def _body(parsed: Parsed) -> list[ast.stmt] | None:
    tree = parsed.tree
    if not isinstance(tree, ast.FunctionDef):
        return None
    return tree.body[1:] if ast.get_docstring(tree) is not None else tree.body


def is_untouched(parsed: Parsed) -> bool:
    """A bare random choice, as in the kit's stubs, or no body at all. Under a TODO it is the playground's."""
    body = _body(parsed)
    if body is None or len(body) > 1 or len(parsed.statement.text) > 10_000:
        return False
    code = ast.unparse(body[0]) if body else "pass"
    names = {node.id for statement in body for node in ast.walk(statement) if isinstance(node, ast.Name)}
    given = {node.arg for node in ast.walk(parsed.tree or ast.Pass()) if isinstance(node, ast.arg)}
    constant = names.isdisjoint(given)
    return code in (*PLACEHOLDERS, RANDOM_POLICY) or bool(
        constant and RANDOM_CALL.fullmatch(code) and not _has_todo(parsed)
    )


def is_coin_flip(parsed: Parsed) -> bool:
    """Whether all that it does is to return a random choice."""
    body = _body(parsed) or []
    decides = any(
        isinstance(node, ast.If | ast.IfExp | ast.Compare) for line in body for node in ast.walk(line)
    )
    return bool(body) and not decides and bool(RANDOM_CALL.fullmatch(ast.unparse(body[-1])))


def _has_todo(parsed: Parsed) -> bool:
    return bool(re.search(r"#\s*TODO\b", parsed.statement.text))


def is_short_rule_under_todo(parsed: Parsed) -> bool:
    """Whether it could be the playground's stub: it returns constants or random choices, decided by at
    most one comparison of a value with 0.5."""
    body = _body(parsed)
    if body is None or not _has_todo(parsed):
        return False
    nodes = [node for statement in body for node in ast.walk(statement)]
    comparisons = [node for node in nodes if isinstance(node, ast.Compare)]
    called = {ast.unparse(node.func).split(".")[-1] for node in nodes if isinstance(node, ast.Call)}
    return (
        sum(isinstance(node, ast.stmt) for node in nodes) <= SHORT_RULE
        and not any(isinstance(node, ast.BinOp | ast.UnaryOp | ast.For | ast.While) for node in nodes)
        and called <= PLAIN_CALLS
        and all(
            any(getattr(side, "value", 0) == 0.5 for side in [c.left, *c.comparators]) for c in comparisons
        )
    )
