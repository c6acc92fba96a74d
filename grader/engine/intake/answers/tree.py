"""pandoc's syntax tree, in the form of its JSON, and the mistakes that are found on the way to it."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

Node = dict[str, Any]  # {"t": its type, "c": its contents}
API_VERSION = [1, 23, 1]


@dataclass(frozen=True, order=True)
class Mistake:
    """Something wrong in an answer. `kind` names its message, in answers.toml under `mistake`."""

    kind: str
    line: int  # 0 if it is about the whole answer
    what: str = ""
    instead: str = ""  # what may have been meant


def node(kind: str, contents: Any = None) -> Node:
    """A node of one of pandoc's types, such as Para or Str."""
    return {"t": kind} if contents is None else {"t": kind, "c": contents}


def styled(kind: str, style: str, contents: Any) -> Node:
    """A Span, Div, Code or CodeBlock with one class."""
    return node(kind, [["", [style], []], contents])


def as_typed(text: str, block: bool = False) -> Node:
    """Source text that could not be typeset, to be shown as it is."""
    return styled("CodeBlock" if block else "Code", "as-typed", text)


def nodes_in(tree: Any) -> Iterator[Node]:
    """Every node of a tree, each before those inside it."""
    waiting = [tree]
    while waiting:
        part = waiting.pop()
        if isinstance(part, list):
            waiting += part[::-1]
        elif _is_node(part):
            yield part
            waiting.append(part.get("c"))


def rewritten(tree: Any, change: Callable[[Node], list[Node] | None]) -> Any:
    """A copy of the tree with each node, innermost first, replaced by what `change` gives, unless None."""
    if _is_node(tree):
        return node(tree["t"], rewritten(tree.get("c"), change))
    if not isinstance(tree, list):
        return tree
    parts: list[Any] = []
    for part in tree:
        copy = rewritten(part, change)
        replacement = change(copy) if _is_node(copy) else None
        parts += [copy] if replacement is None else replacement
    return parts


def _is_node(part: Any) -> bool:
    return isinstance(part, dict) and "t" in part  # a citation's record is the one that has no type


def to_json(blocks: list[Node]) -> str:
    """The blocks as a document in pandoc's `json` format."""
    return json.dumps({"pandoc-api-version": API_VERSION, "meta": {}, "blocks": blocks}, ensure_ascii=False)
