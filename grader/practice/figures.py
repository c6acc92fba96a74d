"""From the record of an agent's practice games to its plots."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from grader.assignment import Floats, Level, Record
from grader.grading.stage import level_stages
from grader.grading.unit import Terms
from grader.messages import say
from grader.presentation import YOU, Presentation
from grader.reporting import plots

FEWEST_GAMES = 10  # that must have reached a turn for its mean to be drawn

Values = dict[str, Floats]


def draw_figures(terms: Terms, shown: Presentation, records: Mapping[str, Record]) -> dict[str, Figure]:
    rewards, totals = {}, {}
    for level in shown.homework.levels():
        if level.key in records:
            name = shown.label("level", level.key)
            rewards[name], totals[name] = _measure(terms, shown, level, records[level.key])
    quantity = say("report.running", shown.language, quantity=shown.label("column", shown.running_total))
    return {
        "rewards": plots.distributions(rewards, shown.label("metric", "reward")),
        "over_time": plots.curves(totals, shown.label("column", "turn"), quantity),
    }


def _measure(
    terms: Terms, shown: Presentation, level: Level, record: Record
) -> tuple[Values, dict[str, Values]]:
    """Each cell's rewards, and each family's running totals over the first stage, which every agent plays."""
    cells = shown.homework.cells(level)
    rewards: dict[str, list[float]] = defaultdict(list)
    totals: dict[str, Values] = {}
    for stage in level_stages(terms.settings, level, terms.seed, terms.games):
        actions, record = record[: len(stage.games)], record[len(stage.games) :]
        for game, value in zip(stage.games, stage.deal.measure(actions)["reward"].values, strict=True):
            rewards[game.cell].append(value)
        if not totals:
            by_turn = shown.by_turn(stage.deal, actions)
            for family in dict.fromkeys(cell.family for cell in cells):
                members = {cell.name for cell in cells if cell.family == family}
                games = np.array([game.cell in members for game in stage.games])
                title = shown.label("cell", family if len(members) > 1 else members.pop().split("/")[0])
                totals[title] = {_name(shown, who): _running(v[games]) for who, v in by_turn.items()}
        if not record:
            break
    return {shown.label("cell", cell.name): np.array(rewards[cell.name]) for cell in cells}, totals


def _name(shown: Presentation, who: str) -> str:
    return say("check.you", shown.language) if who == YOU else shown.label("baseline", who)


def _running(values: Floats) -> Floats:
    """The sum of each turn's mean over the games that lasted that long."""
    reached = (~np.isnan(values)).sum(axis=0)
    enough = reached >= max(min(FEWEST_GAMES, reached.max(initial=0)), 1)
    return np.concatenate([[0], np.cumsum(np.nansum(values, axis=0)[enough] / reached[enough])])
