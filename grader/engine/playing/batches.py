"""A batch of games with the baselines' results on them. Every student plays the same ones."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from grader.assignment import Cell, Deal, Floats, GameId, Level, Metric, Record
from grader.core.errors import GraderError
from grader.core.records.ladder import Figures, Ladder
from grader.core.records.results import Forfeit, Play
from grader.core.settings import Settings
from grader.engine.playing.schedule import batch_ends, batches, deal_games
from grader.engine.scoring.estimate import Estimate, Sample, estimate
from grader.engine.scoring.stakes import costly_habits, is_behind
from grader.seeds import derive

KEPT_BATCHES = 48  # all of three levels, under the default settings


@dataclass(frozen=True)
class Batch:
    """Some games that are played before the margin is looked at again."""

    games: tuple[GameId, ...]
    deal: Deal
    simple_baselines: tuple[str, ...]  # those that measure a game's luck

    @cached_property
    def baseline_metrics(self) -> dict[str, dict[str, Metric]]:
        """What each simple baseline makes of these games."""
        return {name: finite(self.deal.measure_baseline(name)) for name in self.simple_baselines}

    @property
    def baseline_losses(self) -> dict[str, Metric]:
        """Their losses alone."""
        return {name: metrics["loss"] for name, metrics in self.baseline_metrics.items()}


def finite(metrics: dict[str, Metric]) -> dict[str, Metric]:
    """The metrics. Raises GraderError for a NaN or an infinity, which would spoil a score or a ladder."""
    for name, metric in metrics.items():
        if not np.isfinite(metric.values * metric.weights).all():
            raise GraderError(f'the assignment measured a "{name}" that is not a finite number')
    return metrics


def level_batches(settings: Settings, level: Level, seed: bytes, games: int | None) -> Iterator[Batch]:
    """A level's games under that seed, in the order of play. `games` fixes how many a cell gets."""
    seed = derive(seed, "games", level.key)
    for batch in _schedule(settings, level, seed, games):
        yield _prepare(settings, level, tuple(batch), seed)


def level_games(settings: Settings, level: Level, seed: bytes, games: int | None) -> Iterator[GameId]:
    """The games of `level_batches`, without the cost of dealing them."""
    for batch in _schedule(settings, level, derive(seed, "games", level.key), games):
        yield from batch


def _schedule(settings: Settings, level: Level, seed: bytes, games: int | None) -> Iterable[list[GameId]]:
    return batches(settings.load_assignment().cells(level), batch_ends(settings.scoring, games), seed)


def with_actions(in_order: Iterable[Batch], record: Record) -> Iterator[tuple[Batch, Record]]:
    """Each of a level's batches that the record reaches, with the actions in its games."""
    for batch in in_order:
        yield batch, record[: len(batch.games)]
        record = record[len(batch.games) :]
        if not record:
            return


@lru_cache(KEPT_BATCHES)
def _prepare(settings: Settings, level: Level, games: tuple[GameId, ...], seed: bytes) -> Batch:
    assignment = settings.load_assignment()
    deal = deal_games(assignment, level, games, seed)
    return Batch(games, deal, assignment.yardsticks(level))


class Tally:
    """What has been measured of one agent, batch by batch."""

    def __init__(self, cells: Sequence[Cell], ladder: Ladder) -> None:
        self.cells, self.ladder = tuple(cells), ladder
        self.names = [cell.name for cell in cells]
        self.cell = np.zeros(0, np.int64)
        self.metrics: dict[str, Metric] = {}
        self.luck: list[Floats] = []
        self.baselines = 0
        self.first: tuple[Batch, Record] | None = None  # enough to show its habits, at a small fixed cost

    def add(self, batch: Batch, record: Record) -> None:
        """Takes in the agent's actions in one batch."""
        self.first = self.first or (batch, record)
        self.cell = np.append(self.cell, [self.names.index(game.cell) for game in batch.games])
        for name, metric in finite(batch.deal.measure(record)).items():
            so_far = self.metrics.get(name, Metric(np.zeros(0), np.zeros(0)))
            self.metrics[name] = Metric(
                np.append(so_far.values, metric.values), np.append(so_far.weights, metric.weights)
            )
        # A game in which a baseline did worse than it usually does was an unlucky one.
        surprises = [
            loss.weights
            * (loss.values - [self.ladder.baselines[name].cells[g.cell]["loss"] for g in batch.games])
            for name, loss in batch.baseline_losses.items()
        ]
        self.baselines = len(surprises)
        self.luck.append(np.column_stack([*surprises, batch.deal.luck(record)]))

    def estimate(self) -> Estimate:
        """The agent's long-run loss, as far as these games show it."""
        luck = np.concatenate(self.luck)
        found = estimate(
            Sample(self.cell, self.metrics["loss"], luck, self.baselines, self.ladder.games), self.cells
        )
        # Games that all went well show no spread, and yet the next may fail.
        chance = self.ladder.baselines[self.ladder.rungs[0].baseline].cells
        unseen = max(
            cell.unseen_failures * abs(chance[cell.name]["loss"] - found.cells[cell.name]) / games
            for cell, games in zip(self.cells, np.bincount(self.cell).tolist(), strict=True)
        )
        return replace(found, half_width=math.hypot(found.half_width, unseen / len(self.cells)))

    def play(self, loss: Estimate, turns: int, forfeits: tuple[Forfeit, ...] = ()) -> Play:
        """What came of the games, given their `estimate`. With no turn played, the score is exactly 0."""
        play = Play(
            score=self.ladder.score(loss.loss) if turns else 0.0,
            margin=self.ladder.margin(loss.loss, loss.half_width) if turns else 0.0,
            loss=loss.loss,
            half_width=loss.half_width,
            cell_losses=loss.cells,
            cells=self._figures(),
            games=dict(zip(self.names, np.bincount(self.cell).tolist(), strict=True)),
            turns=turns,
            forfeits=forfeits,
        )
        if forfeits or not (turns and self.first and is_behind(play, self.ladder)):
            return play
        batch, record = self.first
        return replace(play, habits=costly_habits(batch.deal.habits(record), batch.games, play, self.ladder))

    def _figures(self) -> Figures:
        return {
            cell: {
                name: float(np.average(metric.values, weights=metric.weights * (self.cell == index)))
                for name, metric in self.metrics.items()
            }
            for index, cell in enumerate(self.names)
        }
