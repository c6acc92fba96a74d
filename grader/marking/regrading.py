"""Grades the class again in the background, so that totals and gradebooks follow what is entered."""

import glob
import multiprocessing
import os
import signal
import threading
import time
import traceback
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from grader.core.errors import GraderError, UsageError
from grader.core.own_assignment import imported
from grader.core.processes import die_with_parent
from grader.core.records.results import Results
from grader.course.folder import Course
from grader.engine.intake.downloads.containers import list_entries
from grader.engine.pipeline.earlier_runs import RESULTS
from grader.engine.pipeline.grading import SUBMISSIONS, grade_class
from grader.engine.pipeline.request import Request
from grader.engine.reporting.store import load_results
from grader.marking.live_class import LiveClass
from grader.messages import in_language, say

TICK = 0.25  # seconds between looks for a change
QUIET = 1.5  # seconds without a change after which a run starts
MOST_WAIT = 20  # seconds after which it starts even though people keep marking
OWN_FILES = (
    "assignment.toml",
    "overrides.toml",
    "marks.*",
    "roster.*",
    "worksheet.*",
    "questions/*",
    "discord.toml",
    "discord/posts.json",
)

FileTimes = tuple[tuple[Path, int], ...]  # the instructor's files, each with the time of its last change


class Inputs(NamedTuple):
    """What a run starts from. Another is due when this changes."""

    version: int  # of the latest entry
    files: FileTimes
    asked: int  # how often someone has asked for a run


def file_times(course: Course) -> FileTimes:
    """The instructor's files as they are now."""
    files, own = [], imported(course.settings.assignment)
    for pattern in (*OWN_FILES, *map(glob.escape, own.source.in_course() if own else ())):
        for path in sorted(course.folder.glob(pattern)):
            with suppress(FileNotFoundError):  # an editor is saving it
                files.append((path, path.stat().st_mtime_ns))
    return tuple(files)


def first_request(course: Course, no_sandbox: bool) -> Request:
    """A request to grade the class as it was last graded. Raises UsageError if that cannot be told."""
    try:
        earlier = load_results(course.folder / RESULTS)
    except UsageError:  # none, or the run will say what is wrong with them
        return Request(no_sandbox=no_sandbox)
    source = course.folder / SUBMISSIONS
    if not earlier.source and not earlier.is_sample and not (source.is_dir() and list_entries(source)):
        raise UsageError(
            f"{RESULTS}/ holds a class, but {SUBMISSIONS}/ is empty. Put the submissions there, or first run "
            "`grader grade` with their path."
        )
    return _request_like(earlier, no_sandbox)


def _request_like(results: Results, no_sandbox: bool) -> Request:
    source = Path(results.source) if results.source else None
    return Request(
        source, games=results.games, no_sandbox=no_sandbox, container="container" in results.versions
    )


class Regrader:
    """Keeps a live class's results up to date.

    `graded_version` is the latest entry that they include, and `files` are as they were before that run.
    """

    def __init__(self, live: LiveClass, graded_version: int, files: FileTimes, no_sandbox: bool) -> None:
        self._live, self._no_sandbox = live, no_sandbox
        self.failure = ""  # why the results are behind
        self._asked = self._waiting = 0
        self._tried = Inputs(graded_version, files, self._asked)
        self.graded_version = graded_version
        self._changed = threading.Condition()
        self._stopped = False
        self._pool: ProcessPoolExecutor | None = None
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    @property
    def is_busy(self) -> bool:
        """Whether a run is due or under way."""
        return self._inputs() != self._tried

    def ask_for_a_run(self) -> None:
        """Has the class graded again though no entry has changed, as for a new submission."""
        with self._changed:
            self._asked += 1

    def catch_up(self, seconds: float | None) -> bool:
        """Starts a run that is due, and waits for it. Gives whether the results hold all entered so far."""
        wanted = self._inputs()

        def is_done() -> bool:
            tried = self._tried
            has_the_files = tried.files == wanted.files or tried.files == self._inputs().files
            return tried.version >= wanted.version and tried.asked >= wanted.asked and has_the_files

        with self._changed:
            self._waiting += 1
            self._changed.notify_all()
            try:
                return self._changed.wait_for(is_done, seconds) and not self.failure
            finally:
                self._waiting -= 1

    def stop(self) -> None:
        """Ends the background work, once a run that is under way has finished."""
        self._stopped = True
        self._thread.join()

    def _inputs(self) -> Inputs:
        return Inputs(self._live.now().version, file_times(self._live.course), self._asked)

    def _follow(self) -> None:
        seen = self._tried
        last_change = last_run = time.monotonic()
        while not self._stopped:
            with self._changed:
                self._changed.wait(TICK)
            try:
                inputs, now = self._inputs(), time.monotonic()
                if inputs != seen:
                    seen, last_change = inputs, now
                if inputs == self._tried:
                    last_run = now
                    self._live.refresh()  # someone may have run `grader grade`
                elif self._waiting or now - last_change > QUIET or now - last_run > MOST_WAIT:
                    self._run(inputs)
                    last_run = time.monotonic()
            except (UsageError, OSError) as error:
                if not self.failure:  # a run makes deleted results again, and clears the failure
                    self.ask_for_a_run()
                self.failure = in_language(error, self._live.snapshot.results.settings.language)
        if self._pool:
            self._pool.shutdown()

    def _run(self, inputs: Inputs) -> None:
        results = self._live.snapshot.results
        only_entries = inputs.files == self._tried.files
        # Another process, since grading forks and would keep the pages waiting.
        self._pool = self._pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker)
        try:
            request = replace(_request_like(results, self._no_sandbox), follows_marking=only_entries)
            if self._pool.submit(_grade, self._live.course, request).result() != self._live.out:
                raise UsageError(say("instructor/marking.other_class", results.settings.language))
            self._live.refresh()
            self.failure, self.graded_version = "", inputs.version
        except (UsageError, GraderError, OSError) as error:
            self.failure = in_language(error, results.settings.language)
        except Exception as error:
            self._pool = None if isinstance(error, BrokenExecutor) else self._pool
            self.failure = "".join(traceback.format_exception(error))
        with self._changed:
            self._tried = inputs
            self._changed.notify_all()


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server decides
    die_with_parent()
    server = multiprocessing.parent_process()
    if server and not server.is_alive():  # it was killed while this one was starting
        os._exit(1)


def _grade(course: Course, request: Request) -> Path:
    return grade_class(course, request).out
