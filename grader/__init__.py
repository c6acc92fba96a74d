"""A homework kit and autograder for decision-making agents.

Workers import this package before they run a student's code, so it imports nothing until it is asked.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from grader.student.practice.evaluation import evaluate, play

__all__ = ["evaluate", "play"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'grader' has no attribute {name!r}")
    from grader.student.practice import evaluation

    return getattr(evaluation, name)
