"""A student's work, graded as it will be, but on the public practice games."""

import sys
from dataclasses import dataclass, replace
from functools import partial

from grader.core.cache import Cache
from grader.core.errors import GraderError, UsageError
from grader.core.records.notes import Kind, Note
from grader.core.records.submission import Submission
from grader.course.folder import Course
from grader.engine.arena.readable_paths import readable_paths
from grader.engine.arena.worker.sandbox import why_unavailable
from grader.engine.pipeline.submissions import SubmissionGrader
from grader.engine.playing.calibration import is_shipped, ladders_of, load_calibration, shipped_path
from grader.engine.playing.job import Job, Outcome, RunSetup
from grader.engine.playing.pool import available_cores, local_pool
from grader.engine.playing.readings import play_jobs
from grader.engine.playing.verdict import PlayedSubmission
from grader.engine.reporting.comparison import Comparison, compare_levels, kept_comparison
from grader.engine.reporting.terminal import progress_bar
from grader.messages import say
from grader.seeds import PRACTICE_SEED


@dataclass(frozen=True)
class Practice:
    """A student's work after its practice games."""

    setup: RunSetup
    graded: PlayedSubmission  # its agents have the margins to show, and its outcomes those of grading
    compared: dict[str, Comparison]  # by level


def practice_setup(course: Course, games: int | None = None) -> RunSetup:
    """The run setup for the practice games. Raises UsageError if a kit's rules have been edited."""
    can_calibrate = (course.settings.load_assignment().folder / "references.py").exists()  # a kit cannot
    if not can_calibrate and shipped_path(course.settings).exists() and not is_shipped(course.settings):
        raise UsageError(say("check.rules_changed", course.settings.language))
    with progress_bar() as progress:
        calibration = load_calibration(course.settings, course.cache(), available_cores(), progress)
    ladders = ladders_of(calibration, course.settings)
    # The noisiest agents would keep a student waiting for ten times as long. Their margin is wider instead.
    scoring = course.settings.scoring
    scoring = scoring.model_copy(update={"max_games": min(scoring.max_games, 2 * scoring.min_games)})
    settings = course.settings.model_copy(update={"scoring": scoring})
    return RunSetup(settings, PRACTICE_SEED, games, why_unavailable() is None, ladders)


def show_runs(language: str, count: int) -> None:
    """Says how far an agent that trains has got, on a line that whatever is printed next covers."""
    print(say("learning.runs_so_far", language, count=count), end="\r", file=sys.stderr, flush=True)


def practise(course: Course, work: Submission, games: int | None = None) -> Practice:
    """Grade `work` on the practice games.

    `games` fixes the mean number of games a cell. A fault of the grader's own raises GraderError.
    """
    _require_installed(course.settings.limits.packages, work)
    setup, cache = practice_setup(course, games), course.cache()
    levels = course.settings.load_assignment().levels()
    if sys.stderr.isatty():
        setup = replace(setup, on_run=partial(show_runs, course.settings.language))
    cores = min(available_cores(), len(levels))
    play = partial(_play_and_compare, cache)
    with local_pool(cores) as pool:
        (graded,) = SubmissionGrader(setup, cache).grade([work], pool, len(levels), cores, play)
    for _, note in graded.result.all_notes():
        if note.kind == Kind.GRADER_FAULT:
            raise GraderError(note.values["cause"])
    compared = compare_levels(setup, {key: each.record for key, each in graded.outcomes.items()}, cache)
    for key, outcome in graded.outcomes.items():
        widened = compared[key].widened(outcome.play, setup.ladders[key])
        graded.agents[key] = replace(graded.agents[key], play=widened)
    return Practice(setup, graded, compared)


def _require_installed(allowed: tuple[str, ...], work: Submission) -> None:
    """A missing package must not be taken for the agent's fault. SciPy may wait until the work names it."""
    lacking = set(allowed) - readable_paths(allowed).packages.keys()  # which raises for any other
    for name in lacking:
        if any(name.encode() in content for content in work.files.values()):
            raise ModuleNotFoundError(name=name)


def _play_and_compare(cache: Cache, jobs: list[Job]) -> list[Outcome] | Note:
    """The process that played has the baselines' results at hand, so it leaves each comparison in `cache`."""
    outcomes = play_jobs(jobs)
    if not isinstance(outcomes, Note):
        for job, outcome in zip(jobs, outcomes, strict=True):
            kept_comparison(job.setup, job.level, outcome.record, cache)
    return outcomes
