"""How the points that an agent lost are shared among its cells, and among its habits."""

from collections.abc import Iterable, Sequence

import numpy as np

from grader.assignment import GameId, Sighting
from grader.core.records.ladder import Ladder
from grader.core.records.results import Habit, Play

LEAST_POINTS = 0.1  # that a habit must cost to be worth a student's time
MOST_HABITS = 3


def is_behind(play: Play, ladder: Ladder) -> bool:
    """Whether the agent loses to the reference by more than luck could explain."""
    return ladder.compare(play.loss, play.half_width)[ladder.rungs[-1].baseline] == "loses"


def points_by_cell(play: Play, ladder: Ladder) -> dict[str, float]:
    """What the score lacks, shared among the cells by how far each is behind the reference."""
    gaps = ladder.gaps(play.cell_losses)
    lacking, whole = ladder.rungs[-1].score - play.score, sum(gaps.values())
    return {cell: lacking * gap / whole if whole else 0.0 for cell, gap in gaps.items()}


def costly_habits(
    sightings: Iterable[Sighting], games: Sequence[GameId], play: Play, ladder: Ladder
) -> tuple[Habit, ...]:
    """The habits whose cost in `games` stands out from luck, the costliest first.

    In each cell they take their cost, in turn, out of the gap to the reference. So together they are never
    charged more than was lost there. A habit's points are its share of those lost, or, where the ladder is
    flatter, only what the score would gain without that cost.
    """
    gaps = np.array(list(ladder.gaps(play.cell_losses).values()))
    points_a_unit = sum(points_by_cell(play, ladder).values()) / gaps.sum()
    names = list(play.cell_losses)
    cell = np.array([names.index(game.cell) for game in games])
    counts = np.bincount(cell)
    habits = []
    for sighting in sightings:
        costs = np.bincount(cell, sighting.costs) / counts
        taken = np.clip(costs, 0, gaps)
        share = np.divide(taken, costs, out=np.zeros_like(taken), where=costs > 0)[cell]
        errors = share * (sighting.costs - costs[cell]) / np.sqrt(counts * np.maximum(counts - 1, 1))[cell]
        regained = ladder.score(play.loss - float(taken.mean())) - play.score
        points = min(float(points_a_unit * taken.sum()), regained)
        if taken.sum() > 2 * np.linalg.norm(errors) and points >= LEAST_POINTS and sighting.turns:
            gaps -= taken
            shown = max(sighting.turns, key=(share * sighting.costs).__getitem__)
            habits.append(Habit(sighting.name, points, sighting.values, games[shown], sighting.turns[shown]))
    return tuple(sorted(habits, key=lambda habit: -habit.points)[:MOST_HABITS])
