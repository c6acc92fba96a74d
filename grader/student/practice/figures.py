"""From the record of an agent's practice games to its plots."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from grader.assignment import Floats, Level, Record
from grader.core import plots
from grader.engine.playing.batches import Batch, level_batches, with_actions
from grader.engine.playing.job import RunSetup
from grader.messages import say
from grader.presentation import YOU, Presentation
from grader.seeds import PRACTICE_SEED

REFERENCE_FILE = "reference_curves.json"  # in the kit, which has these figures in place of the reference

Values = dict[str, Floats]
Curves = dict[str, list[float]]  # by the title of a panel


def draw_figures(
    setup: RunSetup, presentation: Presentation, records: Mapping[str, Record]
) -> dict[str, Figure]:
    """The figures "rewards" and "over_time", for the levels in `records`."""
    rewards, totals = {}, {}
    for level in presentation.assignment.levels():
        if level.key in records:
            name = presentation.label("level", level.key)
            batches = level_batches(setup.settings, level, setup.seed, setup.games)
            played = list(with_actions(batches, records[level.key]))
            rewards[name] = _rewards(presentation, level, played)
            totals[name] = _totals(presentation, level, played)
    return {
        "rewards": plots.distributions(rewards, presentation.label("metric", "reward")),
        "over_time": plots.curves(totals, presentation.label("column", "turn"), presentation.curve_title()),
    }


def reference_curves(presentation: Presentation, level: Level) -> Curves:
    """The reference's running totals over the usual practice games; empty if it is not to be plotted."""
    stored = presentation.assignment.folder / REFERENCE_FILE
    if stored.exists():
        curves: Curves = json.loads(stored.read_bytes())[level.key]
        return curves
    batch = _usual_batch(presentation, level)
    by_turn = presentation.reference_by_turn(batch.deal)
    if by_turn is None:
        return {}
    panels = _panels(presentation, level, batch)
    return {title: presentation.curve(by_turn[games]).round(3).tolist() for title, games in panels.items()}


def _usual_batch(presentation: Presentation, level: Level) -> Batch:
    """The practice games that every agent plays, unless it is told to play fewer."""
    return next(level_batches(presentation.settings, level, PRACTICE_SEED, None))


def _rewards(presentation: Presentation, level: Level, played: Sequence[tuple[Batch, Record]]) -> Values:
    """Each cell's rewards, one for each game."""
    rewards: dict[str, list[float]] = {cell.name: [] for cell in presentation.assignment.cells(level)}
    for batch, actions in played:
        for game, value in zip(batch.games, batch.deal.measure(actions)["reward"].values, strict=True):
            rewards[game.cell].append(value)
    return {presentation.label("cell", cell): np.array(values) for cell, values in rewards.items()}


def _totals(
    presentation: Presentation, level: Level, played: Sequence[tuple[Batch, Record]]
) -> dict[str, Values]:
    """Each panel's running totals, all over the same games. The reference has only the usual ones."""
    by_game = {
        game: actions for batch, record in played for game, actions in zip(batch.games, record, strict=True)
    }
    batch, reference = _usual_batch(presentation, level), {}
    if by_game.keys() >= set(batch.games):
        reference = reference_curves(presentation, level)
    else:
        batch = played[0][0]
    by_turn = presentation.by_turn(batch.deal, [by_game[game] for game in batch.games])

    totals = {}
    (name,) = (name for name, kind in presentation.assignment.baselines(level).items() if kind == "reference")
    for title, games in _panels(presentation, level, batch).items():
        lines = {
            _name(presentation, who): presentation.curve(values[games]) for who, values in by_turn.items()
        }
        if reference.get(title):  # where its games end sooner than the others', its total stays as it is
            shortfall = max(max(map(len, lines.values())) - len(reference[title]), 0)
            lines[_name(presentation, name)] = np.pad(reference[title], (0, shortfall), "edge")
        totals[title] = lines
    return totals


def _panels(presentation: Presentation, level: Level, batch: Batch) -> dict[str, list[bool]]:
    """The title of each family of cells, and which of the batch's games are in it."""
    cells, panels = presentation.assignment.cells(level), {}
    for family in dict.fromkeys(cell.family for cell in cells):
        members = [cell.name for cell in cells if cell.family == family]
        title = presentation.label("cell", family if len(members) > 1 else members[0].split("/")[0])
        panels[title] = [game.cell in members for game in batch.games]
    return panels


def _name(presentation: Presentation, who: str) -> str:
    return say("report.own", presentation.language) if who == YOU else presentation.label("baseline", who)
