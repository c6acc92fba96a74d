"""A submission's hidden games, drawn again and joined to the actions on record. No student's code runs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from grader.assignment import Deal, Level, Record
from grader.core.errors import UsageError
from grader.core.records.results import Results, SubmissionResult
from grader.core.text import printable
from grader.engine.playing.batches import level_batches, with_actions
from grader.engine.reporting.details import ResultFiles
from grader.messages import say


@dataclass(frozen=True)
class RecordedGame:
    """One hidden game, with what the agent did in it."""

    name: str  # LEVEL/CELL/N, as `grader explain --game` takes it
    deal: Deal
    index: int  # in the deal
    actions: Sequence[int]
    loss: float

    @property
    def forfeited_at(self) -> int | None:
        """The turn on which it was forfeited, if it was."""
        return self.deal.forfeited_at(self.index, self.actions)


def recorded_games(
    results: Results, student: SubmissionResult, secret: bytes, files: ResultFiles
) -> dict[str, list[RecordedGame]]:
    """The games of each level that played. `secret` must be the one that the results were made with."""
    records = files.records(student.details)
    return {
        level.key: list(_games_of_level(results, level, secret, records[level.key]))
        for level in results.settings.load_assignment().levels()
        if level.key in records
    }


def game_named(name: str, games: Mapping[str, list[RecordedGame]], language: str) -> RecordedGame:
    """The one of `recorded_games` that has this name. Raises UsageError if none has."""
    by_name = {game.name: game for of_level in games.values() for game in of_level}
    if name not in by_name:
        key = "instructor/explain.no_such_game" if by_name else "instructor/explain.no_games"
        raise UsageError(say(key, language, name=printable(name), example=next(iter(by_name), "")))
    return by_name[name]


def _games_of_level(results: Results, level: Level, secret: bytes, record: Record) -> Iterator[RecordedGame]:
    for batch, actions in with_actions(level_batches(results.settings, level, secret, results.games), record):
        losses = batch.deal.measure(actions)["loss"].values
        for index, game in enumerate(batch.games):
            yield RecordedGame(f"{level.key}/{game}", batch.deal, index, actions[index], losses[index])
