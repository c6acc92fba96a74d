"""Compares the baselines' figures that ship with the grader to freshly measured ones."""

from grader.core.records.ladder import Baseline
from grader.core.settings import Settings
from grader.engine.playing.calibration import Calibration

TOLERANCE = 2e-3  # other processors round differently, which can turn a near tie the other way


def compare_calibrations(
    shipped: Calibration, fresh: Calibration, settings: Settings
) -> tuple[bool, list[str]]:
    """Whether the two agree under `settings`, and a line for each fresh baseline that says if it differs."""
    agree = shipped.is_for(settings) and shipped.limits == fresh.limits
    lines = []
    for problem, baselines in fresh.problems.items():
        for name, baseline in baselines.items():
            line = f"{problem:12} {name:20} {baseline.loss:7.3f} ± {baseline.error:.3f}"
            if not _is_close(shipped.problems.get(problem, {}).get(name), baseline):
                agree = False
                line += "  DIFFERS"
            lines.append(line)
    return agree, lines


def _is_close(shipped: Baseline | None, fresh: Baseline) -> bool:
    return shipped is not None and all(
        abs(value - shipped.cells[cell][metric]) <= TOLERANCE * max(abs(value), 1)
        for cell, metrics in fresh.cells.items()
        for metric, value in metrics.items()
    )
