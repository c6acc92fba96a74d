"""`grader calibrate`."""

from grader.core.files import write_atomically
from grader.core.settings import Settings
from grader.course.folder import Course
from grader.engine.playing.calibration import calibrate, load_shipped, shipped_path
from grader.engine.playing.pool import available_cores
from grader.engine.reporting.terminal import progress_bar

TOLERANCE = 2e-3  # other processors round differently, which can turn a near tie the other way


def recalibrate(check: bool, jobs: int | None) -> bool:
    """Measures the course's assignment under its default rules. Returns whether the shipped file agrees."""
    settings = Settings(assignment=Course.here().settings.assignment)
    with progress_bar() as progress:
        fresh = calibrate(settings, jobs or available_cores(), progress)
    if not check:
        write_atomically(shipped_path(settings), fresh.to_json())
    shipped = load_shipped(settings)

    agrees = shipped.is_for(settings) and shipped.limits == fresh.limits
    for problem, baselines in fresh.problems.items():
        for name, baseline in baselines.items():
            old = shipped.problems.get(problem, {}).get(name)
            same = old is not None and all(
                abs(value - old.cells[cell][metric]) <= TOLERANCE * max(abs(value), 1)
                for cell, metrics in baseline.cells.items()
                for metric, value in metrics.items()
            )
            agrees &= same
            verdict = "" if same else "  DIFFERS"
            print(f"{problem:12} {name:20} {baseline.loss:7.3f} ± {baseline.error:.3f}{verdict}")
    return agrees
