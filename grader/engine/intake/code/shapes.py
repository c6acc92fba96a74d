"""The shape of an agent that was written as a class, and an adapter for that shape to start from."""

import ast
from collections.abc import Collection

from grader.core.records.program import Shape
from grader.engine.intake.code.candidates import AGENT_METHODS

ANY_LEVEL = "agent"  # an adapter's function of this name serves every level
THE_CLASS = "StudentClass"  # what an adapter calls the class that it is given
LAST_REWARD = 'env_info["history"]["rewards"][-1]'
ARGUMENTS = {  # by the first of these that is part of a parameter's name
    "2": ("arms", "brazos", "actions"),
    LAST_REWARD: ("reward", "recompensa"),
    'env_info["history"]["actions"][-1]': ("arm", "brazo", "action", "accion"),
    "env_info": ("info", "state", "obs"),
}


def shape_of(tree: ast.ClassDef) -> Shape:
    """The methods that are meant for a caller, each with the parameters that it has to be given."""
    attributes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    helpers = {node.attr for node in attributes if ast.unparse(node.value) == "self"}
    shape = {}
    for method in (member for member in tree.body if isinstance(member, ast.FunctionDef)):
        names = [parameter.arg for parameter in method.args.args if parameter.arg not in ("self", "cls")]
        needed = tuple(names[: len(names) - len(method.args.defaults)])
        if needed if method.name == "__init__" else method.name not in helpers:
            shape[method.name] = needed
    return tuple(sorted(shape.items()))


def example_adapter(shape: Shape, info_keys: Collection[str]) -> str:
    """A draft for the instructor. A parameter that it cannot fill keeps its name, and so fails by name."""
    calls = {name: ", ".join(_argument(each, info_keys) for each in needed) for name, needed in shape}
    start = f"{THE_CLASS}({calls.pop('__init__', '')})"
    updates = [name for name, arguments in calls.items() if LAST_REWARD in arguments]
    others = [name for name in calls if name not in updates]
    choice = next((name for name in others if AGENT_METHODS.match(name)), next(iter(others), "decide"))
    is_new = 'env_info["current_turn"] == 0' if "current_turn" in info_keys else "player is None"
    lines = [f"player = None\n\n\ndef {ANY_LEVEL}(env_info):", "global player", f"if {is_new}:"]
    lines.append(f"    player = {start}")
    if updates:
        lines += ["else:", f"    player.{updates[0]}({calls[updates[0]]})"]
    return "\n    ".join([*lines, f"return player.{choice}({calls.get(choice, 'env_info')})\n"])


def _argument(parameter: str, info_keys: Collection[str]) -> str:
    if parameter in info_keys:
        return f'env_info["{parameter}"]'
    return next((code for code, words in ARGUMENTS.items() if any(w in parameter for w in words)), parameter)
