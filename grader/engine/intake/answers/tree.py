"""pandoc's syntax tree, in the form of its JSON."""

import json
from collections.abc import Callable, Iterator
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


def nodes_in(tree: list[Any]) -> Iterator[Node]:
    """Every node of a tree, each before those inside it."""
    for part in tree:
        inside = part
        if type(part) is dict:
            if "t" in part:  # a citation's record has no type
                yield part
            inside = part.get("c")
        if type(inside) is list:
            yield from nodes_in(inside)


def rewritten(tree: list[Any], change: Callable[[Node], list[Node] | None]) -> list[Any]:
    """A copy of the tree with each node, innermost first, replaced by what `change` gives, unless None."""
    parts: list[Any] = []
    for part in tree:
        if type(part) is list:
            parts.append(rewritten(part, change))
        elif type(part) is dict and "t" in part:
            copy = part.copy()
            if type(copy.get("c")) is list:
                copy["c"] = rewritten(copy["c"], change)
            replacement = change(copy)
            parts += [copy] if replacement is None else replacement
        else:
            parts.append(part)
    return parts


def to_json(blocks: list[Node]) -> str:
    """The blocks as a document in pandoc's `json` format."""
    return json.dumps({"pandoc-api-version": [1, 23, 1], "meta": {}, "blocks": blocks}, ensure_ascii=False)
