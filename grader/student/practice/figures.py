"""From the record of an agent's practice games to its plots."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from grader.assignment import Floats, Level, Record
from grader.core import plots
from grader.engine.playing.batches import level_batches, with_actions
from grader.engine.playing.job import RunSetup
from grader.messages import say
from grader.presentation import YOU, Presentation

FEWEST_GAMES = 10  # that must have reached a turn for its mean to be drawn

Values = dict[str, Floats]


def draw_figures(
    setup: RunSetup, presentation: Presentation, records: Mapping[str, Record]
) -> dict[str, Figure]:
    """The figures "rewards" and "over_time", for the levels in `records`."""
    rewards, totals = {}, {}
    for level in presentation.assignment.levels():
        if level.key in records:
            name = presentation.label("level", level.key)
            rewards[name], totals[name] = _measure(setup, presentation, level, records[level.key])
    quantity = say(
        "report.running",
        presentation.language,
        quantity=presentation.label("column", presentation.running_total),
    )
    return {
        "rewards": plots.distributions(rewards, presentation.label("metric", "reward")),
        "over_time": plots.curves(totals, presentation.label("column", "turn"), quantity),
    }


def _measure(
    setup: RunSetup, presentation: Presentation, level: Level, record: Record
) -> tuple[Values, dict[str, Values]]:
    """Each cell's rewards, and each family's running totals over the first batch, which every agent plays."""
    cells = presentation.assignment.cells(level)
    rewards: dict[str, list[float]] = defaultdict(list)
    totals: dict[str, Values] = {}
    for batch, actions in with_actions(level_batches(setup.settings, level, setup.seed, setup.games), record):
        for game, value in zip(batch.games, batch.deal.measure(actions)["reward"].values, strict=True):
            rewards[game.cell].append(value)
        if not totals:
            by_turn = presentation.by_turn(batch.deal, actions)
            for family in dict.fromkeys(cell.family for cell in cells):
                members = {cell.name for cell in cells if cell.family == family}
                games = np.array([game.cell in members for game in batch.games])
                key = family if len(members) > 1 else members.pop().split("/")[0]
                title = presentation.label("cell", key)
                totals[title] = {_name(presentation, who): _running(v[games]) for who, v in by_turn.items()}
    return {presentation.label("cell", cell.name): np.array(rewards[cell.name]) for cell in cells}, totals


def _name(presentation: Presentation, who: str) -> str:
    return say("check.you", presentation.language) if who == YOU else presentation.label("baseline", who)


def _running(values: Floats) -> Floats:
    """The sum of each turn's mean over the games that lasted that long."""
    reached = (~np.isnan(values)).sum(axis=0)
    enough = reached >= max(min(FEWEST_GAMES, reached.max(initial=0)), 1)
    return np.concatenate([[0], np.cumsum(np.nansum(values, axis=0)[enough] / reached[enough])])
