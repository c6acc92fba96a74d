"""Imports of machine-learning libraries, whether or not an agent needs them."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator

from grader.core.records.notes import Kind, Note
from grader.engine.intake.code.sources import Parsed

MACHINE_LEARNING = frozenset(
    {"sklearn", "torch", "tensorflow", "keras", "jax", "flax", "mxnet", "paddle", "tinygrad", "fastai"}
    | {"xgboost", "lightgbm", "catboost", "transformers", "onnxruntime", "river", "vowpalwabbit", "mabwiser"}
    | {"stable_baselines", "stable_baselines3", "sb3_contrib", "tf_agents", "tianshou", "torchrl", "ray"}
    | {"pytorch_lightning", "lightning", "contextualbandits", "openai", "anthropic"}
)
ANY_OF_THEM = re.compile(rf"\b({'|'.join(sorted(MACHINE_LEARNING))})\b")
IMPORT_LINE = re.compile(r"[ \t]*(?:import|from)[ \t]+([\w.]+)")


def library_notes(statements: Iterable[Parsed], allowed: Collection[str]) -> list[Note]:
    """One for each library, at its first import."""
    notes: dict[str, Note] = {}
    for parsed in statements:
        for module, line in _imports(parsed) if ANY_OF_THEM.search(parsed.statement.text) else ():
            package = module.split(".")[0]
            if package in MACHINE_LEARNING and package not in allowed:
                values = {"package": package, "module": module, "place": f"{parsed.statement.source}:{line}"}
                notes.setdefault(package, Note(Kind.LIBRARY, values))
    return list(notes.values())


def _imports(parsed: Parsed) -> Iterator[tuple[str, int]]:
    if not parsed.tree:
        lines = enumerate(parsed.statement.text.split("\n"), start=parsed.statement.line)
        yield from ((found[1], number) for number, line in lines if (found := IMPORT_LINE.match(line)))
        return
    for node in ast.walk(parsed.tree):
        match node:
            case ast.Import(names=names):
                yield from ((alias.name, node.lineno) for alias in names)
            case ast.ImportFrom(module=str(module), level=0):
                yield module, node.lineno
            case ast.Call(
                func=ast.Name(id="__import__" | "import_module") | ast.Attribute(attr="import_module"),
                args=[ast.Constant(value=str(module)), *_],
            ):
                yield module, node.lineno
