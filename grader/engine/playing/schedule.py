"""Which games an agent plays, and in what order. It is the same for every student."""

import heapq
import math
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from grader.assignment import Assignment, Cell, Deal, GameId, Level
from grader.core.records.ladder import Ladder
from grader.core.settings import Scoring, Settings
from grader.engine.scoring.estimate import Estimate
from grader.seeds import derive, uniforms

GROWTH = 0.2  # each further batch adds this share to the games played so far


def margin_target(settings: Settings, level: Level) -> float:
    """The margin at which one agent may stop. Margins add in squares, and the grade is a mean."""
    levels = settings.load_assignment().levels()
    return (
        settings.scoring.margin * len(levels) * math.sqrt(level.noise / sum(other.noise for other in levels))
    )


def is_precise(settings: Settings, level: Level, ladder: Ladder, loss: Estimate) -> bool:
    """Whether an agent with this estimate of its loss has played enough."""
    at_worst = max(ladder.margin(loss.loss, loss.half_width), loss.half_width * ladder.steepness(loss.loss))
    return at_worst <= margin_target(settings, level)


def batch_ends(scoring: Scoring, games: int | None) -> list[int]:
    """The mean numbers of games a cell after which play may stop. With `games` there is only one."""
    ends = [games or scoring.min_games]
    while not games and ends[-1] < scoring.max_games:
        ends.append(min(ends[-1] + max(round(GROWTH * ends[-1]), 1), scoring.max_games))
    return ends


def batches(cells: Sequence[Cell], ends: Sequence[int], seed: bytes) -> Iterator[list[GameId]]:
    """Every cell gets two games first, and the rest by its share. Within a batch the order is secret."""

    def claims(cell: Cell) -> Iterator[tuple[float, str, int]]:
        return ((number - 2 if number < 2 else number / cell.share, cell.name, number) for number in count())

    sequence = heapq.merge(*map(claims, cells))
    for start, end in zip([0, *ends], ends, strict=False):
        batch = [GameId(*next(sequence)[1:]) for _ in range((end - start) * len(cells))]
        order = np.argsort(uniforms([seed], f"order from {start}", len(batch))[0])
        yield [batch[index] for index in order]


def deal_games(assignment: Assignment, level: Level, games: Sequence[GameId], seed: bytes) -> Deal:
    """Draws those games from the seed."""
    return assignment.deal(level, [game.cell for game in games], [derive(seed, str(game)) for game in games])
