"""`grader calibrate`."""

from grader.core.errors import UsageError
from grader.core.files import write_atomically
from grader.core.settings import Settings
from grader.course.folder import Course
from grader.engine.playing.calibration import calibrate, is_shipped, load_shipped, shipped_path
from grader.engine.playing.pool import available_cores
from grader.engine.reporting.calibrations import compare_calibrations
from grader.engine.reporting.terminal import progress_bar


def recalibrate(check: bool, jobs: int | None) -> bool:
    """Measure the baselines again, and return whether the shipped file agrees.

    The rules are the course's if a ladder ships for them, and otherwise the default ones.
    Unless `check` is set, the shipped file is first replaced by the new figures.
    """
    settings = Course.here().settings
    if settings.own:
        raise UsageError("An assignment of your own needs no ladder.json. Each change is measured by itself.")
    if not is_shipped(settings):
        settings = Settings(assignment=settings.assignment)
    with progress_bar() as progress:
        fresh = calibrate(settings, jobs or available_cores(), progress)
    if not check:
        write_atomically(shipped_path(settings), fresh.to_json())
    agree, lines = compare_calibrations(load_shipped(settings), fresh, settings)
    print(*lines, sep="\n")
    return agree
