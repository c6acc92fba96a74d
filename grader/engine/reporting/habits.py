"""An agent's habits in words, the same for `check` and for the final feedback."""

from collections.abc import Iterator

from grader.assignment import Assignment
from grader.core.records.results import Habit, Play
from grader.messages import say


def habit_text(habit: Habit, assignment: Assignment, language: str) -> str:
    """What it does, and the evidence. No points: what a change gains depends on the whole agent."""
    return ". ".join(habit_part(habit, part, assignment, language) for part in ("title", "evidence"))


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
