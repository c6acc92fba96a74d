"""An agent's habits in words, the same for `check` and for the final feedback."""

import math
from collections.abc import Iterator

from grader.assignment import Assignment
from grader.core.records.results import Habit, Play
from grader.messages import say


def habit_text(habit: Habit, assignment: Assignment, language: str) -> str:
    """What the agent does, the points at stake, and the evidence."""
    title, evidence = (habit_part(habit, part, assignment, language) for part in ("title", "evidence"))
    points = math.floor(10 * habit.points) / 10  # down, so that they never add up to more than was lost
    return say("check.habit", language, title=title, points=points, evidence=evidence)


def habit_part(habit: Habit, part: str, assignment: Assignment, language: str) -> str:
    """A habit's "title", "evidence" or "hint"."""
    return assignment.say(f"habits.{habit.name}.{part}", language, **habit.values)


def feedback_on_habits(play: Play, assignment: Assignment, language: str) -> Iterator[str]:
    """Lines for the feedback. They name no game, since those that were graded stay hidden."""
    for habit in play.habits:
        yield f"{say('check.weight.advice', language)} {habit_text(habit, assignment, language)}"
        yield "  " + say("check.hint", language, hint=habit_part(habit, "hint", assignment, language))
    if play.habits:
        yield say("check.in_practice", language)
