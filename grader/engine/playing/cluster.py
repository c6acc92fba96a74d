"""The same jobs on a Dask cluster. Each node starts and confines its own workers."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any, TypeVar

from grader.core.cache import library_versions
from grader.core.errors import GraderError, UsageError
from grader.engine.playing.job import Job

CONNECT_SECONDS = 10

Result = TypeVar("Result")


@contextmanager
def cluster_pool(address: str) -> Iterator[tuple[Executor, int]]:
    """An executor for jobs, and how many the cluster plays at a time. Dask replays those of a lost node."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise UsageError(
            "--scheduler needs Dask. Install the grader with its extra: pip install '.[dask]'"
        ) from None
    try:
        client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise UsageError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        if not (slots := sum(client.nthreads().values())):
            raise UsageError(f"The scheduler at {address} has no workers. Start some: dask worker {address}")
        try:
            yield _Nodes(client.get_executor(pure=False)), slots
        except KilledWorker:
            raise GraderError("nodes of the cluster kept dying. Run again to resume.") from None


class _Nodes(Executor):
    def __init__(self, executor: Executor) -> None:
        self.executor = executor

    def submit(self, function: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        (jobs,) = args
        versions = library_versions(jobs[0].setup.settings.limits.packages)
        return self.executor.submit(_on_matching_node, versions, function, jobs)


def _on_matching_node(
    versions: dict[str, str], function: Callable[[list[Job]], Result], jobs: list[Job]
) -> Result:
    """Another version could give another grade, which would then be cached as this machine's."""
    here = library_versions(jobs[0].setup.settings.limits.packages)
    if differences := [
        f"{name} {here.get(name)}, not {wanted}"
        for name, wanted in versions.items()
        if here.get(name) != wanted
    ]:
        raise UsageError(
            f"A node of the cluster has {'; '.join(differences)}. Install the same versions everywhere."
        )
    return function(jobs)
