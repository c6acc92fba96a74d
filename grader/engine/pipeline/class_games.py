"""Plays the hidden games of a whole class, on this machine or on a cluster."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import replace

from grader.core.capped import Uncapped
from grader.core.processes import Progress
from grader.core.records.decisions import Override
from grader.core.records.results import Results
from grader.course.folder import Course
from grader.engine.intake.downloads.download import Download
from grader.engine.pipeline.class_grader import ClassGrader, load_template, suspected_copies
from grader.engine.pipeline.request import Request
from grader.engine.pipeline.submissions import SubmissionGrader
from grader.engine.playing.calibration import ladders_of, load_calibration
from grader.engine.playing.container.outside import Container
from grader.engine.playing.job import RunSetup
from grader.engine.playing.pool import available_cores, local_pool
from grader.engine.reporting.details import ResultFiles


def play_class(
    course: Course,
    request: Request,
    results: Results,
    downloads: Sequence[Download],
    *,
    overrides: Mapping[str, Override],
    container: Container | None,
    only: str | None,
    files: ResultFiles,
    reader: Uncapped,
    progress: Progress,
) -> Results:
    """`results` with its ladders, students and suspected copies. The details are stored in `files`.

    The downloads are played in the container or where the request says, and `only` is played afresh.
    """
    settings, cache, jobs = course.settings, course.cache(), request.jobs or available_cores()
    template = load_template(course, cache)
    students = []
    with container.pool(request.jobs) if container else _pool(request.scheduler, jobs) as (pool, slots):
        ladders = ladders_of(load_calibration(settings, cache, jobs, progress), settings)
        if container:  # what is played is kept under the versions that played it
            cache.versions = container.versions
        setup = RunSetup(settings, course.secret(), results.games, results.sandbox, ladders)
        progress("Grading", 0, len(downloads))
        others = [download for download in downloads if download.name != only]
        named = [download for download in downloads if download.name == only]
        for group, afresh in ((others, False), (named, True)):
            grader = ClassGrader(
                SubmissionGrader(setup, cache, afresh, reader),
                files,
                overrides,
                template,
                list(course.written),
            )
            for student in grader.grade(group, pool, 2 * slots):
                students.append(student)
                progress("Grading", len(students), len(downloads))
    students.sort(key=lambda student: student.submission)
    by_play = settings.load_assignment().equal_play_is_evidence
    matches, shared = suspected_copies(students, files, template, cache, by_play)
    return replace(
        results,
        ladders=ladders,
        students=tuple(students),
        matches=tuple(matches),
        shared_texts=tuple(shared),
        handout=files.keep_handout(template.texts),
    )


@contextmanager
def _pool(scheduler: str | None, jobs: int) -> Iterator[tuple[Executor, int]]:
    """Where to play, and how many jobs it takes at a time."""
    if scheduler:
        from grader.engine.playing.cluster import cluster_pool

        with cluster_pool(scheduler) as cluster:
            yield cluster
    else:
        with local_pool(jobs) as pool:
            yield pool, jobs
