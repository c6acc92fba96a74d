"""pandoc's syntax tree, in the form of its JSON."""

import json
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

Node = dict[str, Any]  # {"t": its type, "c": its contents}


def node(kind: str, contents: Any = None) -> Node:
    """A node of one of pandoc's types, such as Para or Str."""
    return {"t": kind} if contents is None else {"t": kind, "c": contents}


def code(text: str, block: bool = False, style: str = "") -> Node:
    """Text that is printed just as it is. The style "as-typed" marks what could not be typeset."""
    return node("CodeBlock" if block else "Code", [["", style.split(), []], text])


def raw(markup: str, text: str, block: bool = False) -> Node:
    """Text in that markup, which pandoc's writer passes on unchanged."""
    return node("RawBlock" if block else "RawInline", [markup, text])


def nodes_in(tree: Any) -> Iterator[Node]:
    """Every node of a tree, each before those inside it."""
    if _is_node(tree):
        yield tree
        yield from nodes_in(tree.get("c"))
    elif isinstance(tree, list):
        yield from chain.from_iterable(map(nodes_in, tree))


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
    return json.dumps({"pandoc-api-version": [1, 23, 1], "meta": {}, "blocks": blocks}, ensure_ascii=False)
