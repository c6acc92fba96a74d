"""The baselines' long-run results, and the ladder that turns a loss into a score."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from grader.assignment import BaselineKind, CellLimit
from grader.core.errors import UsageError
from grader.core.settings import Scoring

Figures = dict[str, dict[str, float]]  # cell -> metric -> value
NEARBY = 0.1  # of the ladder's whole span of loss


@dataclass(frozen=True)
class Baseline:
    """One baseline's long-run results."""

    kind: BaselineKind
    loss: float
    error: float  # the standard error of `loss`
    cells: Figures


@dataclass(frozen=True)
class Rung:
    """A baseline whose loss earns a fixed score."""

    baseline: str
    loss: float
    score: float


@dataclass(frozen=True)
class Limit:
    """No agent's loss is lower than this, in the long run. It is not a rung."""

    loss: float
    cells: dict[str, CellLimit]


@dataclass(frozen=True)
class Ladder:
    """One level's scale from loss to score, and the baselines that it rests on."""

    rungs: tuple[Rung, ...]  # from the worst to the best
    baselines: dict[str, Baseline]
    games: int  # a cell, on which the baselines were measured
    limit: Limit | None = None

    @property
    def reference(self) -> Baseline:
        """The baseline on the top rung."""
        return self.baselines[self.rungs[-1].baseline]

    def gaps(self, cell_losses: Mapping[str, float]) -> dict[str, float]:
        """How far each cell's loss is above the reference's there; 0 where it is not."""
        return {cell: max(loss - self.reference.cells[cell]["loss"], 0) for cell, loss in cell_losses.items()}

    def score(self, loss: float) -> float:
        """The score for a loss: linear between two rungs, and flat beyond the first and the last."""
        rungs = self.rungs[::-1]
        return float(np.interp(loss, [rung.loss for rung in rungs], [rung.score for rung in rungs]))

    def margin(self, loss: float, half_width: float) -> float:
        """Half the width of the scores that loss ± half_width spans."""
        return (self.score(loss - half_width) - self.score(loss + half_width)) / 2

    def steepness(self, loss: float) -> float:
        """Points for each unit of loss: the slope here, or a steeper one nearby, fading with its distance.

        Play stops by this rather than by the slope itself. Otherwise an agent that luck had pushed onto a
        flat stretch would stop early, and keep that luck.
        """
        reach = NEARBY * (self.rungs[0].loss - self.rungs[-1].loss)
        return max(
            (upper.score - lower.score)
            / (lower.loss - upper.loss)
            * math.exp(-max(upper.loss - loss, loss - lower.loss, 0) / reach)
            for lower, upper in pairwise(self.rungs)
        )

    def compare(self, loss: float, half_width: float) -> dict[str, str]:
        """For each baseline, "beats", "loses", or "ties" where luck could explain the gap."""
        verdicts = {}
        for name, baseline in self.baselines.items():
            if abs(loss - baseline.loss) <= np.hypot(half_width, 1.96 * baseline.error):
                verdicts[name] = "ties"
            else:
                verdicts[name] = "beats" if loss < baseline.loss else "loses"
        return verdicts


def build_ladder(baselines: Mapping[str, Baseline], scoring: Scoring, limit: Limit | None = None) -> Ladder:
    """The ladder with the scores of `scoring`. Raises UsageError if its rungs are not clearly in order."""

    def worst_first(kind: BaselineKind) -> list[str]:
        names = [name for name, baseline in baselines.items() if baseline.kind == kind]
        return sorted(names, key=lambda name: -baselines[name].loss)

    textbook = worst_first("textbook")
    scores = {
        worst_first("chance")[0]: scoring.chance,
        **dict.fromkeys(textbook[-1:], scoring.best_textbook),
        **dict.fromkeys(textbook[:1], scoring.weakest_textbook),  # also when it is the only one
        worst_first("reference")[0]: scoring.reference,
    }
    rungs = [Rung(name, baselines[name].loss, score) for name, score in scores.items()]
    rungs.sort(key=lambda rung: rung.score)
    for lower, upper in pairwise(rungs):
        noise = 2 * np.hypot(baselines[lower.baseline].error, baselines[upper.baseline].error)
        if lower.loss - upper.loss <= noise:
            raise UsageError(
                f"Under these rules {upper.baseline} (loss {upper.loss:.2f}) is not clearly better than "
                f"{lower.baseline} (loss {lower.loss:.2f}), so the ladder's rungs are not in order. "
                "Change the rungs, or [games] in assignment.toml, so that better play pays."
            )
    return Ladder(tuple(rungs), dict(baselines), scoring.baseline_games, limit)
