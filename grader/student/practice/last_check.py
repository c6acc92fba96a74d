"""What one `check` leaves for later commands: its results, and the games that its advice points to.

Both are in the cache, under the course's settings. To lose them costs one comparison.
"""

import math
import os
from dataclasses import dataclass
from pathlib import Path

from grader.assignment import GameId, Level
from grader.core.errors import UsageError
from grader.core.records.results import Habit, Play
from grader.course.folder import AGENTS_FOLDER, Course
from grader.engine.intake.code.data_files import agents_files
from grader.engine.reporting.habits import habit_part
from grader.messages import say
from grader.student.practice.advice import Advice
from grader.student.practice.commands import command
from grader.student.practice.session import Practice


@dataclass(frozen=True)
class _Checked:
    """One agent, as a check found it."""

    play: Play
    games: int | None  # as fixed by --games
    code: str  # a hash of its program, and of the files that it can read


def changes(course: Course, path: Path | None, level: Level, practice: Practice) -> list[Advice]:
    """A note on how an agent differs from the last one checked there, whose place it then takes."""
    cache, language, graded = course.cache(), course.settings.language, practice.graded
    now, games = graded.agents[level.key].play, practice.setup.games
    assert now
    code = cache.key(graded.found_agents[level.key].program, agents_files(graded.submission.files))
    is_own = not path or path.resolve().is_relative_to((course.folder / AGENTS_FOLDER).resolve())
    source = os.fsencode(path.resolve()) if path and not is_own else b""
    key = cache.key("last check", course.settings, source, level)
    last = cache.get(key, _Checked)
    cache.put(key, _Checked, _Checked(now, games, code))
    if not (last and (last.play.turns or now.turns)):
        return []
    if last.code == code or last.play == now:
        return [Advice("note", say("check.since.same", language))]
    if last.games != games:  # the score and the habits could change with no change in how the agent chooses
        return []

    step = now.score - last.play.score
    verdict = "better" if step > 0 else "worse"
    if abs(step) <= math.hypot(now.margin, last.play.margin):
        verdict = "luck"
    texts = [say(f"check.since.{verdict}", language, before=last.play.score, now=now.score)]
    if not (now.forfeits or last.play.forfeits):
        assignment = course.settings.load_assignment()
        for kind, habits in (("gone", _only_in(last.play, now)), ("new", _only_in(now, last.play))):
            if titles := [f"“{habit_part(habit, 'title', assignment, language)}”" for habit in habits]:
                texts.append(say(f"check.since.{kind}", language, habits=", ".join(titles)))
    return [Advice("note", " ".join(texts))]


def keep_game(course: Course, level: Level, game: GameId, actions: list[int]) -> None:
    """Keep the actions of a game that advice points to. An agent that draws lots would not repeat them."""
    course.cache().put(_game_key(course, level, game), list[int], actions)


def kept_game(course: Course, level: Level, game: GameId) -> list[int]:
    """The actions that `keep_game` was given. Raises UsageError if there are none."""
    actions = course.cache().get(_game_key(course, level, game), list[int])
    if actions is None:
        raise UsageError(say("check.not_kept", course.settings.language, check=command("check")))
    return actions


def _game_key(course: Course, level: Level, game: GameId) -> str:
    return course.cache().key("checked game", course.settings, level, game)


def _only_in(one: Play, other: Play) -> list[Habit]:
    names = {habit.name for habit in other.habits}
    return [habit for habit in one.habits if habit.name not in names]
