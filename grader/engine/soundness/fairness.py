"""Whether better play earns a better score, and nothing else does."""

from collections.abc import Iterator, Sequence

import numpy as np

from grader.core.records.ladder import Ladder
from grader.engine.soundness.trial import SURE, Trial, mean_range

MOST_FOR_CHANCE = 0.5  # points above the lowest rung


def shared_ladders(trials: Sequence[Trial]) -> Iterator[str]:
    """Levels of one problem are scored on one ladder, so their baselines must do alike in the same games."""
    first: dict[str, Trial] = {}
    for trial in trials:
        other = first.setdefault(trial.level.problem, trial)
        if other is not trial and (
            (other.cells, other.baselines) != (trial.cells, trial.baselines)
            or other.baseline_losses != trial.baseline_losses
        ):
            yield (
                f'{other.level.key} and {trial.level.key} share the ladder of "{trial.level.problem}", but '
                "their cells or baselines differ. Give each level a `problem` of its own."
            )


def rungs(trial: Trial, ladder: Ladder) -> Iterator[str]:
    """No baseline beats the reference, and an agent that plays at random scores as chance does."""
    reference = ladder.reference
    for name, baseline in ladder.baselines.items():
        if reference.loss - baseline.loss > SURE * np.hypot(reference.error, baseline.error):
            yield f"{name} (loss {baseline.loss:.2f}) beats the reference (loss {reference.loss:.2f})."
    loss = trial.metrics["loss"]
    _, worst = mean_range(loss.values * loss.weights)
    if (score := ladder.score(worst)) > ladder.rungs[0].score + MOST_FOR_CHANCE:
        yield (
            f"An agent that plays at random scores {score:.1f} or more. `measure` and `measure_baseline` "
            f"disagree, or {ladder.rungs[0].baseline} is worse than chance."
        )


def forfeits(trial: Trial) -> Iterator[str]:
    """An agent that crashes does no better than one that plays on at random."""
    loss = trial.metrics["loss"]
    for share, when in ((0, "on the first turn"), (0.5, "halfway"), (0.99, "near the end")):
        stopped = trial.deal.measure([actions[: int(share * len(actions))] for actions in trial.record])[
            "loss"
        ]
        if mean_range((stopped.values - loss.values) * loss.weights)[1] < 0:
            yield f"An agent that crashes {when} gets a lower loss. Charge it for the turns that it missed."
            return


def averages(trial: Trial) -> Iterator[str]:
    """Measures of luck average 0, and the weights of the loss 1. Otherwise every score would be shifted."""
    luck = trial.deal.luck(trial.record)
    if luck.ndim != 2 or len(luck) != len(trial.games) or not np.isfinite(luck).all():
        yield "`luck` must give a row of finite numbers for each game."
        return
    for column, measure in enumerate(luck.T):
        least, most = mean_range(measure)
        if not least <= 0 <= most:
            yield f"Column {column} of `luck` averages {measure.mean():.3g}, and must average 0."
    least, most = mean_range(weights := trial.metrics["loss"].weights)
    if not least <= 1 <= most:
        yield f'The weights of "loss" average {weights.mean():.3g}, and must average 1.'
