"""Brings results/ up to date in the background, and plays the class again when that is needed."""

import glob
import math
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
from grader.course.folder import Course
from grader.course.lock import locked
from grader.course.term import term_of
from grader.engine.intake.downloads.containers import list_entries
from grader.engine.pipeline.earlier_runs import RESULTS
from grader.engine.pipeline.grading import SUBMISSIONS, grade_class, publish_again
from grader.engine.pipeline.request import Request
from grader.engine.reporting.store import TO_IMPORT, load_results
from grader.marking.live_class import LiveClass
from grader.messages import in_language, say

TICK = 0.25  # seconds between looks for a change
QUIET = 3  # seconds without an entry after which the results are written
MOST_WAIT = 60  # seconds after which they are, even though people keep marking
RETRY = 3  # seconds after which a failure to write is tried again, since a disk may be freed
OWN_FILES = (
    "assignment.toml",
    "overrides.toml",
    "marks.*",
    "roster.*",
    "worksheet.*",
    "questions/*",
    "discord.toml",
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
    of_the_term = ("../roster.*", "../discord.toml") if term_of(course.folder) else ()
    for pattern in (*OWN_FILES, *of_the_term, *map(glob.escape, own.source.in_course() if own else ())):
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
    path, container = Path(earlier.source) if earlier.source else None, "container" in earlier.versions
    return Request(path, games=earlier.games, no_sandbox=no_sandbox, container=container)


class Regrader:
    """Keeps a live class and its results up to date. `files` are as they were before its run."""

    def __init__(self, live: LiveClass, files: FileTimes, no_sandbox: bool) -> None:
        self._live, self._no_sandbox = live, no_sandbox
        self.failure = ""  # why the results are behind
        self._asked = self._waiting = 0
        self._tried = Inputs(live.snapshot.results.version, files, self._asked)
        self._changed = threading.Condition()
        self._stopped, self._retry_at = False, math.inf
        self._pool: ProcessPoolExecutor | None = None
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    @property
    def is_busy(self) -> bool:
        """Whether the class is being played again, or is about to be. Writing the results does not count."""
        return self._has_to_play(self._inputs())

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

    def _has_to_play(self, inputs: Inputs) -> bool:
        if inputs == self._tried:
            return False
        has_only_entries = inputs._replace(version=self._tried.version) == self._tried
        return not has_only_entries or bool(self.failure) or self._live.now().needs_a_run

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
                    for name in TO_IMPORT if inputs != self._tried else ():  # so that none is used stale
                        (self._live.out / name).unlink(missing_ok=True)
                if now > self._retry_at:
                    self._retry_at = math.inf
                    self._run(inputs)
                elif inputs == self._tried:
                    last_run = now
                elif self._waiting or self.is_busy or now - last_change > QUIET or now - last_run > MOST_WAIT:
                    self._run(inputs)
                    last_run = time.monotonic()
            except (UsageError, OSError) as error:
                self.failure = in_language(error, self._live.snapshot.results.settings.language)
                self._retry_at = time.monotonic() + RETRY
        if self._pool:
            self._pool.shutdown()

    def _run(self, inputs: Inputs) -> None:
        live, results = self._live, self._live.snapshot.results
        try:
            with locked(live.course):  # or a `grader grade` could come between the look and the writing
                now, has_to_play = live.now(), self._has_to_play(inputs) or not (live.out / "files").is_dir()
                if not has_to_play:
                    publish_again(now.snapshot.run, now.results, now.snapshot.typesetter)
            if has_to_play:
                self._play(follows_marking=inputs.files == self._tried.files)
                inputs = inputs._replace(version=live.snapshot.results.version)  # with the run's own entries
            self.failure = ""
        except (UsageError, GraderError, OSError) as error:
            self.failure = in_language(error, results.settings.language)
            self._retry_at = time.monotonic() + RETRY if isinstance(error, OSError) else math.inf
        except Exception as error:
            self._pool = None if isinstance(error, BrokenExecutor) else self._pool
            self.failure = "".join(traceback.format_exception(error))
        with self._changed:
            self._tried = inputs
            self._changed.notify_all()

    def _play(self, follows_marking: bool) -> None:
        live = self._live
        request = replace(first_request(live.course, self._no_sandbox), follows_marking=follows_marking)
        # Games are played in forks, which a process with threads cannot safely make.
        self._pool = self._pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker)
        run = self._pool.submit(grade_class, live.course, request).result()
        if run.out != live.out:
            raise UsageError(say("instructor/marking.other_class", run.results.settings.language))
        live.take_up(run)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server decides
    die_with_parent()
    server = multiprocessing.parent_process()
    if server and not server.is_alive():  # it was killed while this one was starting
        os._exit(1)
