"""Parsing a student's Python, whatever is wrong with it."""

import ast
import warnings


def parse(text: str) -> ast.Module | SyntaxError:
    """The syntax tree, or else the error, which is returned and not raised."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except SyntaxError as error:
        return error
    except (RecursionError, MemoryError, ValueError):
        return SyntaxError("too deeply nested")
