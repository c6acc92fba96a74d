"""Rubrics as changed on the marking pages. They lie over those of questions/, which the grader only reads."""

from collections.abc import Mapping
from dataclasses import replace

from grader.assignment import Question
from grader.core.records.entries import Basis, Entries, Key, Topic, as_text


def rubric_key(question: str) -> Key:
    """The key of the entry that holds a question's changed rubric."""
    return Key(Topic.RUBRIC, question)


def with_rubric_edits(questions: Mapping[str, Question], entries: Entries) -> dict[str, Question]:
    """The questions, each with its rubric from the marking pages if it has one there."""
    edited = dict(questions)
    for key, question in questions.items():
        entry = entries.get(rubric_key(key))
        if entry and entry.value:
            edited[key] = replace(question, rubric=entry.value)
    return edited


def rubric_clashes(questions: Mapping[str, Question], entries: Entries) -> list[str]:
    """The questions whose own rubric has changed since it was changed on the marking pages."""
    clashing = []
    for key, question in questions.items():
        entry = entries.get(rubric_key(key))
        own = as_text(question.rubric)
        if entry and entry.value and entry.made_on != Basis(own) and as_text(entry.value) != own:
            clashing.append(key)
    return clashing
