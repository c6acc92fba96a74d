"""The baselines' long-run results: shipped for the default rules, else measured once."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from grader.assignment import Assignment, CellLimit, GameId, Level, Metric
from grader.core.cache import Cache, adapter
from grader.core.processes import Progress
from grader.core.records.ladder import Baseline, Ladder, Limit, build_ladder
from grader.core.settings import Settings
from grader.engine.playing.batches import finite
from grader.engine.playing.pool import local_pool, run_all
from grader.engine.playing.schedule import deal_games
from grader.seeds import BASELINE_SEED

LADDER_FILE = "ladder.json"
CHUNK = 1000  # games; small enough to stay in the processor's cache
CHUNK_OF_RUNS = 10
DIGITS = 6


@dataclass(frozen=True)
class Calibration:
    """How every baseline does in the long run, under some rules."""

    rules: dict[str, Any]
    games: int  # a cell
    problems: dict[str, dict[str, Baseline]]
    limits: dict[str, Limit] = field(default_factory=dict)  # by problem
    code_hash: str = ""  # of an instructor's own assignment

    def is_for(self, settings: Settings) -> bool:
        """Whether it was measured under these settings."""
        if self.code_hash != settings.code_hash:
            return False
        same_rules = settings.games.model_validate(self.rules) == settings.games
        return same_rules and self.games == settings.scoring.baseline_games

    def to_json(self) -> str:
        """The text of a ladder.json."""
        return json.dumps(adapter(Calibration).dump_python(self), indent=1) + "\n"


def shipped_path(settings: Settings) -> Path:
    """The assignment's ladder_NAME.json that was measured under these settings, or else its ladder.json."""
    folder = settings.load_assignment().folder
    fitting = (path for path in folder.glob("ladder_*.json") if _read(path).is_for(settings))
    return next(fitting, folder / LADDER_FILE)


def load_shipped(settings: Settings) -> Calibration:
    """The calibration that ships for these settings, or else the one for the assignment's default rules."""
    return _read(shipped_path(settings))


def is_shipped(settings: Settings) -> bool:
    """Whether a calibration ships for these very settings."""
    return shipped_path(settings).exists() and load_shipped(settings).is_for(settings)


def load_calibration(settings: Settings, cache: Cache, jobs: int, progress: Progress) -> Calibration:
    """The calibration for these settings. If none ships or is cached, this takes minutes."""
    rules, games = settings.games.model_dump(mode="json"), settings.scoring.baseline_games
    if is_shipped(settings):
        return load_shipped(settings)
    deciders = "calibration", settings.assignment, rules, games
    return cache.get_or_compute(Calibration, deciders, lambda: calibrate(settings, jobs, progress))


def ladders_of(calibration: Calibration, settings: Settings) -> dict[str, Ladder]:
    """Each level's ladder, by its key."""
    levels = settings.load_assignment().levels()
    return {
        level.key: build_ladder(
            calibration.problems[level.problem], settings.scoring, calibration.limits.get(level.problem)
        )
        for level in levels
    }


def calibrate(settings: Settings, jobs: int, progress: Progress) -> Calibration:
    """Plays every baseline in every cell, on `jobs` cores."""
    assignment, games = settings.load_assignment(), settings.scoring.baseline_games
    levels = {level.problem: level for level in assignment.levels()}
    trains = any(assignment.observer(level).trains for level in levels.values())
    size = CHUNK_OF_RUNS if trains else CHUNK
    chunks = [
        (settings, level, cell.name, range(start, min(start + size, games)))
        for level in levels.values()
        for cell in assignment.cells(level)
        for start in range(0, games, size)
    ]
    sums: dict[int, dict[tuple[str, str], np.ndarray]] = {}
    with local_pool(jobs) as pool:
        solving = {problem: pool.submit(solve_limit, settings, level) for problem, level in levels.items()}
        for number, played in run_all(pool, _play_chunk, enumerate(chunks), ahead=2 * jobs):
            sums[number] = played or {}
            progress("Measuring the baselines under these rules (once)", len(sums), len(chunks))
        limits = {problem: limit for problem, future in solving.items() if (limit := future.result())}

    totals: dict[tuple[str, str], dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    for number, (_, level, cell, _) in enumerate(chunks):  # in a fixed order, so that the sums repeat exactly
        for (baseline, metric), moments in sums[number].items():
            figures = totals[level.problem, baseline][cell]
            figures[metric] = figures.get(metric, 0) + moments
    problems = {
        problem: {
            name: _summarise(assignment, level, name, totals[problem, name])
            for name in assignment.baselines(level)
        }
        for problem, level in levels.items()
    }
    return Calibration(settings.games.model_dump(mode="json"), games, problems, limits, settings.code_hash)


def solve_limit(settings: Settings, level: Level) -> Limit | None:
    """The least loss that any agent could have at that level, if the assignment knows it."""
    assignment, cells = settings.load_assignment(), {}
    for cell in assignment.cells(level):
        if (limit := assignment.limit(level, cell.name)) is None:
            return None
        cells[cell.name] = CellLimit(round(limit.loss, DIGITS), limit.exact)
    return Limit(round(sum(limit.loss for limit in cells.values()) / len(cells), DIGITS), cells)


def _read(path: Path) -> Calibration:
    return adapter(Calibration).validate_json(path.read_bytes())


def _play_chunk(chunk: tuple[Settings, Level, str, range]) -> dict[tuple[str, str], np.ndarray]:
    settings, level, cell, numbers = chunk
    assignment = settings.load_assignment()
    deal = deal_games(assignment, level, [GameId(cell, number) for number in numbers], BASELINE_SEED)
    return {
        (baseline, name): _moments(metric)
        for baseline in assignment.baselines(level)
        for name, metric in finite(deal.measure_baseline(baseline)).items()
    }


def _moments(metric: Metric) -> np.ndarray:
    """The sums from which a weighted mean and its standard error follow."""
    weights, weighted = metric.weights, metric.weights * metric.values
    return np.array([term.sum() for term in (weights, weighted, weights**2, weights * weighted, weighted**2)])


def _summarise(
    assignment: Assignment, level: Level, name: str, totals: dict[str, dict[str, Any]]
) -> Baseline:
    figures = {
        cell: {metric: round(float(sums[1] / sums[0]), DIGITS) for metric, sums in metrics.items()}
        for cell, metrics in totals.items()
    }
    variance = 0.0
    for cell in assignment.cells(level):
        if cell.exact_loss is None:
            weight, _, weight_squares, products, squares = totals[cell.name]["loss"]
            mean = figures[cell.name]["loss"]
            variance += max(squares - 2 * mean * products + mean**2 * weight_squares, 0) / weight**2
        else:
            figures[cell.name]["loss"] = round(cell.exact_loss, DIGITS)
    loss = float(np.mean([cell["loss"] for cell in figures.values()]))
    error = float(variance**0.5 / len(figures))
    return Baseline(assignment.baselines(level)[name], round(loss, DIGITS), round(error, DIGITS), figures)
