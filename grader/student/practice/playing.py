"""Playing in this very process, where prints, tracebacks and debuggers work."""

from collections.abc import Callable, Iterable
from typing import Any

from grader.assignment import Assignment, Deal, GameId, Level
from grader.core.actions import as_action
from grader.core.errors import UsageError
from grader.engine.playing.schedule import deal_games
from grader.messages import say
from grader.seeds import PRACTICE_SEED, derive

Agent = Callable[[Any], object]


def choose(name: str | None, choices: Iterable[str], language: str) -> str:
    """The first choice that `name` is, or begins: "fixed" will do for "fixed/constant".

    None picks the first of all. Raises UsageError if nothing fits.
    """
    choices = list(choices)
    for choice in choices:
        if name is None or f"{choice}/".startswith(f"{name}/"):
            return choice
    raise UsageError(say("check.unknown_choice", language, name=name, choices=", ".join(choices)))


def level_named(assignment: Assignment, name: str | None, language: str) -> Level:
    """The level with this key or function name; the first if `name` is None. Raises UsageError if unknown."""
    levels = {level.key: level for level in assignment.levels()}
    keys = {function: level.key for level in levels.values() for function in level.functions}
    return levels[choose(keys.get(name or "", name), levels, language)]


def cell_named(assignment: Assignment, level: Level, name: str | None, language: str) -> str:
    """The full name of the level's cell that `name` picks, as `choose` reads it."""
    return choose(name, (cell.name for cell in assignment.cells(level)), language)


def one_game(assignment: Assignment, level: Level, cell: str, number: int) -> Deal:
    """A deal of one practice game: the same that `check` plays under this cell and number."""
    return deal_games(assignment, level, [GameId(cell, number)], derive(PRACTICE_SEED, "games", level.key))


def play_game(
    assignment: Assignment, level: Level, agent: Agent, deal: Deal, game: int, actions: list[int]
) -> None:
    """Play one game of `deal`. It appends to `actions`, so the caller has them even if the agent raises."""
    observer = assignment.observer(level)
    observe = observer.start()
    if observer.trains:
        run = deal.start(game)
        try:
            observe(agent, run.opening, run.answer)
        finally:
            actions += run.record()
        return

    def ask(message: bytes) -> int:
        actions.append(as_action(agent(observe(message)), observer.actions))
        return actions[-1]

    deal.play(game, ask)
