"""Imports of machine-learning libraries, whether or not an agent needs them."""

from collections.abc import Collection

from grader.core.records.notes import Kind, Note
from grader.engine.intake.code.names import Source

MACHINE_LEARNING = frozenset(
    {"sklearn", "torch", "tensorflow", "keras", "jax", "flax", "mxnet", "paddle", "tinygrad", "fastai"}
    | {"xgboost", "lightgbm", "catboost", "transformers", "onnxruntime", "river", "vowpalwabbit", "mabwiser"}
    | {"stable_baselines", "stable_baselines3", "sb3_contrib", "tf_agents", "tianshou", "torchrl", "ray"}
    | {"pytorch_lightning", "lightning", "contextualbandits", "openai", "anthropic"}
)


def library_notes(statements: Source, allowed: Collection[str]) -> list[Note]:
    """One for each library, at its first import."""
    notes: dict[str, Note] = {}
    for parsed, names in statements:
        for module, line in names.modules.items():
            if (package := module.split(".")[0]) in MACHINE_LEARNING and package not in allowed:
                values = {"package": package, "module": module, "place": f"{parsed.statement.source}:{line}"}
                notes.setdefault(package, Note(Kind.LIBRARY, values))
    return list(notes.values())
