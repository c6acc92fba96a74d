"""Runs work on every core, and stops at once when told to."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.sharedctypes import Synchronized
from typing import Any, TypeVar

import psutil

from grader.core.errors import GraderError
from grader.core.processes import die_with_parent

Label = TypeVar("Label")
Work = TypeVar("Work")
Result = TypeVar("Result")


def available_cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def local_pool(jobs: int) -> Iterator[Executor]:
    """Its processes start with the first piece of work, so a run that has none pays nothing."""
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    first_core = context.Value("i", psutil.Process().cpu_num() if sys.platform == "linux" else 0)
    others = set(multiprocessing.active_children())
    with _Pool(jobs, context, _settle, (first_core,)) as pool:
        try:
            yield pool
        except BaseException as error:
            for process in set(multiprocessing.active_children()) - others:
                process.terminate()
            if isinstance(error, BrokenProcessPool):
                raise GraderError("a referee process was killed. Run again to resume.") from None
            raise


def run_all(
    pool: Executor, function: Callable[[Work], Result], work: Iterable[tuple[Label, Work | None]], ahead: int
) -> Iterator[tuple[Label, Result | None]]:
    """Yields each label with its result as it ends; at once, with None, if it has no work.

    Only `ahead` pieces are taken at a time, which keeps memory flat.
    """
    pending: dict[Future[Result], Label] = {}

    def collect() -> Iterator[tuple[Label, Result]]:
        for future in wait(pending, return_when=FIRST_COMPLETED).done:
            yield pending.pop(future), future.result()

    for label, piece in work:
        if piece is None:
            yield label, None
        else:
            pending[pool.submit(function, piece)] = label
        if len(pending) >= ahead:
            yield from collect()
    while pending:
        yield from collect()


class _Pool(ProcessPoolExecutor):
    def submit(self, function: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        return super().submit(_until_terminated, function, *args, **kwargs)


def _until_terminated(function: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
    """On SIGTERM the work unwinds, which kills its worker and removes its files, and the process ends."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        return function(*args, **kwargs)
    except SystemExit:
        os._exit(1)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _settle(next_core: "Synchronized[int]") -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process decides
    die_with_parent()
    if sys.platform == "linux":
        # A referee and its worker take turns, and hand over twice as fast on one core as across two.
        with next_core.get_lock():
            next_core.value += 1
            cores = sorted(os.sched_getaffinity(0))
            os.sched_setaffinity(0, {cores[next_core.value % len(cores)]})
