"""An agent's long-run loss and its 95% half-width, with as much luck taken out as can be measured.

This is the method of control variates; docs/scoring.md explains it without the jargon.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from grader.assignment import Cell, Floats, Metric

FEWEST_TO_ADJUST = 24  # games in a family of cells; on fewer, fitting adds more noise than it removes
FOLDS = 12
RIDGE = 3.0  # in games: how strongly an effect of luck is presumed to be nil
BLOCKS = 20  # of consecutive games, for the method of batch means
DEPENDENT = 1.6  # independent games exceed this ratio of block variance to plain variance 5% of the time
WILD, MOST_WILD = 10.0, 1.5  # standard errors for each unit of squared skew, and at most; set by simulation
FEWEST_FOR_SKEW = 120  # games; on fewer, an ordinary agent often looks wild by chance

Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Sample:
    """The games played so far, in order."""

    cell: Ints  # each game's index among the cells
    loss: Metric
    luck: Floats  # [game, measure]; each measure averages 0 in the long run
    measured: int  # the first so many measures rest on a mean that was itself measured...
    measured_on: int  # ...on this many games a cell


@dataclass(frozen=True)
class Estimate:
    """A long-run loss, and the half-width of its 95% confidence interval."""

    loss: float
    half_width: float
    cells: dict[str, float]  # the loss is their mean
    cell_errors: dict[str, float]  # the standard error of each of those


def estimate(sample: Sample, cells: Sequence[Cell]) -> Estimate:
    """Estimate the mean loss over `cells`. Each of them must have a game in `sample`."""
    adjusted, inherited = np.empty(len(sample.cell)), np.zeros(len(sample.cell))
    shared = np.zeros(len(sample.cell))
    for family in {cell.family for cell in cells}:
        games = np.flatnonzero(np.array([cell.family == family for cell in cells])[sample.cell])
        if len(games) < FEWEST_TO_ADJUST:
            adjusted[games] = _plain(sample, games)
        else:
            adjusted[games], inherited[games], shared[games] = _cross_fitted(sample, games)

    counts = np.bincount(sample.cell, minlength=len(cells))
    means = np.bincount(sample.cell, adjusted, len(cells)) / counts
    count = counts[sample.cell]
    uncertain = np.array([cell.exact_loss is None for cell in cells])[sample.cell]
    # A lone game shows no spread, so it is taken to be as uncertain as it is large.
    deviation = np.where(count > 1, adjusted - means[sample.cell], adjusted) * uncertain
    errors = deviation * np.sqrt((1 + shared) / (count * np.maximum(count - 1, 1))) / len(cells)
    variance, freedom = _variance(errors, sample.cell, counts)
    from_means = inherited**2 * uncertain / count / sample.measured_on
    variance += float(np.sum(from_means)) / len(cells) ** 2
    by_cell = np.sqrt(np.bincount(sample.cell, (errors * len(cells)) ** 2 + from_means, len(cells)))

    losses = {
        cell.name: float(mean) if cell.exact_loss is None else cell.exact_loss
        for cell, mean in zip(cells, means, strict=True)
    }
    cell_errors = dict(zip(losses, by_cell.tolist(), strict=True))
    half_width = (_t_quantile(freedom) + _for_wild_games(errors)) * variance**0.5
    return Estimate(float(np.mean(list(losses.values()))), half_width, losses, cell_errors)


def _cell_ratios(sample: Sample, games: Ints) -> Floats:
    """Each cell's total regret over its total turns, in these games."""
    cell, weights, size = sample.cell[games], sample.loss.weights[games], int(sample.cell.max()) + 1
    totals = np.bincount(cell, weights, size)
    return np.bincount(cell, weights * sample.loss.values[games], size) / np.where(totals > 0, totals, 1)


def _plain(sample: Sample, games: Ints) -> Floats:
    """Values whose mean in each cell is its plain ratio, and whose spread is that ratio's."""
    cell, weights = sample.cell[games], sample.loss.weights[games]
    ratio = _cell_ratios(sample, games)[cell]
    mean_weight = np.bincount(cell, weights)[cell] / np.bincount(cell)[cell]
    plain: Floats = ratio + weights / mean_weight * (sample.loss.values[games] - ratio)
    return plain


def _cross_fitted(sample: Sample, games: Ints) -> tuple[Floats, Floats, float]:
    """Each game's loss less the effect of its luck, and the part of that effect that rests on measured means.

    How much luck matters is learnt from other games than the one adjusted, so the adjustment averages 0.
    But games then share errors, which their spread does not show: the third value is that extra variance.
    """
    cell, values, weights = sample.cell[games], sample.loss.values[games], sample.loss.weights[games]
    luck = sample.luck[games]
    fold = np.argsort(np.argsort(cell, kind="stable")) % FOLDS  # each fold takes its share of each cell
    adjusted, inherited = np.empty(len(games)), np.empty(len(games))
    for number in range(FOLDS):
        held_out = fold == number
        rest = ~held_out
        usual = _cell_ratios(sample, games[rest])[cell]
        excess = weights * (values - usual)
        centred = luck[rest] - luck[rest].mean(axis=0)
        gram = centred.T @ centred
        penalty = RIDGE * np.diag(gram) / rest.sum() + 1e-9
        effects = luck[held_out] * np.linalg.solve(gram + np.diag(penalty), centred.T @ excess[rest])
        adjusted[held_out] = usual[held_out] + excess[held_out] - effects.sum(axis=1)
        inherited[held_out] = effects[:, : sample.measured].sum(axis=1)
    fitted = float(np.trace(np.linalg.solve(gram + np.diag(penalty), gram)))  # effective number of effects
    return adjusted, inherited, fitted / (len(games) + fitted)


def _variance(errors: Floats, cell: Ints, counts: Ints) -> tuple[float, float]:
    """The variance of the sum of `errors`, and its degrees of freedom."""
    by_cell = np.bincount(cell, errors**2, len(counts))
    variance = float(by_cell.sum())
    if not variance:
        return 0.0, np.inf
    # An agent that carries state from game to game has good and bad spells, which show in the blocks' sums.
    blocks = np.array([block.sum() for block in np.array_split(errors, BLOCKS)])
    by_block = float(blocks @ blocks) * BLOCKS / (BLOCKS - 1)
    if len(errors) >= 4 * BLOCKS and by_block > DEPENDENT * variance:
        return by_block, BLOCKS - 1
    # Satterthwaite: a variance that rests on few games, or on a few wild ones, is itself uncertain.
    if_normal = 2 * by_cell**2 / np.maximum(counts - 1, 1)
    as_seen = np.bincount(cell, errors**4, len(counts)) - by_cell**2 / counts
    return variance, 2 * variance**2 / float(np.maximum(if_normal, as_seen).sum())


def _for_wild_games(errors: Floats) -> float:
    """Standard errors to add where a few games are far from the rest, since a run may hold too few such."""
    variance = float(errors @ errors)
    if len(errors) < FEWEST_FOR_SKEW or variance < 1e-18:  # the second is nothing but rounding
        return 0.0
    skew = float(np.sum(errors**3)) / variance**1.5
    return min(WILD * skew**2, MOST_WILD)


def _t_quantile(freedom: float) -> float:
    """Student's t at 97.5%, by its series in 1/freedom, since SciPy is slow to import."""
    return float(np.polyval([1.59, 2.556, 2.8225, 2.3723, 1.95996], 1 / freedom))
