"""An agent's figures in a form that can stand beside the baselines' long-run means.

A plain mean over a few dozen games cannot: it says more about the games than about the agent. So each figure
has its luck taken out, as the score's has, and carries a margin for the luck that is left.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from grader.assignment import Floats, Level, Metric, Record
from grader.core.cache import Cache
from grader.core.records.ladder import Baseline, Figures, Ladder
from grader.core.records.results import Play, SubmissionResult
from grader.engine.playing.batches import Batch, Tally, level_batches, with_actions
from grader.engine.playing.job import RunSetup
from grader.engine.scoring.estimate import Ints, Sample, estimate
from grader.presentation import Presentation, presentation_of

# A cell's margin is two standard errors, plus what one wild game would add. An agent that sticks to the
# wrong arm in one game of thirty may not have done so in these, and their spread says nothing of that risk.
ERRORS = 2
UNKNOWN = "–"


@dataclass(frozen=True)
class Figure:
    """An estimate of a long-run mean, and by how much luck may have moved it."""

    value: float
    margin: float
    least: float | None = None  # that the quantity can be
    most: float | None = None

    def text(self, digits: int) -> str:
        """The value, and its margin if it has one: as a range, where a part of that is impossible."""
        if not self.margin:
            return f"{self.value:.{digits}f}"
        wide = [self.value - self.margin, self.value, self.value + self.margin]
        low, value, high = np.clip(wide, self.least, self.most).tolist()
        if [low, value, high] == wide:
            return f"{value:.{digits}f} ± {self.margin:.{digits}f}"
        return f"{value:.{digits}f} [{round(low, digits):g}, {round(high, digits):g}]"


@dataclass(frozen=True)
class Comparison:
    """One level's figures, by cell and metric. The agent has none if it played no turn."""

    own: dict[str, dict[str, Figure]]
    loss: Figure | None  # the agent's mean over the cells
    baselines: dict[str, Figures]

    def own_text(self, cell: str, metric: str, digits: int) -> str:
        """The agent's figure as it is printed, which is never without its margin."""
        return self.own[cell][metric].text(digits) if self.own else UNKNOWN

    def widened(self, play: Play, ladder: Ladder) -> Play:
        """The result with margins that allow for wild games, as practice needs.

        Its games are few and always the same, so their luck flatters every agent of one kind alike.
        """
        if not self.loss:
            return play
        return replace(play, half_width=self.loss.margin, margin=ladder.margin(play.loss, self.loss.margin))


def scores_of(result: SubmissionResult) -> tuple[dict[str, Figure | None], Figure | None]:
    """Each level's score, and their mean."""
    scores = {
        level: None if agent.score is None else Figure(agent.score, agent.margin)
        for level, agent in result.levels.items()
    }
    return scores, None if result.agents is None else Figure(result.agents, result.margin or 0.0)


def metrics_of(ladder: Ladder) -> list[str]:
    """The names of a ladder's metrics, with "loss" first, since the score follows from it."""
    figures = next(iter(ladder.reference.cells.values()))  # every cell has the same metrics
    return sorted(figures, key=lambda metric: metric != "loss")


def decimals(ladder: Ladder, metric: str) -> int:
    """How many decimals to show of a metric: fewer, the larger the baselines' values are."""
    largest = max(abs(cell[metric]) for b in ladder.baselines.values() for cell in b.cells.values())
    if largest < 2:
        return 3
    return 2 if largest < 40 else 1


def compare_levels(setup: RunSetup, records: Mapping[str, Record], cache: Cache) -> dict[str, Comparison]:
    """The comparison of every level, by its key. `records` has those that were played."""
    levels = setup.settings.load_assignment().levels()
    return {level.key: kept_comparison(setup, level, records.get(level.key), cache) for level in levels}


def kept_comparison(setup: RunSetup, level: Level, record: Record | None, cache: Cache) -> Comparison:
    """What `compare` gives, by way of the cache."""
    deciders = "comparison", setup.settings, setup.seed, setup.games, level, record
    compute = partial(compare, setup, presentation_of(setup.settings), level, record)
    return cache.get_or_compute(Comparison, deciders, compute)


def compare(setup: RunSetup, presentation: Presentation, level: Level, record: Record | None) -> Comparison:
    """The figures of an agent that took the actions in `record`, and those of the baselines."""
    ladder = setup.ladders[level.key]
    own, mean = _own_figures(setup, level, record) if record and any(record) else ({}, None)
    baselines = {
        name: {cell: dict(figures) for cell, figures in baseline.cells.items()}
        for name, baseline in ladder.baselines.items()
    }
    # A metric that follows from the loss is worked out from it, so that the two can never disagree.
    for cell in presentation.assignment.cells(level):
        anchor = ladder.reference.cells[cell.name]
        for metric, slope in presentation.slopes(cell).items():
            start = anchor[metric] - slope * anchor["loss"]
            for figures in baselines.values():
                figures[cell.name][metric] = start + slope * figures[cell.name]["loss"]
            if own:
                loss = own[cell.name]["loss"]
                value, margin = start + slope * loss.value, abs(slope) * loss.margin
                own[cell.name][metric] = replace(own[cell.name][metric], value=value, margin=margin)
    return Comparison(own, mean, baselines)


def _own_figures(
    setup: RunSetup, level: Level, record: Record
) -> tuple[dict[str, dict[str, Figure]], Figure]:
    """The figures by cell and metric, and the mean loss."""
    cells, ladder = setup.settings.load_assignment().cells(level), setup.ladders[level.key]
    tally, batches = Tally(cells, ladder), []
    for batch, actions in with_actions(level_batches(setup.settings, level, setup.seed, setup.games), record):
        tally.add(batch, actions)
        batches.append(batch)
    luck, games = np.concatenate(tally.luck), np.bincount(tally.cell)
    simple = {
        name: ladder.baselines[name] for name in (ladder.rungs[0].baseline, *batches[0].simple_baselines)
    }
    wildest = _wildest_games(batches[0], simple, tally.names)

    figures: dict[str, dict[str, Figure]] = {cell.name: {} for cell in cells}
    for name, metric in tally.metrics.items():
        is_loss = name == "loss"
        sample = Sample(
            tally.cell,
            metric if is_loss else _evened(metric, tally.cell),
            luck,
            tally.baselines,
            ladder.games,
        )
        found = estimate(sample, cells if is_loss else [replace(cell, exact_loss=None) for cell in cells])
        bounds = _bounds([metric, *(each[name] for each in batches[0].baseline_metrics.values())])
        for index, cell in enumerate(cells):
            value = found.cells[cell.name]
            margin = ERRORS * found.cell_errors[cell.name] + wildest[name][index] / games[index]
            if not is_loss:  # taking luck out must not give 101%
                seen = metric.values[tally.cell == index]
                value = float(np.clip(value, seen.min(), seen.max()))
            elif cell.exact_loss is not None:
                margin = 0.0
            figures[cell.name][name] = Figure(value, float(margin), *bounds)
    whole = tally.estimate()
    margin = math.hypot(*(own["loss"].margin for own in figures.values())) / len(cells)
    return figures, Figure(whole.loss, max(margin, whole.half_width), figures[cells[0].name]["loss"].least)


def _bounds(played: Sequence[Metric]) -> tuple[float | None, float | None]:
    """0 for a metric that no player's game made negative. A peak of just 1 or 100 marks a share."""
    seen = np.concatenate([metric.values for metric in played])
    return (None, None) if seen.min() < 0 else (0, float(seen.max()) if seen.max() in (1, 100) else None)


def _wildest_games(batch: Batch, baselines: dict[str, Baseline], cells: Sequence[str]) -> dict[str, Floats]:
    """For each metric and cell, the furthest that one game of a baseline lay from its long-run mean."""
    cell = np.array([cells.index(game.cell) for game in batch.games])
    wildest: dict[str, Floats] = {}
    for name, baseline in baselines.items():
        metrics = batch.baseline_metrics.get(name) or batch.deal.measure_baseline(name)
        for key, metric in metrics.items():
            usual = [baseline.cells[game.cell][key] for game in batch.games]
            distances = _evened(metric, cell).weights * np.abs(metric.values - usual)
            np.maximum.at(wildest.setdefault(key, np.zeros(len(cells))), cell, distances)
    return wildest


def _evened(metric: Metric, cell: Ints) -> Metric:
    """The metric with weights that average 1 in each cell."""
    return Metric(
        metric.values, metric.weights / (np.bincount(cell, metric.weights) / np.bincount(cell))[cell]
    )
